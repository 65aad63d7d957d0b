"""Every model that a study file can name. Listing one imports nothing."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Model:
    task: str
    module: str  # under sigproof.models
    estimator: str
    summary: str  # completes "<name> is ..." in a report's methods paragraph
    fixed: dict[str, Any] = field(default_factory=dict)  # constructor arguments that the name implies
    default: bool = False  # runs when a study names no models
    needs_covariates: bool = False

    @property
    def module_name(self) -> str:
        return f"sigproof.models.{self.module}"

    def load(self) -> type:
        return getattr(import_module(self.module_name), self.estimator)


_BENEFIT = {
    "gesture": Model(
        "benefit", "gesture", "Gesture", "GESTURE, a vote of gene-set classifiers (Ubels 2018)", default=True
    ),
}

_SURVIVAL: dict[str, Model] = {}

_SURVIVAL["forest"] = Model(
    "survival", "forest", "SurvivalForest", "a random survival forest (Ishwaran 2008)", default=True
)

_RESPONSE = {
    name: Model(
        "response",
        "simple_classifiers",
        "LinearClassifier",
        f"{summary} on the genes with the largest t statistics (Simon 2005)",
        {"rule": name},
        default=name == "dlda",
    )
    for name, summary in {
        "dlda": "a diagonal linear discriminant",
        "compound_covariate": "a compound covariate predictor",
        "weighted_voting": "a weighted vote",
    }.items()
}
_RESPONSE["nearest_neighbor"] = Model(
    "response",
    "simple_classifiers",
    "NearestNeighbor",
    "a nearest-neighbour classifier on the genes with the largest t statistics (Simon 2005)",
)

MODELS = _BENEFIT | _SURVIVAL | _RESPONSE
