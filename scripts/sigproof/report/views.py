"""Gathering what a report shows: the models in words, and the patients in whom they were judged."""

from collections.abc import Mapping
from typing import Any

from sigproof.data.cohort import Cohort
from sigproof.data.study import UNNAMED, Study
from sigproof.models.registry import MODELS
from sigproof.study.evaluation import Evaluation
from sigproof.study.known import KnownScores
from sigproof.study.predictions import Predictions
from sigproof.tasks.shown.view import Setting, View

_NAMES = {
    "gesture": "GESTURE",
    "guanrank_gp": "the GuanRank regression",
    "gp": "the Gaussian process",
    "lasso_cox": "the Lasso-Cox model",
    "forest": "the survival forest",
    "stack": "the stacked model",
    "dlda": "the diagonal discriminant",
}
_SPELLED = {
    "rf": "random forest",
    "svm": "SVM",
    "mlp": "perceptron",
    "bayes": "naive Bayes",
    "flowps": "FloWPS",
}


def name_of(model: str, provenance: Mapping[str, Any]) -> str:
    if model not in MODELS:
        return f"the signature {model}"
    if MODELS[model].clinical:
        return "the clinical model"
    if MODELS[model].follows and provenance["features"]:
        return f"the {provenance['features']}-gene {model}"
    return _NAMES.get(model) or f"the {' '.join(_SPELLED.get(word, word) for word in model.split('_'))} model"


def view_of(
    study: Study, cohort: Cohort, predictions: Predictions, evaluation: Evaluation, lead: str
) -> View:
    """`lead` is the verdict's model."""
    metrics, trained = evaluation.metrics, [name for name in evaluation.provenance if name in MODELS]
    models = list(dict.fromkeys([lead, *(name for name in trained if MODELS[name].follows)]))
    clinical = next((name for name in trained if MODELS[name].clinical and name not in models), None)
    calls = predictions.calls(study, cohort, evaluation.times, [*models, *filter(None, [clinical])])
    fixed = False
    if study.trains:
        titles = (
            ("Left-out cohorts", "in the left-out cohorts")
            if study.cohorts
            else ("Cross-validation", "in cross-validation")
        )
    else:
        titles = "All cohorts" if study.cohorts else "Study cohort", "in the study's own patients"
        known = KnownScores(study, cohort)
        calls, fixed = (
            known.calls(predictions, evaluation.times, models),
            known.fixed[known.names.index(lead)],
        )
    left_out = [
        Setting(
            f"{'Left-out cohort' if study.trains else 'Cohort'} {name}",
            f"in {name}",
            metrics.where(external=False, cohort=name),
            {model: [first.take(first.fold == name)] for model, (first, *_) in calls.items()},
            cohort.arms,
        )
        for name in study.cohorts
    ]
    outside = [
        Setting(
            "External cohort" + f" {name}" * (name != UNNAMED),
            "in the external cohort" + f" {name}" * (name != UNNAMED),
            metrics.where(external=True, cohort=name),
            {model: [only] for model, only in other.calls.items()},
            other.cohort.arms,
        )
        for name, other in evaluation.external.items()
    ]
    pooled = Setting("External cohorts, pooled", "pooled over the external cohorts", metrics.overall(True))
    return View(
        study,
        cohort,
        evaluation.tables,
        evaluation.times,
        {
            model: name_of(model, evaluation.provenance.get(model, {}))
            for model in dict.fromkeys(row.model for row in metrics)
        },
        models,
        clinical,
        Setting(*titles, metrics.overall(False), calls, cohort.arms, independent=fixed),
        left_out,
        outside,
        pooled if len(outside) > 1 else None,
    )
