"""Two Gaussian clusters that differ in survival."""

from sigproof.models.mixture.estimator import MixtureModel

__all__ = ["MixtureModel"]
