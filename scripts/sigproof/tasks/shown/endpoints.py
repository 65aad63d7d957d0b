"""How each endpoint is worded and drawn, whatever the design."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
import pandas as pd

from sigproof.arrays import Floats
from sigproof.figures.curves import Curves, banded_curves
from sigproof.figures.style import Plot
from sigproof.stats.curves import censoring_curve
from sigproof.tasks.calls import Patients
from sigproof.tasks.endpoint import Endpoint
from sigproof.tasks.shown.view import View
from sigproof.tasks.shown.words import axis_unit, count, decimal, moment
from sigproof.tasks.time_to_event import ASSUMED_HR


def share_of(part: int, whole: int) -> str:
    return f"{part:,} ({part / whole:.0%})" if whole else "0"


def median_follow_up(samples: pd.DataFrame) -> float:
    """By the reverse Kaplan–Meier method; NaN if it is not reached."""
    curve = censoring_curve(samples["time"], samples.filter(["event", "competing"]).any(axis=1))
    return float(np.append(curve.times[curve.values <= 0.5 + 1e-9], np.nan)[0])


class ShownEndpoint(ABC):
    role: str  # that marks the outcome
    noun: str  # for one who had it
    question: str
    regression: str
    one_arm_trial: str
    two_arm_trial: str
    cut: str  # where one arm's classes divide

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint

    def counts(self, samples: pd.DataFrame) -> str:
        return count(int(samples[self.role].sum()), self.noun)

    def follow_up(self, view: View, samples: pd.DataFrame) -> str:
        """What to add to the counts in a sentence."""
        return ""

    def characteristics(self, view: View, samples: pd.DataFrame) -> dict[str, str]:
        return {f"{self.noun.capitalize()}s, n (%)": share_of(samples[self.role].sum(), len(samples))}

    @abstractmethod
    def chance(self, view: View) -> str:
        """What a predicted probability is, as in "risk by 60 months"."""

    @abstractmethod
    def methods(self, view: View) -> Iterator[str]:
        """How the outcome is described."""

    def cases_and_controls(self, patients: Patients, time: float) -> tuple[Floats, Floats]:
        """Each patient's weight as either, in a ROC curve."""
        happened, weights = self.endpoint.status(patients, time)
        return weights * happened, weights * ~happened


class Responses(ShownEndpoint):
    role, noun, question = "response", "responder", "who responds"
    regression = "logistic regression"
    one_arm_trial = (
        "the response rates seen here, against a control that gives everyone half the overall rate"
    )
    two_arm_trial = "the odds ratios and the controls' response rates seen here"
    cut = "midway between the mean training scores of responders and non-responders"

    def chance(self, view: View) -> str:
        return "response rate"

    def methods(self, view: View) -> Iterator[str]:
        yield "The outcome was a binary response. Classes were neither resampled nor reweighted."


class Times(ShownEndpoint):
    role, noun = "event", "event"
    one_arm_trial = (
        f"a treatment with a hazard ratio of {ASSUMED_HR} in every patient, and the share with an event seen here "
        "(Schoenfeld 1983)"
    )
    two_arm_trial = "the hazard ratios and the shares with an event seen here (Schoenfeld 1983)"
    cut = "at the median training score"

    def __init__(self, endpoint: Endpoint, competing: bool) -> None:
        super().__init__(endpoint)
        self.competing = competing
        self.question = "the risk of the event" if competing else "survival"
        self.regression = "cause-specific " * competing + "Cox regression (Efron's method for ties)"
        self.curve = "Cumulative incidence" if competing else "Survival"
        self.estimator = "Aalen–Johansen" if competing else "Kaplan–Meier"

    def counts(self, samples: pd.DataFrame) -> str:
        others = int(np.sum(samples.get("competing", 0)))
        return super().counts(samples) + f" and {count(others, 'competing event')}" * self.competing

    def _median_follow_up(self, view: View, samples: pd.DataFrame) -> tuple[str, str | None]:
        unit, size = axis_unit(view.cohort.samples["time"].max(), view.study.time_unit)
        median = median_follow_up(samples) / size if len(samples) else np.nan
        return "" if np.isnan(median) else decimal(median, int(median < 100)), unit

    def follow_up(self, view: View, samples: pd.DataFrame) -> str:
        median, unit = self._median_follow_up(view, samples)
        return f" over a median follow-up of {median} {unit or 'time units'}" * bool(median)

    def characteristics(self, view: View, samples: pd.DataFrame) -> dict[str, str]:
        found, (median, unit) = super().characteristics(view, samples), self._median_follow_up(view, samples)
        if self.competing:
            found["Competing events, n (%)"] = share_of(np.sum(samples.get("competing", 0)), len(samples))
        return found | {"Median follow-up" + f", {unit}" * bool(unit): median or "not reached"}

    def chance(self, view: View) -> str:
        name = "cumulative incidence" if self.competing else "risk of an event"
        return f"{name} by {moment(view.horizon, view.study.time_unit)}"

    def methods(self, view: View) -> Iterator[str]:
        yield "The outcome was the time to an event."
        if self.competing:
            yield (
                "Other events could come first, so curves and absolute risks are cumulative incidences (Aalen and "
                "Johansen 1978), while hazards are cause-specific. A patient with a competing event counts as censored "
                "in a hazard, and as spared the event in an absolute risk or a mean time. More competing events "
                "therefore mean a lower incidence."
            )
        chosen = "" if view.study.horizon else ", about when a quarter of the patients were still at risk"
        yield (
            f"Absolute risks were judged at {moment(view.horizon, view.study.time_unit)}{chosen}. Median follow-up "
            "is by the reverse Kaplan–Meier method (Schemper and Smith 1996)."
        )

    def cases_and_controls(self, patients: Patients, time: float) -> tuple[Floats, Floats]:
        cases, controls = super().cases_and_controls(patients, time)
        return cases, controls * (patients["time"] > time)

    def curves(self, view: View, panels: list[Curves]) -> Plot:
        unit, size = axis_unit(view.cohort.samples["time"].max(), view.study.time_unit)

        def shown(group: pd.DataFrame) -> pd.DataFrame:
            others = {"competing": group.get("competing", 0)} if self.competing else {}
            return group[["event"]].assign(time=group["time"] / size, **others)

        groups = [{label: shown(group) for label, group in panel.groups.items()} for panel in panels]
        scaled = [panel._replace(groups=own) for panel, own in zip(panels, groups, strict=True)]
        return banded_curves(scaled, unit, self.curve)
