"""A time as clinics record it: in the first filled of several columns, or as the span between two dates."""

import re

import pandas as pd

from sigproof.data.cells import NO_VALUE
from sigproof.data.samples import SampleSheet
from sigproof.data.source import DAYS_IN, Source
from sigproof.errors import InputError, some

_CLOCK = re.compile(r"[ T:]+\d\d?:\d\d(:[\d.]+)?( ?[AP]M|Z|[-+]\d\d:?\d\d)?$", re.IGNORECASE)
_MARKS = re.compile(r"[-./, ]+|(?<=\d)(?=[A-Za-z])|(?<=[A-Za-z])(?=\d)")
_PLAIN = ("%Y %m %d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d %b %y")
_ORDERS = {"dmy": ("%d %m %Y", "%d %m %y"), "mdy": ("%m %d %Y", "%m %d %y"), "ymd": ("%y %m %d",)}


def _dates(sheet: SampleSheet, name: str, order: str) -> tuple[pd.Series, pd.Series]:
    """The dates, and the cells that are none.

    A column has one form. A mix is what a spreadsheet leaves when it has swapped day and month wherever it could.
    """
    cells = sheet.labels(name).dropna()
    cells = cells[~cells.str.casefold().isin(NO_VALUE)].map(
        lambda cell: _MARKS.sub(" ", _CLOCK.sub("", cell))
    )
    whole = cells.where(cells.map(lambda cell: " " in cell or len(cell) == len("20170101")).astype(bool))
    readings = [pd.to_datetime(whole, format=form, errors="coerce") for form in (*_PLAIN, *_ORDERS[order])]
    dates = max(readings, key=pd.Series.count)
    return dates.reindex(sheet.ids), dates.isna()


def holds_dates(sheet: SampleSheet, name: str) -> bool:
    if not sheet.labels(name).dropna().str.match(r"\w+[-./ ]\w+[-./, ]+\d\d|\d\w{6}\d").any():
        return False
    readings = (_dates(sheet, name, order) for order in _ORDERS)
    return any(dates.count() and not wrong.any() for dates, wrong in readings)


def _calendar(sheet: SampleSheet, names: list[str], order: str | None) -> pd.DataFrame:
    """The columns as dates, in the one order of day, month and year that fits them all."""
    readings = {
        key: {name: _dates(sheet, name, key) for name in names} for key in ([order] if order else _ORDERS)
    }
    faults = {key: sum(wrong.sum() for _, wrong in reading.values()) for key, reading in readings.items()}
    best = min(faults, key=faults.__getitem__)
    for name, (_, wrong) in readings[best].items():
        if wrong.any():
            problem = "is not a date in the form of the others. Write them all like 2017-12-31, or NA."
            sheet.refuse(name, wrong, problem + f" `date_order` is {order}." * bool(order))
    for other in (key for key in readings if not faults[key]):
        for name in names:
            ours, theirs = readings[best][name][0], readings[other][name][0]
            if (differs := ours.notna() & (ours != theirs)).any():
                one, another = (f"{dates[differs].iloc[0]:%d %B %Y}" for dates in (ours, theirs))
                sheet.refuse(
                    name, differs, f"could be {one} or {another}. Set `date_order` to {best} or {other}."
                )
    return pd.DataFrame({name: dates for name, (dates, _) in readings[best].items()})


def read_times(sheet: SampleSheet, names: list[str], source: Source) -> pd.DataFrame:
    """The time that each of these columns gives. They hold dates if the study has a `start`."""
    if not (start := source.columns.get("start")):
        return pd.DataFrame({name: sheet.times(name) for name in names})
    if (start := sheet.spelling(start)) in names:
        raise InputError(f"`columns` gives {start!r} two roles. Name a column of its own for each.")
    dates = _calendar(sheet, [start, *names], source.date_order)
    days = dates[names].sub(dates[start], axis=0) / pd.Timedelta(days=1)
    for name in names:
        if (early := days[name] < 0).any():
            sheet.refuse(
                name, early, f"is before the start of follow-up in {start!r}. Correct it, or write NA."
            )
    return days / DAYS_IN[source.time_unit or "days"]


def first_filled(times: pd.DataFrame, side: pd.Series, sheet: SampleSheet) -> pd.Series:
    """Each patient's time. An event's own column must not stand behind the last follow-up."""
    time = times.bfill(axis=1).iloc[:, 0]
    of_censored = times[side == "censored"].notna().any().cummax()
    for name in times.columns[of_censored & times[side == "censored"].isna().all()]:
        followed = times.loc[:, ~of_censored].isna().all(axis=1) & (side == "event")
        if (times[name][followed].dropna() - time).abs().gt(0).any():
            raise InputError(
                f"{sheet.source}: `columns` lists {some(times.columns)} as the time, and the first filled one counts. "
                f"Put {name!r}, the time of the event, before the last follow-up."
            )
    return time
