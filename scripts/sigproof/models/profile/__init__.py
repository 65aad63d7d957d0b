"""One score from all genes, for survival or response."""

from sigproof.models.profile.estimator import Profile

__all__ = ["Profile"]
