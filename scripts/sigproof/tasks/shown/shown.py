"""What each design provides for the report, and the parts that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from sigproof.figures.estimates import forest_plot
from sigproof.figures.lines import Axis, line_panels
from sigproof.figures.style import Plot
from sigproof.tasks.estimate import EVERYONE, Group, Measure
from sigproof.tasks.metrics import Metric, Metrics
from sigproof.tasks.probabilities import EXPECTED, OBSERVED, OBSERVED_TO_EXPECTED, RATES, SLOPE
from sigproof.tasks.shown import words
from sigproof.tasks.shown.endpoints import ShownEndpoint
from sigproof.tasks.shown.view import Exhibit, Grid, Place, Setting, View
from sigproof.tasks.shown.words import NOT_ESTIMABLE, capitalised, listed
from sigproof.tasks.task import Task

Cell = Metric | str | None
Line = tuple[str, str, Metric | None]  # of a forest plot: heading, label and estimate
Wanted = tuple[str, Measure, Group]  # a table's line
_ALONE = ", by itself"


def unbroken(text: str) -> str:
    return text.replace(" ", "\u00a0")


class Shown(ABC):
    question: str  # completes "Expression predicts …"
    scale: str  # how to read the primary measure
    statistic: str  # what the permutations compare
    trial_assumption: str
    headings: dict[Place, str]  # of "main" and "use"
    by_level: Measure  # within levels of the covariates

    def __init__(self, task: Task, endpoint: ShownEndpoint) -> None:
        self.task, self.endpoint = task, endpoint
        self.percents: set[Measure] = {*RATES, OBSERVED, EXPECTED}
        self.two_sided: set[Measure] = set()  # among the permutation tests

    def claim(self, metrics: Metrics, confounded: bool) -> str:
        """What a positive verdict may say, from one model's metrics in the cohort that decides."""
        return f"predicts {self.question}"

    def sentences(self, metrics: Metrics) -> Iterator[str]:
        """What else the answer says, from one model's metrics in the cross-validation."""
        yield from ()

    def counts(self, samples: pd.DataFrame, arms: tuple[str, str]) -> str:
        """As in "90 patients, with 60 events"."""
        parts = ", ".join(
            f"{rows.sum():,} on {arm}" for arm, rows in self.parts(samples, arms).items() if arm
        )
        return (
            words.count(len(samples), "patient")
            + f" ({parts})" * bool(parts)
            + f", with {self.endpoint.counts(samples)}"
        )

    def parts(self, samples: pd.DataFrame, arms: tuple[str, str]) -> dict[str, np.ndarray]:
        """The patients whom a table of characteristics sets side by side."""
        return {"": np.ones(len(samples), bool)}

    @abstractmethod
    def classes(self, view: View) -> str:
        """How a score becomes a class."""

    @abstractmethod
    def methods(self, view: View) -> Iterator[str]:
        """Paragraphs on how the task is measured."""

    @abstractmethod
    def exhibits(self, view: View) -> Iterator[Exhibit]:
        """The main one first."""

    @abstractmethod
    def results(self, view: View) -> Iterator[tuple[Place, str]]:
        """Paragraphs."""

    def _numbers(self, row: Metric) -> list[str]:
        """The estimate, and its bounds if it has any."""
        values = [value for value in (row.estimate, row.lower, row.upper) if not np.isnan(value)]
        values = list(np.clip(values, -row.measure.limit, row.measure.limit))  # a pooled one may overshoot
        if row.measure in self.percents:
            return [words.decimal(100 * value, 0) + "%" * (row.measure.scale == "share") for value in values]
        return list(map(words.ratio if row.measure.scale == "log" else words.decimal, values))

    def value(self, row: Metric | None) -> str:
        if row is None or row.reason:
            return NOT_ESTIMABLE if row else ""
        estimate, *bounds = self._numbers(row)
        return estimate + f" ({' to '.join(bounds)})" * bool(bounds)

    def p(self, row: Metric) -> str:
        """The answer's, which allows for other models, and that of metrics.tsv where it differs."""
        if row.test:
            sides = "two" if row.measure in self.two_sided else "one"
            allowing, alone = map(words.p_value, (row.test.p_adjusted, row.test.p))
            return f"{sides}-sided {allowing}" + f"{_ALONE} {alone}" * (alone != allowing)
        untested = np.isnan(row.textbook_p) or row.measure.key.endswith(OBSERVED_TO_EXPECTED.key)
        return "" if untested else f"two-sided Wald {words.p_value(row.textbook_p)}"

    def on_p_values(self, view: View) -> str:
        """For a table with tests."""
        if not any(row.test for setting in view.summaries for row in setting.metrics):
            return ""
        return (
            "P-values are by permutation unless marked Wald. A one-sided one looks only for a signature that works, so "
            "it is large where the estimate points the other way. Intervals come from another method, and err on the "
            "wide side in cross-validation, so they can disagree with the tests."
        )

    def phrase(self, row: Metric | None, unit: str = "") -> str:
        """Within a sentence."""
        if row is None or row.reason:
            return f"{NOT_ESTIMABLE} ({row.reason})" if row else "not available"
        estimate, *bounds = self._numbers(row)
        details = "; ".join(filter(None, [f"95% CI {' to '.join(bounds)}" * bool(bounds), self.p(row)]))
        return estimate + f" {unit}" * bool(unit) + f" ({details})" * bool(details)

    def for_each(self, view: View, setting: Setting, measure: Measure, group: Group = EVERYONE) -> str:
        """As in "0.7 for the profile model and 0.6 for the panel"."""
        rows = {model: row for model in view.models if (row := setting.row(model, measure, group))}
        return (
            listed(f"{self.phrase(row)} for {view.names[model]}" for model, row in rows.items())
            if rows
            else ""
        )

    def grid(self, header: list[str], rows: Sequence[Sequence[Cell]]) -> tuple[Grid, str]:
        """A table without its empty lines, and a sentence on why some cells have no estimate."""
        kept = [row for row in rows if len(row) == 1 or any(row[1:])]

        def text(cell: Cell) -> str:
            if not isinstance(cell, Metric):
                return cell or ""
            if cell.reason:
                return f"{NOT_ESTIMABLE} [{reasons.setdefault(cell.reason, len(reasons) + 1)}]"
            estimate, _, interval = self.value(cell).partition(" ")  # a narrow column may break between them
            return f"{f'{estimate} {unbroken(interval)}'.strip()}\n{self.p(cell)}".strip()

        reasons: dict[str, int] = {}
        grid = Grid(header, [list(map(text, row)) for row in kept])
        return grid, "".join(f" [{number}] {capitalised(reason)}." for reason, number in reasons.items())

    def table(
        self,
        name: str,
        place: Place,
        title: str,
        note: str,
        header: list[str],
        rows: Sequence[Sequence[Cell]],
    ) -> Exhibit:
        grid, reasons = self.grid(header, rows)
        if any(_ALONE in cell for row in grid.rows for cell in row):
            note += " The first of two p-values allows for the other models, and the second is that of metrics.tsv."
        return Exhibit(name, place, title, f"In brackets, 95% confidence intervals. {note}{reasons}", grid)

    def by_setting(
        self, view: View, wanted: Iterable[Wanted], also: str | None = None
    ) -> tuple[list[str], list[list[Cell]]]:
        """A table's header and rows, with a column for each model."""
        wanted, rows, models = list(wanted), list[list[Cell]](), [*view.models, *filter(None, [also])]
        for setting in view.summaries:
            rows.append([f"{setting.title}, {self.size(setting)}"])
            rows += [
                [label, *(setting.row(model, measure, group) for model in models)]
                for label, measure, group in wanted
            ]
        return ["", *map(view.label, models)], rows

    def size(self, setting: Setting) -> str:
        if not setting.calls:
            return words.count(setting.metrics[0].n, "patient")
        samples = setting.patients.table()
        return f"{words.count(len(samples), 'patient')}, {self.endpoint.counts(samples)}"

    def forest(self, lines: Iterable[Line], axis_label: str, pooled: Iterable[Metric] = ()) -> Plot:
        kept = [(heading, label, row) for heading, label, row in lines if row]
        headings, labels, rows = zip(*kept, strict=True)
        diamonds = set(map(id, pooled))
        table = Metrics(rows).table().drop(columns="p")
        table = table.assign(
            heading=headings,
            label=[f"{label} (n = {row.n:,})" for label, row in zip(labels, rows, strict=True)],
            text=list(map(self.value, rows)),
            pooled=[id(row) in diamonds for row in rows],
        )
        measure = rows[0].measure
        return forest_plot(table, f"{axis_label} (95% CI)", measure.chance, measure.scale == "log")

    def lacking(self, lines: Iterable[Line]) -> str:
        """For a figure's legend: why some of its estimates are missing."""
        reasons = dict.fromkeys(row.reason for _, _, row in lines if row and row.reason)
        return f" Where a value is {NOT_ESTIMABLE}, {'; or '.join(reasons)}." * bool(reasons)

    def regression_table(
        self,
        view: View,
        own: Mapping[str, tuple[Measure, Measure, Group]],
        alone: Measure,
        together: Measure,
        note: str,
    ) -> Exhibit:
        """`own` are the design's terms, each with its measure without and with the covariates."""
        rows: list[list[Cell]] = []
        for setting, model, title in view.pairs():
            terms = {
                label: (setting.row(model, a, group), setting.row(model, b, group))
                for label, (a, b, group) in own.items()
            }
            groups = {group for _, _, group in own.values()}
            terms |= {
                row.group.label: (row, setting.row(model, together, row.group))
                for row in setting.rows(model, alone, "term")
                if row.group not in groups
            }
            rows += [[f"{title}, {self.size(setting)}"], *([label, *pair] for label, pair in terms.items())]
        return self.table(
            "regression",
            "covariates",
            f"{self.task.endpoint.ratio.label}s of the score and the covariates",
            f"By {self.endpoint.regression}{view.strata}. {note} The score is a percentile, and SD its "
            "standard deviation."
            + " A cross-validated ratio that involves the score has a p-value only where permutations tested it."
            * (not view.inside.independent),
            ["", "Univariable" if len(own) == 1 else "Without other covariates", "Multivariable"],
            rows,
        )

    def calibration(self, view: View, place: Place, about: str) -> Iterator[Exhibit]:
        points, remarks = [], {}
        for setting, model, _ in view.pairs([view.inside, *view.left_out, *view.outside]):
            key = (setting.title, view.label(model))
            slope, ratio = (
                unbroken(self.value(setting.row(model, each))) for each in (SLOPE, OBSERVED_TO_EXPECTED)
            )
            remarks[key] = f"\nslope\u00a0{slope}, O/E\u00a0{ratio}"
            points += [
                (*key, expected.estimate, row.estimate, row.lower, row.upper, row.n)
                for row in setting.rows(model, OBSERVED, "quartile")
                if (expected := setting.row(model, EXPECTED, row.group))
            ]
        if points:
            columns = ["panel", "model", "predicted_risk", "observed_risk", "lower", "upper", "n"]
            x, y = (
                Axis(f"{side}_risk", f"{side.title()} (%)", (0, 1), percent=True)
                for side in ("predicted", "observed")
            )
            yield Exhibit(
                "calibration",
                place,
                f"Calibration of the {self.endpoint.chance(view)}",
                f"Observed against predicted, {about}, in quartiles of the prediction, with 95% intervals. On the "
                "diagonal they agree, and the slope and observed/expected (O/E) are then 1.",
                line_panels(pd.DataFrame(points, columns=columns), x, y, "model", remarks, "diagonal", True),
            )

    def on_calibration(self, view: View) -> Iterator[str]:
        """A paragraph for each setting."""
        for setting in view.summaries:
            models = [model for model in view.models if setting.row(model, OBSERVED_TO_EXPECTED)]
            if not models:
                continue
            ratios, slopes = (self.for_each(view, setting, each) for each in (OBSERVED_TO_EXPECTED, SLOPE))
            start = f"{capitalised(setting.where)}, the"
            if setting.calls and (observed := setting.row(models[0], OBSERVED)):
                rows = {model: setting.row(model, EXPECTED) for model in models}
                expected = listed(
                    f"{self.value(row)} predicted by {view.names[model]}" for model, row in rows.items()
                )
                start += f" observed {self.endpoint.chance(view)} was {observed.estimate:.0%}, against {expected}. The"
            yield (
                f"{start} ratio of observed to expected was {ratios}, and the calibration slope was {slopes}"
                f"{view.see('calibration')}."
            )

    def calibration_methods(self, view: View) -> str:
        if not view.inside.row(view.models[0], SLOPE):
            return ""
        weighted = ", weighted by the inverse chance of being uncensored" * bool(view.horizon)
        return (
            "Calibration was measured by the ratio of observed to expected outcomes, and by the slope of a logistic "
            f"regression on the predicted log odds{weighted}."
        )
