"""Splits, cross-validation, permutation tests, metrics and frozen signatures."""
