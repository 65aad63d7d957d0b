"""Importing this does the set-up that nearly every job would otherwise repeat."""

from numba.core.registry import cpu_target

from sigproof.models import base  # noqa: F401
from sigproof.study import cross_validation  # noqa: F401

cpu_target.target_context.refresh()  # numba does this before it loads its first kernel
