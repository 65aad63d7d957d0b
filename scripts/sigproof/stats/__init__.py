"""Statistics as plain functions of arrays and tables."""
