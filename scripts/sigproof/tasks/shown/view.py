"""What a report's figures, tables and sentences are made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

from sigproof.arrays import Floats
from sigproof.data.cohort import Cohort
from sigproof.data.study import Study
from sigproof.figures.style import Plot
from sigproof.models.registry import MODELS
from sigproof.stats.hazard_ratio import Z_95
from sigproof.tasks.calls import Calls, Patients
from sigproof.tasks.endpoint import Tables
from sigproof.tasks.estimate import EVERYONE, Group, Measure
from sigproof.tasks.metrics import CROSS_VALIDATION_INFLATION, Metric, Metrics
from sigproof.tasks.shown.words import capitalised

Place = Literal["patients", "main", "covariates", "use", "panel", "known", "supplement"]


class Grid(NamedTuple):
    """A table of text. A row with one cell is a heading."""

    header: list[str]
    rows: list[list[str]]


class Exhibit(NamedTuple):
    name: str  # of a figure's files
    place: Place
    title: str
    note: str
    content: Plot | Grid
    leading: bool = False  # shown without a click
    external: bool = True  # has the results of any external cohorts


@dataclass(frozen=True)
class Setting:
    """Patients in whom the models were judged: in cross-validation, in one cohort, or pooled over several."""

    title: str
    where: str  # within a sentence
    metrics: Metrics
    calls: dict[str, list[Calls]] = field(default_factory=dict)  # by model, for each repeat
    arms: tuple[str, str] = ("control", "treated")
    independent: bool = True

    @cached_property
    def _rows(self) -> dict[tuple[str, Measure, Group], Metric]:
        return {(row.model, row.measure, row.group): row for row in self.metrics}

    def row(self, model: str, measure: Measure, group: Group = EVERYONE) -> Metric | None:
        return self._rows.get((model, measure, group))

    def rows(self, model: str, measure: Measure, kind: str) -> list[Metric]:
        return [
            row for key, row in self._rows.items() if key[:2] == (model, measure) and row.group.kind == kind
        ]

    @property
    def patients(self) -> Patients:
        return next(iter(self.calls.values()))[0].patients

    @property
    def margin(self) -> float:
        """Of a 95% interval, in textbook standard errors."""
        return Z_95 * (1 if self.independent else CROSS_VALIDATION_INFLATION)


@dataclass(frozen=True)
class View:
    study: Study
    cohort: Cohort
    tables: Tables
    times: Floats  # up to the horizon
    names: dict[str, str]  # of every model, within a sentence
    models: list[str]  # those shown in full: the verdict's, then the panel
    clinical: str | None  # the model of the covariates alone
    inside: Setting
    left_out: list[Setting]  # each of several training cohorts
    outside: list[Setting]  # each external cohort
    pooled: Setting | None  # several external cohorts together
    numbers: dict[str, str] = field(
        default_factory=dict
    )  # "Figure 2", by name, once the exhibits are in order

    cited: list[str] = field(default_factory=list)  # the names that `see` was asked for

    @property
    def unseen(self) -> str:
        """A sentence for a figure of classes."""
        return " Each patient was classed by a model that never saw them." * self.study.trains

    @property
    def strata(self) -> str:
        """What to add to the name of a regression."""
        name = "cohort" if self.study.cohorts else self.study.columns.get("stratum") or "stratum"
        return f", stratified by {name}" * ("stratum" in self.cohort.samples)

    @property
    def settings(self) -> list[Setting]:
        return [self.inside, *self.outside]

    @property
    def summaries(self) -> list[Setting]:
        return [self.inside, self.pooled] if self.pooled else self.settings

    @property
    def horizon(self) -> float:
        return float(self.times[-1])

    def label(self, model: str) -> str:
        return capitalised(self.names[model].removeprefix("the ")) if model in MODELS else model

    def pairs(self, settings: Iterable[Setting] | None = None) -> list[tuple[Setting, str, str]]:
        """Each setting with each of the `models`, and a title."""
        return [
            (setting, model, f"{setting.title}: {self.names[model].removeprefix('the ')}")
            for setting in settings or self.settings
            for model in self.models
        ]

    def see(self, *names: str) -> str:
        """As in " (Figure 2, Table 1)", for those of the exhibits that exist."""
        self.cited.extend(names)
        found = [self.numbers[name] for name in names if name in self.numbers]
        return f" ({', '.join(found)})" * bool(found)
