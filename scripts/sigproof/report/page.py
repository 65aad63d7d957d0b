"""A study's figures and its report page."""

from dataclasses import dataclass

from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.figures.pages import rendered
from sigproof.models.plan import most_permutations
from sigproof.models.registry import MODELS
from sigproof.report.figures import study_figures
from sigproof.report.verdict import verdict_of
from sigproof.study.evaluation import Evaluation
from sigproof.study.predictions import Predictions
from sigproof.tasks.lookup import task_of
from sigproof.tasks.shown.lookup import shown_for


@dataclass(frozen=True)
class Report:
    page: str
    files: dict[str, bytes]  # by their path in the study's folder


def report_of(
    name: str, study: Study, cohort: Cohort, predictions: Predictions, evaluation: Evaluation
) -> Report:
    verdict, images = verdict_of(study, cohort, evaluation), []
    files: dict[str, bytes] = {}
    for figure in study_figures(study, cohort, predictions, evaluation, verdict.model):
        forms = figure.plot.files(study.label())
        files |= {f"figures/{figure.name}.{suffix}": content for suffix, content in forms.items()}
        images.append((forms["png"], figure.caption))
    page = rendered(
        "report.html",
        vars(evaluation)
        | {
            "name": name,
            "study": study,
            "cohort": cohort,
            "verdict": verdict,
            "horizon": evaluation.horizon,
            "shown": shown_for(task_of(study, cohort)),
            "models": MODELS,
            "permutations": most_permutations(study),
            "figures": images,
            "folds": predictions.scores["fold"].nunique(),
            "repeats": predictions.scores["repeat"].nunique(),
        },
    )
    return Report(page, files | {"verdict.json": verdict.as_json().encode(), "report.html": page.encode()})
