from datetime import date, timedelta

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.roles import column_names, read_outcomes
from sigproof.data.samples import SampleSheet
from sigproof.data.source import Source
from sigproof.errors import InputError

DATES = {"start": "from", "time": "to"}


def outcomes(table, columns, ids=None, **keys):
    table = pd.DataFrame(table, ids, dtype=object).rename(index=str)
    sheet = SampleSheet(table if "event" in table else table.assign(event="1"), "clinic.csv")
    source = Source(expression="x", columns=columns, **keys)
    return read_outcomes(sheet, source, column_names(sheet, source, ("time", "event")), sheet.ids)


def times(*arguments, **keys):
    return outcomes(*arguments, **keys).values["time"].tolist()


def test_the_first_filled_column_counts_and_the_order_is_checked():
    table = {"death": ["50", "--", None], "seen": ["20", "30", "40"], "event": ["1", "0", "1"]}
    read = outcomes(table, {"time": ["death", "seen"]})
    assert read.values["time"].tolist() == [50, 30, 40]
    assert read.describe(*[read.values.index] * 2).startswith(
        "Time is the first filled of 'death' (1), 'seen' (2)."
    )
    with pytest.raises(InputError, match="Put 'death', the time of the event, before"):
        outcomes(table, {"time": ["seen", "death"]})


@given(
    st.lists(st.tuples(st.dates(date(1990, 1, 1), date(2025, 1, 1)), st.integers(0, 5000)), min_size=1, max_size=4),
    st.sampled_from(
        [
            ("%Y-%m-%d", None), ("%Y/%m/%d 00:00:00", None), ("%Y%m%d", None), ("%d%b%Y", None), ("%d-%b-%y", None),
            ("%B %d, %Y", None), ("%d.%m.%Y", "dmy"), ("%d/%m/%y", "dmy"), ("%m/%d/%Y", "mdy"), ("%y-%m-%d", "ymd"),
        ]
    ),
)  # fmt: skip
def test_dates_give_the_right_days_or_a_question(spans, form):
    table = [{"from": f"{day:{form[0]}}", "to": f"{day + timedelta(days):{form[0]}}"} for day, days in spans]
    right = [days for _, days in spans]
    assert times(table, DATES, date_order=form[1]) == right
    try:
        assert times(table, DATES) == right
    except InputError as error:
        assert form[1] and "Set `date_order`" in str(error)


def test_one_date_settles_the_order_for_every_column():
    table = {
        "from": ["01/02/2020", "01/03/2020"],
        "died": ["13/02/2020", None],
        "seen": ["unknown", "08/03/2020"],
    }
    assert times(table, {"start": "from", "time": ["died", "seen"]}, time_unit="weeks") == [12 / 7, 1]


@pytest.mark.parametrize(
    ("ends", "message"),
    [
        (
            ["03/04/2020", "05/06/2020"],
            "could be 01 February 2020 or 02 January 2020. Set `date_order` to dmy or mdy",
        ),
        (["13/04/2020", "2020-06-05 00:00:00"], "is not a date in the form of the others"),
        (["13/04/2020", "04/13/2020"], "is not a date in the form of the others"),
        (["201712", "201811"], "is not a date"),
        (["13/04/2020", "13/04/2019"], "'13/04/2019' is before the start"),
    ],
)
def test_doubtful_dates_are_refused(ends, message):
    with pytest.raises(InputError, match=message):
        outcomes({"from": ["01/02/2020"] * 2, "to": ends}, DATES)


def test_dates_without_a_start_lead_to_it():
    with pytest.raises(InputError, match=r"columns: \{start:"):
        outcomes({"to": ["2020-01-01"]}, {"time": "to"})


def test_only_a_portals_few_negative_times_are_missing():
    barcodes = [f"TCGA-ZZ-00{number}" for number in range(10, 40)]
    assert outcomes({"time": ["-2", *["5"] * 29]}, {}, barcodes).values["time"].count() == 29
    for cells, ids in ((["-2", *["5"] * 29], None), (["-2", "5"] * 15, barcodes)):
        with pytest.raises(InputError, match="'-2' is not a time"):
            outcomes({"time": cells}, {}, ids)


def test_only_the_time_takes_a_list():
    with pytest.raises(ValueError, match="gives a list as the event"):
        Source(expression="x", columns={"event": ["a", "b"]})
