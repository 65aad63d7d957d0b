"""The columns that a study needs: which they are, how each is read, and how that is told to the user."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import pandas as pd

from sigproof.data.characteristics import require_one_value
from sigproof.data.coding import ARM, EVENT, LEFT_OUT, MISSING, RESPONSE, Coding
from sigproof.data.column_names import is_plainly
from sigproof.data.follow_up import first_filled, read_times
from sigproof.data.samples import SampleSheet, as_flags
from sigproof.data.source import DAYS_IN, Role, Source
from sigproof.data.study import Study
from sigproof.errors import InputError, some

GROUPINGS: tuple[Role, ...] = ("stratum", "batch", "patient")
CODINGS: dict[Role, Coding] = {"event": EVENT, "response": RESPONSE, "arm": ARM}
ENDPOINT_ROLES: dict[str, tuple[Role, ...]] = {"survival": ("time", "event"), "response": ("response",)}
_LONGEST_LIFE = 120 * DAYS_IN["years"]
_SHOWN_VALUES = 12


def roles_of(task: str, endpoint: str | None, has: Callable[[Role], bool]) -> tuple[Role, ...]:
    """The roles that every patient needs. `has` says whether the study's own table has a column for a role."""
    if task != "benefit":
        return ENDPOINT_ROLES[task]
    endpoint = endpoint or ("response" if not has("time") and has("response") else "survival")
    return (*ENDPOINT_ROLES[endpoint], "arm")


def has_role(study: Study, sheet: SampleSheet, role: Role) -> bool:
    """Times under another name count too: the study is then asked for them, and not run on its responses."""
    if role in study.columns or sheet.has(role):
        return True
    return (
        role == "time"
        and "response" not in study.columns
        and any(is_plainly(role, name) for name in sheet.columns)
    )


