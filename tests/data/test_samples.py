import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from sigproof.data.samples import read_samples
from sigproof.data.tables import read_table
from sigproof.errors import InputError

NAN = np.nan


@pytest.fixture
def sheet(tmp_path):
    def read(text, **options):
        (tmp_path / "samples.csv").write_text(text, encoding="utf-8")
        return read_samples(tmp_path / "samples.csv", **options)

    return read


@pytest.fixture
def column(sheet):
    return lambda *cells: sheet("sample\tx\n" + "".join(f"s{i}\t{cell}\n" for i, cell in enumerate(cells)))


def test_table_is_text_by_line_number(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text('My trial\n\nid,note,age\n007,"two\nlines",NA\n\n 8 ,none,61\n')
    table = read_table(path)
    assert list(table.index) == [4, 7]
    assert table.fillna("?").to_numpy().tolist() == [["007", "two\nlines", "?"], ["8", "none", "61"]]


@pytest.mark.parametrize(
    "text",
    [
        "sample,os time,event\n007,12.5,1\nNA,3,0\n",
        "\ufeff Sample ;OS_Time;EVENT\r\n007;12,5;Dead\r\nNA;3;alive\r\n",
        '"os time"\t"event"\n"007"\t12.5\tTRUE\n"NA"\t3\tFALSE\n',
        '"","os time","event"\n"007",12.5,"yes"\n"NA",3,"no"\n',
        "#Id\tMonths\tStatus\n#STRING\tNUMBER\tSTRING\nsample\tos time\tevent\n"
        "007\t12.5\t1:DECEASED\nNA\t3\t0:LIVING\n",
        "sample,os time,event\n007\0,12.5,dead\0\0\nNA,3,alive\n",
        "Exported:,May\nevent,sample,os time\n1.0,007,12.5\n0.0,NA,3\n1,Total,15.5\n",
    ],
)
def test_every_form_gives_the_clean_result(sheet, text):
    samples = sheet(text)
    assert samples.times("os time").to_dict() == {"007": 12.5, "NA": 3}
    assert samples.events("event").to_dict() == {"007": 1, "NA": 0}
    assert samples.has("Event")
    assert not samples.has("arm")


@pytest.mark.parametrize("write", [pd.DataFrame.to_excel, pd.DataFrame.to_parquet])
def test_typed_cells(tmp_path, write):
    table = pd.DataFrame({"sample": [7, 8], "time": [1.125, NAN], "event": [True, False]})
    write(table, tmp_path / "samples.xlsx", index=False)
    samples = read_samples(tmp_path / "samples.xlsx")
    assert list(samples.ids) == ["7", "8"]
    assert_array_equal(samples.times("time"), [1.125, NAN])
    assert_array_equal(samples.events("event"), [1, 0])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("sample,x\na,1\nb,2\nA,3\n", "lines 2, 4: the sample 'a' is repeated"),
        ("samples,x\na,1\n", "no column 'sample'. Did you mean 'samples'"),
        ("sample,x\na,1\n,2\n", "line 3: the sample has no id"),
        ("sample,x,x\na,1,2\n", "2 columns named 'x'"),
        ("sample,x\na,1\nb,-2\n", r"line 3 \(sample 'b'\), column 'x': '-2' is not a time"),
        ("sample,x\na,1\nb,2 years\n", "'2 years' is not a time"),
        ('sample,x\na,"1,234"\nb,850\n', "'1,234' could be a fraction or thousands"),
    ],
)
def test_refusals(sheet, text, message):
    with pytest.raises(InputError, match=rf"samples\.csv.*{message}"):
        sheet(text).times("x")


def test_events_coded_one_and_two_need_the_event_value(column):
    samples = column(1, 2, "NA", "unknown")
    with pytest.raises(InputError, match=r"line 3 .*'2' does not plainly mean.*event_value"):
        samples.events("x")
    assert_array_equal(samples.events("x", 2), [0, 1, NAN, NAN])


def test_a_death_is_not_censored_in_silence(column):
    samples = column("dead", "alive", "Deceased")
    with pytest.raises(InputError, match="'Deceased' would count as censored"):
        samples.events("x", "dead")
    assert_array_equal(samples.events("x", ["dead", "deceased"]), [1, 0, 1])


def test_labels_unify_spellings(column):
    labels = column("R CHOP", "r  chop", "R CHOP", "none", "None.", "").labels("x")
    assert labels.fillna("?").tolist() == ["R CHOP"] * 3 + ["none", "none", "?"]


@pytest.mark.parametrize("value", [True, 1, 1.0, "yes", [1]])
@pytest.mark.parametrize("cells", [("Yes", "no"), ("1", "0"), ("1.0", "0.0"), ("TRUE", "FALSE")])
def test_matches_whatever_yaml_makes_of_a_value(column, cells, value):
    assert_array_equal(column(*cells, "NA").matches("x", value), [1, 0, NAN])


def test_a_value_that_never_occurs_is_refused(column):
    with pytest.raises(InputError, match=r"no sample has 'chemos'.*Did you mean 'chemo'"):
        column("chemo", "none").matches("x", ["none", "chemos"])


def test_responses(column):
    assert_array_equal(column("Responder", "non-responder", "").responses("x"), [1, 0, NAN])
    recist = column("CR", "pr", "PD", "NE", "UNK")
    assert_array_equal(recist.responses("x", ["CR", "PR"]), [1, 1, 0, NAN, NAN])
    with pytest.raises(InputError, match="set `positive`"):
        recist.responses("x")


def test_covariates(column):
    assert_array_equal(column("61,5", "", "unknown", "70").covariate("x"), [61.5, NAN, NAN, 70])
    assert column("", "NA").covariate("x").isna().all()
    assert list(column("male", "Male", "male", "female").covariate("x").cat.categories) == ["female", "male"]
    assert column(1, 2, 2, "3a").covariate("x").dtype == "category"
    with pytest.raises(InputError, match=r"line 5 .*'>89' is not a number"):
        column(61, 55, 70, ">89").covariate("x")


def test_real_sheet(shared):
    samples = read_samples(shared / "data/cohorts/GSE10846/samples.tsv")
    assert samples.events("event").sum() == 165
    assert samples.matches("arm", "r-chop").sum() == 233
    assert samples.covariate("ldh_ratio").count() == 351
    assert samples.covariate("sex").count() == 396
