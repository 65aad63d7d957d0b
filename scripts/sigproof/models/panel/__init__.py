"""A formula on few genes that imitates a score from all of them."""

from sigproof.models.panel.estimator import Panel

__all__ = ["Panel"]
