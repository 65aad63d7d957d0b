import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.files import as_tsv, written_whole

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
NESTED = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(SCALARS, inner), max_leaves=8
)


@given(NESTED)
def test_plain_data_comes_back_equal(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "plain.zip"
    write_archive(content, path)
    assert read_archive(path) == content


def test_tables_come_back_equal(tmp_path):
    table = pd.DataFrame(
        {
            "text": ["NA", None],
            "level": pd.Categorical(["b", None], ["a", "b"]),
            "number": [1.5, np.nan],
            "flag": [True, False],
        },
        pd.Index(["007", "7"], name="sample"),
    )
    write_archive([table, table[["number"]]], tmp_path / "tables.zip")
    mixed, matrix = read_archive(tmp_path / "tables.zip")
    pd.testing.assert_frame_equal(mixed, table)
    pd.testing.assert_frame_equal(matrix, table[["number"]])


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing(tmp_path):
    path = tmp_path / "result"
    path.write_text("old")
    with pytest.raises(TypeError, match="not plain data"):
        write_archive([np.zeros(3), object()], path)
    with pytest.raises(OSError), written_whole(path) as partial:
        partial.write_text("half")
        raise OSError
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_text_that_a_spreadsheet_would_run_stays_text():
    table = pd.DataFrame({"=name": ["=1+1", "@cell", "-1.5", "plain"], "number": [-1, 2, 3, 4]})
    assert as_tsv(table).splitlines() == ["'=name\tnumber", "'=1+1\t-1", "'@cell\t2", "-1.5\t3", "plain\t4"]


def test_typed_text_is_stored(tmp_path):
    write_archive(pd.Series(["NA", None], dtype="string"), tmp_path / "text.zip")
    assert read_archive(tmp_path / "text.zip").fillna("gap").tolist() == ["NA", "gap"]
