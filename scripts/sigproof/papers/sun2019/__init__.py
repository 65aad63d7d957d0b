"""Sun et al. 2019: GuanRank and Gaussian process regression for progression in myeloma."""
