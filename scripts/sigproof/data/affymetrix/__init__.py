"""Affymetrix scans (CEL) and chip layouts (CDF)."""
