import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.expression import read_expression
from sigproof.data.files import write_table
from sigproof.data.names import named, respelled
from sigproof.data.samples import read_samples
from sigproof.data.tables import read_table

AWKWARD = [
    "#3",
    "NA",
    "-1a",
    "=x",
    "'=x",
    "007",
    "7",
    "-5",
    "'-5",
    "'",
    "-",
    "null",
    '"a',
    "a,b;c",
    "@a b",
    "+",
]


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("OS time", "os_time", True),
        ("OS time", "OS.time", True),
        ("OS time", "OStime", True),
        ("OS (months)", "OS..months.", True),
        ("HLA-DRA", "HLA.DRA", True),
        ("1007_s_at", "X1007_s_at", True),
        ("_PATIENT", "X_PATIENT", True),
        ("Sample 1", "sample1", True),
        ("ER+", "ER.", True),
        ("ER+", "ER-", False),
        ("P1_11", "P11_1", False),
        ("MT-TP", "MTTP", False),
        ("007", "7", False),
        ("XIST", "IST", False),
    ],
)
def test_columns_samples_and_features_match_by_one_rule(one, other, alike):
    for name, given_name in ((one, other), (other, one)):
        assert named(name, ["z", given_name]) == [given_name] * alike
        assert respelled([name], ["z", given_name]) == [given_name if alike else name]


def test_the_closest_spelling_wins_and_a_tie_matches_nothing():
    assert named("os_time", ["OS.time", "OS_time"]) == ["OS_time"]
    assert named("a.b", ["a-b", "a b"]) == ["a-b", "a b"]
    assert respelled(["a.b"], ["a-b", "a b"]) == ["a.b"]
    assert respelled(["A", "a"], ["a"]) == ["A", "a"]


@given(st.permutations(AWKWARD), st.lists(st.text("'\"=+-@#NA07a,;|. \t", max_size=5), max_size=4))
def test_a_written_table_is_read_back_whatever_the_ids(tmp_path_factory, awkward, more):
    ids = list(dict.fromkeys(filter(None, [*awkward, *map(str.strip, more)])))
    path = tmp_path_factory.mktemp("written") / "table.tsv"
    splits = pd.DataFrame({"outer": "D1", "stage": "validation", "repeat": 1, "sample": ids, "fold": "D"})
    write_table(splits, path)
    assert read_table(path)["sample"].tolist() == ids
    write_table(pd.DataFrame({"sample": pd.array(awkward, "string"), "G1": 1.5, "=G2": 2.5}), path)
    assert read_table(path)["sample"].tolist() == list(read_samples(path).ids) == awkward
    expression = read_expression(path)
    assert (list(expression.index), list(expression.columns)) == (awkward, ["G1", "=G2"])
