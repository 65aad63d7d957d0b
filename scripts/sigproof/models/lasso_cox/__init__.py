"""Cox regression with a Lasso penalty."""

from sigproof.models.lasso_cox.estimator import LassoCox

__all__ = ["LassoCox"]
