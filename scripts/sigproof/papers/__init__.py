"""The figures, tables and claims of the five papers."""
