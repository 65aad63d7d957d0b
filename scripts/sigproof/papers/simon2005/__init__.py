"""Simon 2005: why every step of building a classifier must be cross-validated."""
