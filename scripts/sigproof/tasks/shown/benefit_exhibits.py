"""The figures and tables of a benefit study."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.figures.curves import Curves, by_arm
from sigproof.figures.lines import Axis, line_panels
from sigproof.figures.style import short
from sigproof.stats.hazard_ratio import Z_95
from sigproof.tasks.absolute import BENEFIT, NO_BENEFIT
from sigproof.tasks.calls import Calls
from sigproof.tasks.estimate import EVERYONE, Group
from sigproof.tasks.metrics import Metric
from sigproof.tasks.shown.endpoints import Times
from sigproof.tasks.shown.shown import Cell, Shown, Wanted, unbroken
from sigproof.tasks.shown.view import Exhibit, Setting, View
from sigproof.tasks.shown.words import capitalised
from sigproof.tasks.two_arms import CONTROLS, SCORE, TREATMENT, TwoArms

_CLASSES = {BENEFIT: "Benefit class", NO_BENEFIT: "Others"}
_GROUPS = {EVERYONE: "Everyone"} | _CLASSES
_POINT = ["lower", "upper", "n"]


def gain_unit(view: View) -> str:
    return (view.study.time_unit or "time units") if view.horizon else "percentage points"


def _members(calls: Calls, group: Group) -> pd.DataFrame:
    return calls.patients.table()[(calls.high == (group == BENEFIT)) | (group == EVERYONE)]


def _point(row: Metric) -> tuple[float, float, float, int]:
    return row.estimate, row.lower, row.upper, row.n


class BenefitExhibits:
    def __init__(self, shown: Shown, task: TwoArms, view: View) -> None:
        self.shown, self.task, self.view, self.chance = shown, task, view, shown.endpoint.chance(view)
        self.adjusted, (control, treated) = bool(view.study.covariates), view.cohort.arms
        self.axis = f"{task.ratio.label}, {short(treated, 20)} against {short(control, 20)}"
        self.favours = f"{'Below' if task.ratio.better < 0 else 'Above'} 1 favours {treated}."
        self.favours += " Ratios are adjusted for the covariates." * self.adjusted
        self.weighted = (
            " Rates are weighted to make the arms alike in their covariates and strata, so they differ from the raw "
            f"counts{' and curves' * bool(view.horizon)}."
        ) * (self.adjusted or "stratum" in view.cohort.samples)
        self.quartiles = " Quartiles are those of the training scores." * view.study.trains
        self.repeats = " Counts and curves are of the first repeat, and estimates of all." * (
            len(view.inside.calls[view.models[0]]) > 1
        )

    def _panel(self, setting: Setting, model: str, group: Group) -> Curves:
        ratio, raw = (setting.row(model, each, group) for each in (self.task.ratio, self.task.unadjusted))
        remark = f"{self.task.ratio.label} {unbroken(self.shown.value(raw or ratio))}"
        remark += f"\nAdjusted for the covariates {unbroken(self.shown.value(ratio))}" * bool(raw)
        groups = by_arm(_members(setting.calls[model][0], group), setting.arms)
        title = f"{setting.title}: {_GROUPS[group].lower()} ({self.view.names[model].removeprefix('the ')})"
        if group == EVERYONE:  # no model is involved
            return Curves(
                "All patients" if setting is self.view.inside else setting.title, remark, groups, Z_95
            )
        return Curves(title, remark, groups, setting.margin)

    def _curves(self, endpoint: Times) -> Iterator[Exhibit]:
        view = self.view
        note = f"{endpoint.estimator} curves with pointwise 95% bands."
        note += (
            " The curves are not adjusted, and match the first ratio. The second, which the text reports, differs from "
            "it as far as the covariates differ between the arms and bear on the outcome."
        ) * self.adjusted
        for model, name in zip(view.models, ("kaplan_meier", "kaplan_meier_panel"), strict=False):
            panels = [self._panel(setting, model, group) for setting in view.settings for group in _CLASSES]
            yield Exhibit(
                name,
                "main" if model == view.models[0] else "panel",
                f"{endpoint.curve} by arm, in the classes of {view.names[model]}",
                f"{note}{view.unseen}{self.repeats}",
                endpoint.curves(view, panels),
                leading=model == view.models[0],
            )
        panels = [self._panel(setting, view.models[0], EVERYONE) for setting in view.settings]
        title = f"{endpoint.curve} by arm, without any signature"
        yield Exhibit(
            "kaplan_meier_arms", "supplement", title, note, endpoint.curves(view, panels), external=False
        )

    def _rates(self) -> Exhibit:
        arms = {self.task.absolute.treated: 1, self.task.absolute.control: 0}
        points, remarks, ratios = [], {}, []
        for setting, model, title in self.view.pairs():
            points += [
                (title, setting.arms[arm], label, *_point(row))
                for measure, arm in arms.items()
                for group, label in _GROUPS.items()
                if (row := setting.row(model, measure, group))
            ]
            ratios.append((title, "", ratio := setting.row(model, self.task.by_class)))
            between = unbroken(self.shown.value(ratio))
            remarks[title, ""] = f"Interaction of class and arm: {self.task.ratio.name} {between}"
        table = pd.DataFrame(points, columns=["panel", "arm", "class", "rate", *_POINT])
        y = Axis("rate", "Response rate (%)", (0, 1), percent=True)
        return Exhibit(
            "response_rates",
            "main",
            "Response by arm and predicted class",
            f"With 95% intervals.{self.view.unseen}{self.weighted}{self.shown.lacking(ratios)}",
            line_panels(table, Axis("class", ""), y, "arm", remarks),
            leading=True,
        )

    def _forests(self) -> Iterator[Exhibit]:
        view, ratio = self.view, self.task.ratio
        lines = []
        for setting in view.summaries:
            lines.append((setting.title, "Everyone", setting.row(view.models[0], ratio)))
            lines += [
                (setting.title, f"{view.label(model)}: {label.lower()}", setting.row(model, ratio, group))
                for model in view.models
                for group, label in _CLASSES.items()
            ]
        yield Exhibit(
            "forest",
            "main",
            "The treatment's effect by class",
            self.favours + self.shown.lacking(lines),
            self.shown.forest(lines, self.axis),
        )
        lines = [
            (title, capitalised(row.group.label), row)
            for setting, model, title in view.pairs()
            for row in setting.rows(model, ratio, "quartile")
        ]
        note = (
            f"{self.favours} The fourth quartile should gain most.{self.quartiles}{self.shown.lacking(lines)}"
        )
        title = "The treatment's effect by quartile of the score"
        yield Exhibit("score_quartiles", "supplement", title, note, self.shown.forest(lines, self.axis))

    def _by_score(self) -> Exhibit:
        absolute = self.task.absolute
        points = [
            (title, kind, row.group.label[-1], *_point(row))
            for setting, model, title in self.view.pairs()
            for kind, measure in (
                ("Observed, with its 95% interval", absolute.difference),
                ("Predicted", absolute.predicted),
            )
            for row in setting.rows(model, measure, "quartile")
        ]
        table = pd.DataFrame(points, columns=["panel", "kind", "quartile", "risk_difference", *_POINT])
        label = "Treated − controls (% points)"
        reach = table[["risk_difference", "lower", "upper"]].abs().max(axis=None)
        reach = 1.04 * np.clip(np.nan_to_num(reach), 0.05, 1)
        y = Axis("risk_difference", label, (-reach, reach), percent=True)
        lacking = "".join(
            f" {capitalised(self.view.names[model])} gives probabilities only in its final fit, so they are not "
            "cross-validated."
            for model in self.view.models
            if self.view.study.trains and not self.view.inside.calls[model][0].risks
        )
        return Exhibit(
            "benefit_by_score",
            "use",
            "Predicted and observed benefit by score",
            f"The difference between the arms in the {self.chance}. "
            f"{'Below' if self.task.ratio.better < 0 else 'Above'} "
            f"0 favours the treatment.{self.quartiles}{self.weighted}{lacking}",
            line_panels(table, Axis("quartile", "Quartile of the score"), y, "kind", reference=0),
        )

    def _by_class_size(self) -> Exhibit:
        view, ratio = self.view, self.task.ratio
        table = view.tables[name := f"{ratio.key}_by_class_size"]
        table = table[
            table["model"].isin(view.models) & (table["share"] >= 0.15) & table[ratio.key].between(0.01, 100)
        ]
        x = Axis("share", "Highest-scoring patients (%)", (0, 1.02), percent=True)
        return Exhibit(
            name,
            "supplement",
            "The treatment's effect as the class grows",
            f"{self.favours} A cut-off picked from these curves would be optimistic.",
            line_panels(
                table.assign(model=table["model"].map(view.label)),
                x,
                Axis(ratio.key, ratio.label, log=True),
                reference=1,
            ),
            external=False,
        )

    def _effects(self) -> Exhibit:
        view, task, role, rows = self.view, self.task, self.shown.endpoint.role, list[list[Cell]]()
        measures = (task.absolute.treated, task.absolute.control, task.absolute.difference, task.ratio)
        for setting, model, title in view.pairs():
            rows.append([title])
            for group, label in (_GROUPS if model == view.models[0] else _CLASSES).items():
                arms = by_arm(_members(setting.calls[model][0], group), ("control", "treated")).values()
                counts = " and ".join(f"{each[role].sum():,}/{len(each):,}" for each in arms)
                rows.append([label, counts, *(setting.row(model, measure, group) for measure in measures)])
        control, treated = view.cohort.arms
        counted = f"{self.shown.endpoint.noun.capitalize()}s / patients, treated and controls"
        return self.shown.table(
            "effects",
            "use",
            f"The {self.chance}, in each arm and class",
            f"{self.favours}{self.weighted}{self.repeats}"
            + " Events are counted over the whole follow-up." * bool(view.horizon),
            [
                "",
                counted,
                f"Rate on {treated}",
                f"Rate on {control}",
                "Difference, percentage points",
                task.ratio.label,
            ],
            rows,
        )

    def _tables(self) -> Iterator[Exhibit]:
        view, task, shown, absolute = self.view, self.task, self.shown, self.task.absolute
        labels = {task.by_class: f"{task.by_class.label}, benefit class against the others"}
        wanted: list[Wanted] = [
            (labels.get(measure, measure.label) + " (primary)" * (measure == task.primary), measure, EVERYONE)
            for measure in dict.fromkeys([task.primary, task.by_score, task.by_class, task.added])
        ]
        wanted.append((f"{task.prognostic.label}, among the controls", task.prognostic, CONTROLS))
        note = (
            f"An interaction {'below' if task.ratio.better < 0 else 'above'} 1 means that higher scores gain more. The "
            "score is a percentile, and SD its standard deviation."
            + " Ratios are adjusted for the covariates."
            * self.adjusted
        )
        note += f" {shown.on_p_values(view)}"
        title = "Does the score mark benefit, or prognosis?"
        yield shown.table("performance", "main", title, note, *shown.by_setting(view, wanted))._replace(
            leading=True
        )
        if self.adjusted:
            alone, together = task.regressions.alone, task.regressions.together
            own = {
                "Treatment × score, per SD": (task.unadjusted_by_score, task.by_score, EVERYONE),
                capitalised(TREATMENT.label): (alone, together, TREATMENT),
                "Score, per SD, averaged over the arms": (alone, together, SCORE),
            }
            note = "The first three terms always enter together, and the multivariable model adds all the covariates."
            note += " Where strata have treatment terms of their own, the first one's is shown." * bool(
                view.strata
            )
            yield shown.regression_table(view, own, alone, together, note)
        yield self._effects()
        wanted = [
            (f"{each.label}, {gain_unit(view)}", each, EVERYONE)
            for each in (absolute.over_all, absolute.over_none)
        ]
        wanted.append(
            (
                "Difference between the classes in the treatment's absolute effect, percentage points",
                absolute.interaction,
                EVERYONE,
            )
        )
        note = "The gain is from treating only the benefit class." + " Time counts up to the horizon." * bool(
            view.horizon
        )
        yield shown.table(
            "gain", "use", "The gain from treating by the signature", note, *shown.by_setting(view, wanted)
        )

    def all(self) -> Iterator[Exhibit]:
        endpoint = self.shown.endpoint
        yield from self._curves(endpoint) if isinstance(endpoint, Times) else [self._rates()]
        yield from self._tables()
        yield from self._forests()
        yield self._by_score()
        yield self._by_class_size()
        yield from self.shown.calibration(self.view, "supplement", "under the arm that each patient had")
