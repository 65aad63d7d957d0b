import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data import number_rows, plain_rows
from sigproof.data.cells import NO_VALUE
from sigproof.data.plain_rows import PlainRows

NUMBERS = st.from_regex(r"-?[0-9]{1,12}(\.[0-9]{0,12})?([eE][-+]?[0-9]{1,3})?", fullmatch=True)


@pytest.fixture(autouse=True, scope="module", params=[False, True], ids=["Arrow", "scanned"])
def route(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(plain_rows, "worth_scanning", lambda _: request.param)
        yield


def scanned(cells, mark="."):
    values = np.empty((len(cells), 1))
    text = "".join(f"id\t{cell}\n" for cell in cells).encode()
    return None if PlainRows("\t", 2, 0, [1]).read(text, mark, values, 0) is None else values[:, 0]


@given(st.lists(NUMBERS | st.text('0123456789.-+enaul" ', max_size=5), min_size=1, max_size=60))
def test_whatever_the_scan_accepts_equals_python(cells):
    for cell in cells:
        if (values := scanned([cell])) is not None:
            bare = cell.strip('" ')
            np.testing.assert_equal(values[0], np.nan if bare in NO_VALUE else float(bare))


@pytest.mark.parametrize("form", ["%r", "%.18e", "%.15g", "%.6E"])
def test_long_numbers_are_accepted_and_rounded_as_python_does(form):
    rng = np.random.default_rng(0)
    cells = [
        form % value for value in (rng.normal(size=50_000) * 10.0 ** rng.integers(-150, 12, 50_000)).tolist()
    ]
    np.testing.assert_array_equal(scanned(cells), list(map(float, cells)))


@pytest.mark.parametrize("cell", ["1e999", "1e", "1,5", '"1', "1\t2", "inf", "\0\0"])
def test_faults_are_declined(cell):
    assert scanned([cell]) is None


@pytest.mark.parametrize(
    "cell", ["9007199254740993", "9007199254740993.01", "1" * 20, "0." + "0" * 30 + "17"]
)
def test_halfway_and_very_long_numbers_are_never_misrounded(cell):
    assert scanned([cell]) in (None, float(cell))


def test_fractions_are_declined_until_the_mark_is_known():
    assert scanned(["1.234"], None) is scanned(["1,234"], None) is scanned(["1.234"], ",") is None
    assert scanned(["1234"], None) == 1234


def test_a_lone_comma_is_no_missing_value():
    assert scanned([","], ",") is None


def test_the_scan_is_compiled_once(monkeypatch):
    monkeypatch.setattr(plain_rows, "worth_scanning", lambda _: True)
    scanned(["1"], None)
    assert PlainRows(";", 3, 2, range(1)).read(b"1,5;a;b\n", ",", np.empty((5, 1))[2:3], 0) == ["b"]
    assert len(number_rows._scan.signatures) == 1
