"""Random forests for survival, classes and numbers, all grown by one tree builder."""

from sigproof.models.forest.survival import SurvivalForest
from sigproof.models.forest.targets import ClassificationForest, RegressionForest

__all__ = ["ClassificationForest", "RegressionForest", "SurvivalForest"]
