"""A benefit model that looks for treatment interactions of genes, gene sets and co-expression factors."""

from sigproof.models.interaction.estimator import Interaction

__all__ = ["Interaction"]
