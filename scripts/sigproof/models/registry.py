"""Every model that a study file can name. Listing one imports nothing."""

from dataclasses import dataclass, field
from importlib import import_module
from typing import Any


@dataclass(frozen=True)
class Model:
    task: str
    module: str  # under sigproof.models
    estimator: str
    summary: str  # for a report's methods paragraph
    fixed: dict[str, Any] = field(default_factory=dict)  # constructor arguments that the name implies
    default: bool = False  # runs when a study names no models
    other_tasks: tuple[str, ...] = ()
    leads: bool = False  # the verdict rests on it wherever it runs
    follows: bool = False  # tested after the model that leads
    quick: bool = False  # fits many shuffles together: see models/reruns.py
    clinical: bool = False  # reads the covariates and nothing else
    reads_covariates: bool = False  # could predict from them alone
    needs_covariates: bool = False
    needs_gene_sets: bool = False
    needs_times: bool = False  # a benefit model that cannot take a binary endpoint
    chunked: bool = False  # has `fit_chunk`, so that a cluster can share out its gene sets

    @property
    def tasks(self) -> tuple[str, ...]:
        return (self.task, *self.other_tasks)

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
        needs_gene_sets=True,
        needs_times=True,
        chunked=True,
    ),
    "interaction": Model(
        "benefit",
        "interaction",
        "Interaction",
        "a Bayesian model of how genes, gene sets and co-expression factors change the treatment's effect",
        default=True,
        leads=True,
        quick=True,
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
            needs_times=True,
        )

_SURVIVAL = {
    "guanrank_gp": Model(
        "survival",
        "gaussian_process",
        "GuanRankGP",
        "Gaussian process regression of the GuanRank of survival on all features (Sun 2019)",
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
        "regression on the covariates alone",
        quick=True,
        clinical=True,
        reads_covariates=True,
        needs_covariates=True,
    ),
    "stack": Model(
        "survival",
        "stack",
        "StackedModel",
        "the mean of GuanRank regressions on expression and on the covariates (Sun 2019)",
        reads_covariates=True,
        needs_covariates=True,
    ),
}

_SURVIVAL["forest"] = Model(
    "survival",
    "forest",
    "SurvivalForest",
    "a random survival forest (Ishwaran 2008)",
    reads_covariates=True,
)

_RESPONSE = {
    name: Model(
        "response",
        "simple_classifiers",
        "LinearClassifier",
        f"{summary} on the genes with the largest t statistics (Simon 2005)",
        {"rule": name},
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
    quick=True,
    clinical=True,
    reads_covariates=True,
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
    )
    _RESPONSE[f"flowps_{_name}"] = Model(
        "response",
        "flowps",
        "FloWPS",
        f"{_learner} on marker genes, trimmed for each patient by FloWPS (Borisov 2021)",
        {"estimator": _name, "min_markers": 5, "max_cells": 25 if _name in ("rf", "mlp") else 100},
    )

_PROFILE = Model(
    "survival",
    "profile",
    "Profile",
    "a Bayesian linear model on all genes, with a dense and a sparse part",
    other_tasks=("response",),
    default=True,
    leads=True,
    quick=True,
)
_PANEL = Model(
    "survival",
    "panel",
    "Panel",
    "a formula on a few genes, with weights that sum to zero, that imitates the model on all genes",
    other_tasks=("response", "benefit"),
    default=True,
    follows=True,
    quick=True,
)

MODELS = {"profile": _PROFILE} | _BENEFIT | {"panel": _PANEL} | _SURVIVAL | _RESPONSE

# What a signature must add to, where a study has covariates: a model and its settings.
CLINICAL = {"survival": ("clinical", {"regression": "cox"}), "response": ("clinical_response", {})}
