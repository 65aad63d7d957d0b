"""GESTURE (Ubels et al. 2018): who benefits from a treatment, by a vote of gene-set classifiers."""

from sigproof.models.gesture.estimator import Gesture

__all__ = ["Gesture"]