def _listed_columns(names: str | list[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else names or []


def column_names(sheet: SampleSheet, source: Source, roles: Sequence[Role]) -> dict[Role, str]:
    """The table's column for each role, and for each grouping that it has. Of several times, the first."""
    names = {}
    for role in (*roles, *GROUPINGS):
        if given := _listed_columns(source.columns.get(role, role if sheet.has(role) else None)):
            names[role] = sheet.spelling(given[0])
            for name in given:
                require_one_value(sheet.labels(name).to_frame(name), [name], source.geo or sheet.source)
        elif role not in GROUPINGS:
            lack = (
                f"`columns` gives no {role}, and {sheet.source} has"
                if role in source.columns
                else (f"{sheet.source} has no column {role!r}, only")
            )
            raise InputError(
                f"{lack} {some(sheet.columns, 12)}. "
                f"Name the right one in the study, as in `columns: {{{role}: its name}}`."
                + (
                    " For benefit by response, set `endpoint: response`."
                    if role == "time" and "arm" in roles
                    else ""
                )
            )
    needed = [names[role] for role in roles]
    if twice := [name for name in needed if needed.count(name) > 1]:
        raise InputError(f"`columns` gives {twice[0]!r} two roles. Name a column of its own for each.")
    return names


def _listed(sheet: SampleSheet, name: str, coding: Coding, source: Source) -> dict[str, object]:
    """An external cohort inherits its lists, and need not have every control arm or competing event in them."""
    listed = {side: getattr(source, key) for side, key in coding.keys.items()}
    if not isinstance(source, Study):
        for side in list(listed)[1:]:
            present = [value for value in listed[side] or () if sheet.holds(name, value)]
            listed[side] = present or (None if coding is EVENT else listed[side])
    return listed


@dataclass(frozen=True)
class Outcomes:
    """The roles of some samples. `values` is NaN where one is missing or left out."""

    sheet: SampleSheet
    names: dict[Role, str]
    values: pd.DataFrame
    sides: dict[Role, pd.Series]
    times: pd.DataFrame = field(default_factory=pd.DataFrame)  # by column, of which the first filled counts
    since: str = ""  # how dates became times

    def _describe_time(self, analysed: pd.Index) -> str:
        if len(self.times.columns) == 1:
            return f"Time is the column {self.names['time']!r}{self.since}."
        taken = self.times.loc[analysed].notna().idxmax(axis=1)
        counts = (f"{name!r} ({(taken == name).sum():,})" for name in self.times)
        return f"Time is the first filled of {', '.join(counts)}{self.since}."

    def labels(self, role: Role, side: str, samples: pd.Index) -> "pd.Series[int]":
        """How often each label on that side occurs."""
        labels = self.sheet.labels(self.names[role])[samples]
        return labels[self.sides[role][samples] == side].fillna("").value_counts().sort_index()

    def describe(self, analysed: pd.Index, measured: pd.Index) -> str:
        """Which values fell on each side. Only the measured samples are counted as missing or left out."""
        sentences = [self._describe_time(analysed)] if "time" in self.values else []
        for role in self.sides:
            parts = []
            for side in (*CODINGS[role].keys, LEFT_OUT, MISSING):
                counts = self.labels(role, side, measured if side in (LEFT_OUT, MISSING) else analysed)
                shown = [f"{repr(label) if label else 'no value'} ({n:,})" for label, n in counts.items()]
                if len(shown) > _SHOWN_VALUES:
                    shown[_SHOWN_VALUES:] = [f"others ({counts.iloc[_SHOWN_VALUES:].sum():,})"]
                parts += [f"{side}: {', '.join(shown)}"] if shown else []
            found = f", with {'; '.join(parts)}" if parts else ""
            sentences.append(f"The {role} is the column {self.names[role]!r}{found}.")
        return " ".join(sentences)


def read_outcomes(sheet: SampleSheet, source: Source, names: dict[Role, str], samples: pd.Index) -> Outcomes:
    values, sides = pd.DataFrame(index=samples), {}
    for role, name in names.items():
        if coding := CODINGS.get(role):
            sides[role] = sheet.sides(name, coding, _listed(sheet, name, coding, source), samples)
            values[role] = as_flags(sides[role], coding)
    if "time" not in names:
        return Outcomes(sheet, names, values, sides)
    given = dict.fromkeys(map(sheet.spelling, _listed_columns(source.columns.get("time", names["time"]))))
    times = read_times(sheet, list(given), source).loc[samples]
    values.insert(0, "time", first_filled(times, sides["event"], sheet))
    start = source.columns.get("start")
    outcomes = Outcomes(
        sheet, names, values, sides, times, f", in {source.time_unit} since {start!r}" * bool(start)
    )
    _check_follow_up(outcomes, source)
    return outcomes


def _check_follow_up(outcomes: Outcomes, source: Source) -> None:
    """Leaving out the patients who lack a value must not leave out one side."""

    def refuse(role: Role, problem: str) -> NoReturn:
        raise InputError(f"{outcomes.sheet.source}, column {outcomes.names[role]!r}: {problem}")

    time, side = outcomes.values["time"], outcomes.sides["event"]
    if source.time_unit and time.max() * DAYS_IN[source.time_unit] > _LONGEST_LIFE:
        refuse(
            "time", f"nobody is followed for {time.max():g} {source.time_unit}. Correct it, or `time_unit`."
        )
    censored, died = (~(time[side == name] > 0) for name in ("censored", "event"))
    for who, ours, theirs in (
        ("censored patients", censored, died),
        ("patients with an event", died, censored),
    ):
        if ours.mean() - theirs.mean() > 0.5 and (ours.all() or ours.sum() >= 5):
            refuse(
                "time",
                f"{ours.sum():,} of the {len(ours):,} {who} have no time, which would bias every result. "
                "List the columns of the event and of the last follow-up, as in `columns: {time: [first, second]}`.",
            )
    unknown = (side == MISSING) & time.notna()
    if (side == "event").any() and not (side == "censored").any() and unknown.mean() > 0.1:
        refuse(
            "event",
            f"nobody is censored, and {unknown.sum():,} patients have a time but no value here. If they had no "
            "event, write 0 or set `censored_value`. If that is unknown, remove their lines.",
        )
