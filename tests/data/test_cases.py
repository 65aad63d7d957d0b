"""Small invented files, shaped like real ones, that give a wrong result when read naively."""

from pathlib import Path

import pytest
import yaml

from sigproof.data.cohort_files import read_cohort
from sigproof.data.expression import read_expression, read_expression_noted
from sigproof.data.study import Study
from sigproof.errors import InputError

CASES = Path(__file__).parents[1] / "cases"


@pytest.fixture
def case(monkeypatch):
    def read(name, **keys):
        monkeypatch.chdir(CASES / name)
        file = Path("study.yaml")
        study = Study(
            **(yaml.safe_load(file.read_text())["studies"]["study"] if file.exists() else {}) | keys
        )
        return read_cohort(study, study)

    return read


def test_outcomes_among_the_features(case):
    cohort = case("outcome-among-features")
    assert list(cohort.expression) == [f"GENE{number}" for number in range(10)]
    assert "Clinical variables among the features left out: 2 ('futime', 'fustat')." in cohort.notes
    features = case("response-among-features").expression.columns
    assert len(features) == 200
    assert "pCR" not in features


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("outcome-as-covariate", "'OS time', which is the study's outcome"),
        ("days-to-death-drops-living", "'days_to_death': 25 of the 25 censored patients have no time"),
        ("censorship-column", "could mean an event or censoring.*`event_value`"),
        ("unknown-event", "line 8 .*'Dead of disease' would count as censored"),
        ("thousands-dots", "'1.023' could be a fraction or thousands"),
    ],
)
def test_what_cannot_be_meant_stops_the_run(case, name, message):
    with pytest.raises(InputError, match=message):
        case(name)


def test_the_last_follow_up_alone_would_drop_the_dead(case):
    columns = {"sample": "submitter_id", "time": "days_to_last_follow_up", "event": "vital_status"}
    with pytest.raises(InputError, match="15 of the 15 patients with an event have no time"):
        case("days-to-death-drops-living", columns=columns)


def test_a_censoring_flag_follows_event_value(case):
    assert case("censorship-column", event_value=0).samples["event"].sum() == 10


def test_an_unknown_response_is_missing(case):
    cohort = case("unknown-response")
    assert cohort.samples["response"].tolist() == [1, 0, 1, 1, 1]
    assert cohort.outcome == (
        "The response is the column 'response', with responder: 'CR' (4); non-responder: 'PD' (1); "
        "missing: 'Not assessed' (1), '[Not Evaluated]' (1), '[Unknown]' (1)."
    )


def test_an_unknown_event_is_missing(case):
    cohort = case("unknown-event", event_value=["Dead", "Dead of disease"])
    assert cohort.samples["event"].to_dict() == {
        "P1": 1,
        "P2": 0,
        "P3": 1,
        "P4": 0,
        "P5": 1,
        "P7": 1,
        "P8": 1,
    }
    assert "censored: 'Alive' (2); missing: 'Not Reported' (1)." in cohort.outcome
    assert len(case("gdc-missing-marks").samples) == 20


def test_an_unknown_arm_is_missing(case):
    cohort = case("unknown-arm", task="benefit", expression="expr.tsv", samples="arm.tsv", treatment="chemo")
    assert cohort.samples["arm"].tolist() == [1, 0] * 3
    assert cohort.arms == ("none", "chemo")
    assert "treated: 'chemo' (3); control: 'none' (3); missing: '?' (1), 'unknown' (1)." in cohort.outcome


def test_counts_with_dots_for_thousands():
    with pytest.raises(InputError, match=r"'1\.204' could be a fraction or thousands"):
        read_expression(CASES / "thousands-dots/counts.tsv")


def test_normal_tissues_are_left_out_and_counted(case):
    cohort = case("tcga-normal-samples")
    assert (len(cohort.samples), cohort.samples["event"].sum()) == (30, 15)
    assert any("normal tissue: 10 " in note for note in cohort.notes)


def test_one_sample_s_measures_are_not_samples():
    counts, notes = read_expression_noted(CASES / "gdc-star-file/expression.tsv")
    assert counts.to_numpy().tolist() == [[237, 682, 882, 164, 361]]
    assert "one sample, 'expression', read from the column 'unstranded'" in notes[0]


@pytest.mark.parametrize(
    "name", ["cbioportal-header", "tcga-patient-vs-sample-ids", "series-matrix-as-samples"]
)
def test_portals_files_are_read_unedited(case, name):
    samples = case(name).samples
    assert (len(samples), samples["event"].sum()) == (20, 10)


@pytest.mark.parametrize("name", ["cp1252.csv", "utf16.txt"])
def test_text_saved_by_excel(case, name):
    cohort = case(
        "saved-by-excel", task="survival", expression="expr.tsv", samples=name, subset={"site": "Genève"}
    )
    assert cohort.samples["time"].tolist()[:4] == [5, 12, 20, 33]


def test_two_columns_of_time_keep_the_living_and_the_dead(case):
    columns = {
        "sample": "submitter_id",
        "time": ["days_to_death", "days_to_last_follow_up"],
        "event": "vital_status",
    }
    samples = case("days-to-death-drops-living", columns=columns).samples
    assert (len(samples), samples["event"].sum()) == (40, 15)


def test_a_forgotten_sample_table_is_asked_for(case):
    with pytest.raises(InputError, match="give it as `samples`"):
        case("gdc-missing-marks", samples=None)
