"""Survival and response."""

from collections.abc import Iterator

from sigproof.data.cohort import Cohort
from sigproof.data.study import TASKS, Study
from sigproof.figures import response, survival
from sigproof.figures.curves import survival_curves
from sigproof.figures.style import BLUE, VERMILION
from sigproof.tasks.shown.view import Figure, Shown, View
from sigproof.tasks.time_to_event import ASSUMED_HR


class Survival(Shown):
    question = "survival"
    scale = "0.5 is chance and 1 is perfect"
    trial_assumption = (
        f"a treatment with a hazard ratio of {ASSUMED_HR} in every patient, and the event rates seen here"
    )

    def counts(self, cohort: Cohort) -> str:
        return f"{cohort.samples['event'].sum():,} events"

    def methods(self, study: Study, cohort: Cohort) -> str:
        return (
            "The primary measure was Harrell's C-index, computed within folds. A higher score means a higher risk, "
            "and tied scores count one half."
        )

    def figures(self, view: View) -> Iterator[Figure]:
        unit = view.study.time_unit
        panels = {
            title: {name: rows[rows["class"] == name] for name in TASKS["survival"].classes}
            for title, rows in view.panels.items()
        }
        yield Figure(
            "kaplan_meier",
            survival_curves(panels, unit, [(BLUE, "-"), (VERMILION, "--")]),
            "Survival by predicted risk, cut at the median training score. Each patient was classed by a model that "
            "never saw them.",
        )
        yield Figure(
            "auc_by_time",
            survival.auc_by_time(view.tables["auc_by_time"], unit),
            "How well the scores single out those who have had an event by each time.",
        )
        if "calibration" in view.tables:
            yield Figure(
                "calibration",
                survival.calibration(
                    view.tables["calibration"], f"{view.horizon:g} {unit or '(time units)'}"
                ),
                "Predicted against observed survival, in groups of like predictions. On the diagonal they agree.",
            )


class Response(Shown):
    question = "who responds"
    scale = Survival.scale
    trial_assumption = (
        "the response rates seen here, against a control that gives everyone half the overall rate"
    )

    def counts(self, cohort: Cohort) -> str:
        return f"{cohort.samples['response'].sum():,} responders"

    def methods(self, study: Study, cohort: Cohort) -> str:
        return "The primary measure was the area under the ROC curve, computed within folds."

    def figures(self, view: View) -> Iterator[Figure]:
        yield Figure(
            "roc",
            response.roc_curves(view.panels),
            "ROC curves of the pooled out-of-fold percentiles. The tables' AUC is taken within folds, so it can differ "
            "a little from the area here.",
        )
        yield Figure(
            "operating_points",
            response.rates_by_balance(view.tables["operating_points"]),
            "Out-of-fold rates when a false positive costs B false negatives. "
            "Each threshold was chosen inside its fold.",
        )
        if "markers" in view.tables:
            values = view.tables["markers"].set_index("sample")
            yield Figure(
                "markers",
                response.marker_levels(values, view.cohort.samples["response"], "Prepared expression"),
                "The most often chosen markers. They were picked on these same patients, so they look better than "
                "they are.",
            )
