"""FloWPS and its five learners (Borisov 2021)."""

from sigproof.models.flowps.estimator import FloWPS
from sigproof.models.flowps.untrimmed import MarkerClassifier

__all__ = ["FloWPS", "MarkerClassifier"]
