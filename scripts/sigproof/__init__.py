"""Train gene-expression signatures for cancer and say how well they really predict.

Start with `run_study`.

Examples
--------
The examples in the other docstrings use these 200 simulated patients.

>>> from sigproof.data.simulate import simulate_trial
>>> X, samples, gene_sets = simulate_trial(seed=0, patients=200, genes=100, sets=10)
>>> samples["age"] = list(range(30, 80)) * 4
>>> X.shape, list(samples)
((200, 100), ['time', 'event', 'arm', 'subgroup', 'age'])
>>> survival, response = samples[["time", "event"]], samples["subgroup"]
>>> trial = samples[["time", "event", "arm"]]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from sigproof.data.expression import read_expression
    from sigproof.errors import InputError
    from sigproof.models.clinical import ClinicalModel
    from sigproof.models.clinical_response import ClinicalResponse
    from sigproof.models.flowps import FloWPS, MarkerClassifier
    from sigproof.models.forest import SurvivalForest
    from sigproof.models.gaussian_process import GuanRankGP, StatusGP
    from sigproof.models.gesture import Gesture
    from sigproof.models.interaction import Interaction
    from sigproof.models.label_baselines import LabelClassifier
    from sigproof.models.lasso_cox import LassoCox
    from sigproof.models.mixture import MixtureModel
    from sigproof.models.panel import Panel
    from sigproof.models.profile import Profile
    from sigproof.models.simple_classifiers import LinearClassifier, NearestNeighbor
    from sigproof.models.stack import StackedModel
    from sigproof.pipeline import StudyResult, run_study
    from sigproof.signature.file import load_signature, save_signature
    from sigproof.signature.scoring import Signature
    from sigproof.stats.guanrank import guan_rank

__all__ = [
    "ClinicalModel",
    "ClinicalResponse",
    "FloWPS",
    "Gesture",
    "GuanRankGP",
    "InputError",
    "Interaction",
    "LabelClassifier",
    "LassoCox",
    "LinearClassifier",
    "MarkerClassifier",
    "MixtureModel",
    "NearestNeighbor",
    "Panel",
    "Profile",
    "Signature",
    "StackedModel",
    "StatusGP",
    "StudyResult",
    "SurvivalForest",
    "guan_rank",
    "load_signature",
    "read_expression",
    "run_study",
    "save_signature",
]

# Imported on first use: every workflow job imports this package, and most need little of it.
_HOMES = {
    "InputError": "errors",
    "Signature": "signature.scoring",
    "StudyResult": "pipeline",
    "guan_rank": "stats.guanrank",
    "load_signature": "signature.file",
    "read_expression": "data.expression",
    "run_study": "pipeline",
    "save_signature": "signature.file",
}

if not TYPE_CHECKING:  # so that a type checker still finds a mistyped name

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module 'sigproof' has no attribute {name!r}")
        if name in _HOMES:
            return getattr(import_module(f"sigproof.{_HOMES[name]}"), name)
        models = import_module("sigproof.models.registry").MODELS.values()
        return next(model for model in models if model.estimator == name).load()


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
