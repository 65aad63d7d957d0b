"""Survival and response."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.data.study import TASKS
from sigproof.figures.curves import Curves, time_label, time_ticks
from sigproof.figures.lines import Axis, line_panels
from sigproof.stats.probabilities import weighted_roc
from sigproof.tasks.binary import PR_AUC
from sigproof.tasks.calls import Calls
from sigproof.tasks.estimate import EVERYONE, Measure
from sigproof.tasks.one_arm import OneArm
from sigproof.tasks.probabilities import (
    NPV,
    OBSERVED_TO_EXPECTED,
    PPV,
    RATES,
    SLOPE,
    net_benefit,
    reaches_horizon,
    with_covariates,
)
from sigproof.tasks.shown.endpoints import ShownEndpoint, Times
from sigproof.tasks.shown.shown import Shown, Wanted, unbroken
from sigproof.tasks.shown.view import Exhibit, Place, Setting, View
from sigproof.tasks.shown.words import axis_unit, capitalised, listed, moment
from sigproof.tasks.time_to_event import BRIER, HIGH_RISK, TIME_AUC, at_horizon

_FALSE_RATES, _THRESHOLDS = np.linspace(0, 1, 201), np.arange(2, 92, 2) / 100
_FIFTHS = [0, 0.2, 0.4, 0.6, 0.8, 1]
_MOST_ROWS = 3  # of curves, beyond which only the verdict's model gets them


class Prognosis(Shown):
    task: OneArm
    scale = "0.5 is chance and 1 is perfect"
    headings = {"main": "Discrimination", "use": "Calibration and clinical use"}

    def __init__(self, task: OneArm, endpoint: ShownEndpoint) -> None:
        super().__init__(task, endpoint)
        self.question, self.trial_assumption = endpoint.question, endpoint.one_arm_trial
        self.statistic, self.by_level = task.primary.label, task.primary
        self.timed = isinstance(endpoint, Times)

    def classes(self, view: View) -> str:
        low, high = TASKS[view.study.task].classes
        return f"The classes ({high} and {low}) were divided {self.endpoint.cut}."

    def methods(self, view: View) -> Iterator[str]:
        primary = "the C-index (Harrell 1982)" if self.timed else "the area under the ROC curve (AUC)"
        yield (
            f"The primary measure was {primary}. Patients were compared only within a "
            f"{'fold' if view.study.trains and not view.study.cohorts else 'cohort'}, and every "
            "comparable pair counted alike. "
            + (
                "The time-dependent AUC compares those with an event by the horizon with those free of any beyond it, "
                "weighted for censoring (Blanche 2013). Sensitivity, specificity and predictive values at the horizon "
                "come from each class's own curve (Heagerty 2000). Proportional hazards were checked by the "
                "Schoenfeld residuals (Grambsch and Therneau 1994). "
            )
            * self.timed
            + "A competing event censors a patient in the C-index, and leaves them out of the AUC if it comes first. "
            * ("competing" in view.cohort.samples)
            + f"Ratios are by {self.endpoint.regression}"
            + f"{view.strata}."
        )
        if view.study.covariates:
            yield (
                f"In each training set, one ridge-penalised regression was fitted on the covariates alone, and one on "
                f"the covariates and the score. The gain is the second's {self.task.primary.name} less the first's, "
                "in held-out patients."
            )
        if calibration := self.calibration_methods(view):
            yield (f"{calibration} Clinical use was judged by decision curves (Vickers and Elkin 2006).")

    def _horizons(self, view: View) -> dict[float, tuple[str, Measure]]:
        """For each: words to add to a title, and its AUC."""
        if not self.timed:
            return {0: ("", self.task.primary)}
        return {
            time: (f" at {moment(time, view.study.time_unit)}", at_horizon(TIME_AUC, time, view.horizon))
            for time in sorted(view.study.horizon or [view.horizon])
        }

    def _roc(self, repeats: list[Calls], time: float) -> Floats | None:
        """The mean of the folds' curves, weighted as their areas are."""
        means = []
        for calls in repeats:
            curves, pairs = [], []
            for rows in calls.by_fold(calls.everyone):
                cases, controls = self.endpoint.cases_and_controls(calls.patients.take(rows), time)
                if count := np.count_nonzero(cases) * np.count_nonzero(controls):
                    curves.append(weighted_roc(cases, controls, calls.score[rows], _FALSE_RATES))
                    pairs.append(count)
            if not curves:
                return None
            means.append(np.average(curves, axis=0, weights=pairs))
        return np.mean(means, axis=0)

    def _roc_curves(self, view: View) -> Iterator[Exhibit]:
        tables, remarks, middles = [], {}, np.r_[0, (_FALSE_RATES[1:] + _FALSE_RATES[:-1]) / 2, 1]
        for setting in view.settings:
            for time, (when, measure) in self._horizons(view).items():
                for model in [*view.models, *filter(None, [view.clinical])]:
                    if (curve := self._roc(setting.calls[model], time)) is not None:
                        panel, label = setting.title + when.partition(" (")[0], view.label(model)
                        remarks[panel, label] = ": " + unbroken(
                            f"AUC {self.value(setting.row(model, measure))}"
                        )
                        rates = {"false_positive_rate": middles, "true_positive_rate": np.r_[0, curve, 1]}
                        tables.append(pd.DataFrame({"panel": panel, "model": label} | rates))
        parts = "cohorts" if view.study.cohorts else "folds" * view.study.trains
        if tables:
            x = Axis("false_positive_rate", "1 − specificity", (-0.01, 1.01), _FIFTHS)
            y = Axis("true_positive_rate", "Sensitivity", (-0.01, 1.01), _FIFTHS)
            yield Exhibit(
                "roc",
                "main",
                "Time-dependent ROC curves" if self.timed else "ROC curves",
                "With the area under the curve (AUC) and its 95% interval."
                + f" A curve of several {parts} is the mean of their own, weighted by their pairs of patients."
                * bool(parts),
                line_panels(pd.concat(tables), x, y, "model", remarks, "diagonal"),
                leading=not self.timed,
            )

    def _curves(self, view: View, endpoint: Times) -> Exhibit:
        (low, high), ratio, panels = TASKS[view.study.task].classes, self.task.endpoint.ratio, []
        for setting, model, title in view.pairs():
            if model == view.models[0] or len(view.settings) <= _MOST_ROWS:
                calls, effect = setting.calls[model][0], self.value(setting.row(model, ratio, HIGH_RISK))
                table = calls.patients.table()
                groups = {low.capitalize(): table[~calls.high], high.capitalize(): table[calls.high]}
                panels.append(Curves(title, f"{ratio.label} {unbroken(effect)}", groups, setting.margin))
        return Exhibit(
            "kaplan_meier",
            "main",
            f"{endpoint.curve} by predicted risk",
            f"{endpoint.estimator} curves with pointwise 95% bands.{view.unseen} "
            "The ratio is for high against low risk, without the covariates."
            + " It is stratified, and the curves are not." * ("stratum" in view.cohort.samples)
            + " The curves are of the first repeat, and the ratio of all."
            * (len(view.inside.calls[model]) > 1),
            endpoint.curves(view, panels),
            leading=True,
        )

    def _net_benefits(self, view: View, setting: Setting) -> Iterator[tuple[str, Floats]]:
        last = view.models[-1]
        wanted = [(view.label(model), model, "alone") for model in view.models]
        wanted.append((f"{view.label(last)} with the covariates", last, "combined"))
        wanted += [(view.label(view.clinical), view.clinical, "alone")] if view.clinical else []
        for label, model, basis in wanted:
            curves = [
                net_benefit(self.task.endpoint, calls, calls.risks[basis][:, -1], _THRESHOLDS)
                for calls in setting.calls[model]
                if basis in calls.risks
            ]
            if curves:
                yield label, np.mean(curves, axis=0)
        calls = setting.calls[last][0]
        yield (
            "Act on everyone",
            net_benefit(self.task.endpoint, calls, np.ones(len(calls.score)), _THRESHOLDS),
        )

    def _decision_curves(self, view: View) -> Iterator[Exhibit]:
        tables = [
            pd.DataFrame(
                {"panel": setting.title, "model": label, "threshold": _THRESHOLDS, "net_benefit": curve}
            )
            for setting in view.settings
            if reaches_horizon(self.task.endpoint, (calls := setting.calls[view.models[0]][0]))
            and calls.risks
            for label, curve in self._net_benefits(view, setting)
        ]
        if tables:
            top = max(0.05, *(table["net_benefit"].max() for table in tables))
            x = Axis("threshold", "Threshold probability (%)", (0, 0.9), percent=True)
            y = Axis("net_benefit", "Net benefit", (-0.2 * top, 1.05 * top))
            yield Exhibit(
                "decision_curves",
                "use",
                "Decision curves",
                f"The net benefit of acting on the patients whose predicted {self.endpoint.chance(view)} reaches the "
                "threshold. The level line at 0 is acting on no one. A model helps where it lies above the others.",
                line_panels(pd.concat(tables), x, y, reference=0),
            )

    def _tables(self, view: View) -> Iterator[Exhibit]:
        task, ratio = self.task, self.task.endpoint.ratio
        wanted: list[Wanted] = [(task.primary.label, task.primary, EVERYONE)]
        for time, (when, measure) in self._horizons(view).items() if self.timed else ():
            wanted.append((f"AUC{when}", measure, EVERYONE))
            wanted.append((f"Brier score{when}", at_horizon(BRIER, time, view.horizon), EVERYONE))
        wanted.append((f"{ratio.label}, high against low risk", ratio, HIGH_RISK))
        wanted += [(each.label, each, EVERYONE) for each in (PR_AUC, task.per_sd, task.both, task.added)]
        note = "The score is a percentile, and SD its standard deviation. "
        note += "Ratios are unadjusted. Gains are computed before rounding. " * bool(view.study.covariates)
        table = self.by_setting(view, wanted, view.clinical)
        yield self.table(
            "performance", "main", "Performance", note + self.on_p_values(view), *table
        )._replace(leading=True)
        if view.inside.row(view.models[0], task.adjusted_per_sd):
            own = {"Score, per SD": (task.per_sd, task.adjusted_per_sd, EVERYONE)}
            note = "The multivariable model has the score and all the covariates."
            yield self.regression_table(view, own, task.regressions.alone, task.regressions.together, note)
        fits = (SLOPE, OBSERVED_TO_EXPECTED)
        wanted = [(each.label, each, EVERYONE) for each in (*RATES, *fits, *map(with_covariates, fits))]
        yield self.table(
            "classification",
            "use",
            f"Classification and calibration{self._horizons(view)[view.horizon][0]}",
            f"A patient in the class “{TASKS[view.study.task].classes[1]}” counts as positive."
            + " Cross-validated values are means over the repeats."
            * (len(view.inside.calls[view.models[0]]) > 1),
            *self.by_setting(view, wanted),
        )

    def _of_shown(self, view: View, name: str) -> pd.DataFrame:
        table = view.tables[name][view.tables[name]["model"].isin([*view.models, view.clinical])]
        return table.assign(model=table["model"].map(view.label))

    def _auc_by_time(self, view: View) -> Exhibit:
        unit, size = axis_unit(view.cohort.samples["time"].max(), view.study.time_unit)
        table, end = self._of_shown(view, "auc_by_time"), 1.03 * view.horizon / size
        x, y = Axis("time", time_label(unit), (0, end), time_ticks(end, unit)), Axis("auc", "AUC", (0, 1))
        return Exhibit(
            "auc_by_time",
            "supplement",
            f"The AUC over time, {view.inside.where}",
            "How well the scores single out those who have had an event by each time.",
            line_panels(table.assign(time=table["time"] / size), x, y, reference=0.5, points=True),
            external=False,
        )

    def _of_responses(self, view: View) -> Iterator[Exhibit]:
        rates = self._of_shown(view, "operating_points").rename(columns={"model": "panel"})
        rates = rates[rates["panel"].isin(map(view.label, view.models))]
        table = rates.melt(["panel", "balance"], [rate.key for rate in RATES], "rate")
        table["rate"] = table["rate"].map({rate.key: rate.label for rate in RATES})
        x = Axis(
            "balance",
            "Cost of a false positive, in false negatives",
            None,
            list(rates["balance"].unique()),
            True,
        )
        yield Exhibit(
            "operating_points",
            "supplement",
            "Cross-validated rates at other cut-offs",
            "Each cut-off has the least cost in its fold's training patients. None is the one that the classes use.",
            line_panels(table, x, Axis("value", "Rate (%)", (0, 1), percent=True), "rate", points=True),
            external=False,
        )
        if "markers" in view.tables:
            values = view.tables["markers"].set_index("sample")
            classes = view.cohort.samples["response"].map({1: "Responders", 0: "Non-responders"})
            quartiles = ((values - values.mean()) / values.std()).groupby(classes).quantile([0.25, 0.5, 0.75])
            table = quartiles.rename_axis(index=["group", None], columns="feature").stack().unstack(1)
            table = table.set_axis(["lower", "median", "upper"], axis=1).reset_index()
            yield Exhibit(
                "markers",
                "supplement",
                "The features that the folds chose most often",
                "Medians and quartiles. They were picked on these same patients, so they look better than they are.",
                line_panels(
                    table, Axis("feature", ""), Axis("median", "Expression (SD)"), "group", None, 0, wide=True
                ),
                external=False,
            )

    def exhibits(self, view: View) -> Iterator[Exhibit]:
        if isinstance(self.endpoint, Times):
            yield self._curves(view, self.endpoint)
            yield self._auc_by_time(view)
        elif view.study.trains:
            yield from self._of_responses(view)
        yield from self._roc_curves(view)
        yield from self._tables(view)
        yield from self.calibration(view, "use", "from the score alone")
        yield from self._decision_curves(view)

    def _on_covariates(self, view: View) -> Iterator[str]:
        task = self.task
        for setting in view.summaries:
            alone = setting.row(view.clinical or "", task.primary)
            gains, ratios = (
                self.for_each(view, setting, each) for each in (task.added, task.adjusted_per_sd)
            )
            if ratios:
                yield (
                    f"{capitalised(setting.where)}, given the covariates, the {task.per_sd.name} was {ratios}"
                    f"{view.see('regression')}."
                    + f" The covariates alone had the {task.primary.name} {self.phrase(alone)}." * bool(alone)
                    + f" Adding the score to them changed the {task.primary.name} by {gains}." * bool(gains)
                )

    def results(self, view: View) -> Iterator[tuple[Place, str]]:
        task, ratio, last = self.task, self.task.endpoint.ratio, view.models[-1]
        for setting in view.summaries:
            seen = view.see("performance", "roc") * (setting is view.inside)
            effect = (
                f"The {ratio.name} of high against low risk was {self.for_each(view, setting, ratio, HIGH_RISK)}"
                f"{view.see('kaplan_meier')}."
                if self.timed
                else f"The {task.per_sd.name} was {self.for_each(view, setting, task.per_sd)}."
            )
            primary = f"the {task.primary.name} was {self.for_each(view, setting, task.primary)}"
            yield "main", f"{capitalised(setting.where)}, {primary}{seen}. {effect}"
        yield from (("covariates", text) for text in self._on_covariates(view))
        yield from (("use", text) for text in self.on_calibration(view))
        when = self._horizons(view)[view.horizon][0]
        rates = [
            f"{capitalised(setting.where)}{when}, the classes of {view.names[last]} had "
            + listed(f"a {rate.name} of {self.phrase(setting.row(last, rate))}" for rate in RATES[:2])
            + f". Their predictive values were {self.phrase(setting.row(last, PPV))} positive and "
            + f"{self.phrase(setting.row(last, NPV))} negative."
            for setting in view.summaries
            if (row := setting.row(last, RATES[0])) and not row.reason
        ]
        if rates:
            yield "use", f"{' '.join(rates)[:-1]}{view.see('classification', 'decision_curves')}."
