"""Gaussian process regression of survival."""

from sigproof.models.gaussian_process.estimator import GuanRankGP, StatusGP

__all__ = ["GuanRankGP", "StatusGP"]
