"""Every model that a study file can name. Listing one imports nothing."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any

from sigproof.data.study import Study


@dataclass(frozen=True)
class Model:
    task: str
    module: str  # under sigproof.models
    estimator: str
    summary: str  # for a report's methods paragraph
    fixed: dict[str, Any] = field(default_factory=dict)  # constructor arguments that the name implies
    default: bool = False  # runs when a study names no models
    needs_covariates: bool = False
    chunked: bool = False  # has `fit_chunk`, so that a cluster can share out its gene sets

    @property
    def module_name(self) -> str:
        return f"sigproof.models.{self.module}"

    def load(self) -> type:
        return getattr(import_module(self.module_name), self.estimator)


_BENEFIT = {
    "gesture": Model(
        "benefit",
        "gesture",
        "Gesture",
        "GESTURE, a vote of gene-set classifiers (Ubels 2018)",
        default=True,
        chunked=True,
    ),
    "interaction": Model(
        "benefit",
        "interaction",
        "Interaction",
        "a Bayesian Cox model of how genes, gene sets and co-expression factors change the treatment's effect",
        default=True,
    ),
}
for _learner, _classifier in {
    "nearest_mean": "a nearest mean classifier",
    "rf": "a random forest",
    "svm": "a radial support vector machine",
}.items():
    for _labels, _origin in {"survival": "from survival times", "searched": "from a random search"}.items():
        _BENEFIT[f"{_labels}_{_learner}"] = Model(
            "benefit",
            "label_baselines",
            "LabelClassifier",
            f"{_classifier} for benefit labels {_origin} (Ubels 2018)",
            {"learner": _learner, "labels": _labels},
        )

_SURVIVAL = {
    "guanrank_gp": Model(
        "survival",
        "gaussian_process",
        "GuanRankGP",
        "Gaussian process regression of the GuanRank of survival on all features (Sun 2019)",
        default=True,
    ),
    "gp": Model(
        "survival",
        "gaussian_process",
        "StatusGP",
        "Gaussian process regression of the event status (Sun 2019)",
    ),
    "lasso_cox": Model(
        "survival",
        "lasso_cox",
        "LassoCox",
        "Cox regression with a Lasso penalty chosen by inner cross-validation (Tibshirani 1997)",
        default=True,
    ),
    "mixture": Model(
        "survival",
        "mixture",
        "MixtureModel",
        "two Gaussian clusters on the probes whose own clusters differ in survival (Mosquera Orgueira 2020)",
    ),
    "clinical": Model(
        "survival",
        "clinical",
        "ClinicalModel",
        "linear regression of the GuanRank of survival on the covariates alone (Sun 2019)",
        needs_covariates=True,
    ),
    "stack": Model(
        "survival",
        "stack",
        "StackedModel",
        "the mean of GuanRank regressions on expression and on the covariates (Sun 2019)",
        needs_covariates=True,
    ),
}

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
_RESPONSE["clinical_response"] = Model(
    "response",
    "clinical_response",
    "ClinicalResponse",
    "ridge-penalised logistic regression on the covariates alone",
    needs_covariates=True,
)
# The published analysis is min_markers=0 and max_cells=None.
for _name, _learner in {
    "svm": "a linear support vector machine",
    "rf": "a random forest",
    "ridge": "ridge regression",
    "bayes": "binomial naive Bayes",
    "mlp": "a multi-layer perceptron",
}.items():
    _RESPONSE[_name] = Model(
        "response",
        "flowps",
        "MarkerClassifier",
        f"{_learner} on marker genes (Borisov 2021)",
        {"learner": _name, "min_markers": 5},
        default=_name == "ridge",
    )
    _RESPONSE[f"flowps_{_name}"] = Model(
        "response",
        "flowps",
        "FloWPS",
        f"{_learner} on marker genes, trimmed for each patient by FloWPS (Borisov 2021)",
        {"estimator": _name, "min_markers": 5, "max_cells": 25 if _name in ("rf", "mlp") else 100},
        default=_name == "ridge",
    )

MODELS = _BENEFIT | _SURVIVAL | _RESPONSE

# What a signature must add to, where a study has covariates.
CLINICAL = {"survival": "clinical", "response": "clinical_response"}


def models_of(study: Study) -> dict[str, dict[str, Any]]:
    """The models that a study runs, with the user's settings."""
    defaults = [name for name, model in MODELS.items() if model.task == study.task and model.default]
    models = study.models or {name: {} for name in defaults}
    if study.covariates and study.task in CLINICAL and not study.procedure.as_published:
        return models | {CLINICAL[study.task]: models.get(CLINICAL[study.task], {})}
    return models
