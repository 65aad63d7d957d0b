"""Train gene-expression signatures for cancer and say how well they really predict."""

from importlib import import_module
from typing import Any

# Imported on first use: every workflow job imports this package, and most need little of it.
_HOMES = {
    "FloWPS": "sigproof.models.flowps",
    "Gesture": "sigproof.models.gesture",
    "GuanRankGP": "sigproof.models.gaussian_process",
    "InputError": "sigproof.errors",
    "Interaction": "sigproof.models.interaction",
    "SurvivalForest": "sigproof.models.forest",
    "guan_rank": "sigproof.stats.guanrank",
    "load_signature": "sigproof.signature.file",
    "read_expression": "sigproof.data.expression",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'sigproof' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
