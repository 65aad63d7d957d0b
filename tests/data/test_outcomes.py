"""The outcome is what the user means, and never predicts itself. All cohorts here are simulated."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigproof.data.cohort_files import read_cohort
from sigproof.data.column_names import outcome_names
from sigproof.data.copies import copies
from sigproof.data.study import Study
from sigproof.errors import InputError

N = 120
RNG = np.random.default_rng(0)
IDS = pd.Index([f"P{number}" for number in range(N)], name="sample")
GENES = pd.DataFrame(RNG.normal(8, 1, (N, 30)).round(3), IDS).add_prefix("G")
Y = pd.DataFrame(
    {
        "time": RNG.exponential(900, N).round() + 1,
        "event": RNG.integers(0, 2, N),
        "response": (RNG.random(N) < 0.3).astype(int),
        "arm": RNG.choice(["drug", "placebo"], N),
    },
    IDS,
)
NOISE, FEW = RNG.normal(size=N), np.arange(N) % 30 == 0
PROGRESSED = RNG.random(N) < 0.6
PFS = Y["time"].mask(PROGRESSED, (Y["time"] * RNG.random(N)).round())
PFS_EVENT = (PROGRESSED | Y["event"]).astype(int)


@pytest.fixture
def read(tmp_path):
    def read(samples=Y, genes=GENES, task="survival", **keys):
        """Without `genes`, one table holds everything."""
        paths = {"samples": tmp_path / "samples.tsv", "expression": tmp_path / "samples.tsv"}
        samples.to_csv(paths["samples"], sep="\t")
        if genes is not None:
            paths["expression"] = tmp_path / "expression.tsv"
            genes.T.to_csv(paths["expression"], sep="\t")
        study = Study(task=task, **paths, **({"treatment": "drug"} if task == "benefit" else {}) | keys)
        return read_cohort(study, study)

    return read


def cycled(*values):
    return np.resize(np.array(values, object), N)


COPIES = {
    "months": ("survival", (Y["time"] / 30.44).round(1)),
    "whole years": ("survival", (Y["time"] / 365.25).round()),
    "negated log": ("survival", -np.log(Y["time"])),
    "rank": ("survival", Y["time"].rank()),
    "with gaps": ("survival", np.sqrt(Y["time"]).mask(np.arange(N) % 4 == 0)),
    "with gaps filled in": ("survival", Y["time"].mask(FEW, 0) * 7),
    "with a little noise": ("survival", Y["time"] + NOISE * 5),
    "only for the dead": ("survival", (Y["time"] * 7).where(Y["event"] == 1)),
    "a milestone": ("survival", (Y["time"] > 730).astype(int)),
    "censoring flag": ("survival", 1 - Y["event"]),
    "event as 1 and 2": ("survival", Y["event"] + 1),
    "standardised response": ("response", ((Y["response"] - 0.3) / 0.46).mask(FEW)),
    "response with a slip": ("response", abs(Y["response"] - (np.arange(N) == 7))),
    "response with a little noise": ("response", Y["response"] + NOISE / 100),
    "grades of response": ("response", 2 * Y["response"] + (NOISE > 0)),
    "arm as a number": ("benefit", (Y["arm"] == "drug") * 5),
}


@pytest.mark.parametrize(("task", "copy"), COPIES.values(), ids=COPIES)
def test_a_copy_of_the_outcome_stops_the_run(read, task, copy):
    with pytest.raises(InputError, match="the feature 'XYZ1' is a copy"):
        read(Y, GENES.assign(XYZ1=copy), task)
    with pytest.raises(InputError, match="`covariates` lists 'xyz', which is a copy"):
        read(Y.assign(xyz=copy), task=task, covariates=["xyz"])


def test_a_covariate_in_words_or_of_another_endpoint_is_refused(read):
    recist = np.where(Y["response"], cycled("CR", "PR"), cycled("SD", "PD", "PD"))
    with pytest.raises(InputError, match="'best', which is a copy of the study's response"):
        read(Y.assign(best=recist), task="response", covariates=["best"])
    for name, column in {"x": PFS, "relapse": PFS_EVENT}.items():
        with pytest.raises(InputError, match="another endpoint"):
            read(Y.assign(**{name: column}), covariates=[name])


def test_strong_markers_are_no_copies(read):
    markers = {
        "proliferation": np.log(Y["time"]) + NOISE / 5,
        "receptor": 10 * Y["response"] + NOISE,
        "mutation": abs(Y["response"] - (np.arange(N) % 12 == 0)),
        "only_in_responders": Y["response"] * (NOISE > -1),
        "fusion": (Y["time"].rank() <= 2).astype(int),
        "silent_in_survivors": Y["event"] * np.exp(NOISE + 5).round(),
    }
    for task in ("survival", "response"):
        assert read(Y, GENES.assign(**markers), task).expression.shape[1] == 36
        assert read(Y.assign(**markers), task=task, covariates=list(markers)).covariates.shape[1] == 6


@pytest.mark.parametrize("patients", [6, 10, 14, 30])
def test_no_gene_of_20_000_is_a_copy_by_chance(patients):
    rng = np.random.default_rng(patients)
    counts = rng.poisson(np.exp(rng.normal(0, 3, 20_000)), (patients, 20_000)).astype(float)
    for table in (counts, rng.normal(size=counts.shape)):
        for outcome in (rng.exponential(size=patients), np.arange(patients) % 2.0, np.arange(patients) < 2):
            assert list(copies(table, outcome.astype(float))) == []


@given(st.integers(0, 999), st.integers(30, 600), st.sampled_from([np.log, np.negative, np.sqrt, np.round]))
def test_any_monotone_transform_is_found_among_noise(seed, patients, transform):
    rng = np.random.default_rng(seed)
    time, table = rng.exponential(30, patients), rng.normal(size=(patients, 200))
    table[:, 77] = np.where(rng.random(patients) < 0.1, np.nan, transform(time))
    assert list(copies(table, time)) == [77]


def test_one_table_gives_only_its_genes_as_features(read):
    clinical = pd.DataFrame(
        {
            "a": Y["time"],
            "b": Y["event"],
            "c": Y["arm"].map({"drug": 2, "placebo": 1}),
            "size": NOISE,
            "site": cycled(1, 2, 3),
            "x1": PFS,
            "x2": PFS_EVENT,
            "DSS.time": Y["time"],
            "best overall response": cycled(1, 2, 3, 4),
        }
    )
    columns = {"time": "a", "event": "b", "arm": "c", "stratum": "site"}
    cohort = read(clinical.join(GENES), None, "benefit", columns=columns, treatment=2, covariates=["Size"])
    assert list(cohort.expression) == list(GENES)
    assert (
        "Other outcomes among the features left out: 4 ('x1', 'x2', 'DSS.time' and 1 more)." in cohort.notes
    )


def test_a_clinical_column_is_left_out_and_a_gene_of_its_name_stays(read):
    samples = Y.rename(columns={"time": "efs"}).assign(egfr=cycled("mutant", "wild"), shrinkage=NOISE)
    genes = GENES.rename(columns={"G0": "EFS"}).assign(EGFR=(NOISE > 0).astype(int))
    cohort = read(samples, genes.assign(Shrinkage=NOISE), columns={"time": "efs"}, covariates=["egfr"])
    assert list(cohort.expression) == list(genes)


def test_names_of_outcomes_are_told_from_genes_and_scores():
    outcomes = ["days_to_last_follow_up", "t.dmfs", "PFI.time", "pCR", "timeToRelapse", "RCB index"]
    honest = [
        "OS9",
        "EFS",
        "TTR",
        "MOS",
        "T",
        "TOE1",
        "Interferon_response",
        "Recurrence_score",
        "cell_death",
        "7",
    ]
    assert outcome_names(honest + outcomes) == outcomes


@pytest.mark.parametrize(
    ("changes", "keys", "message"),
    [
        ({"time": cycled(2011, 2015.5, 2019)}, {}, "is a year or a date"),
        ({"time": Y["time"] + 40_000}, {}, "is a year or a date"),
        ({"time": cycled(20110301, 20190412)}, {}, "is a year or a date"),
        ({"time": cycled("2011-03-01", "2019-04-12")}, {}, "is not a time"),
        ({"time": cycled(150, 360, 1.023, 1.23, 2.1)}, {}, "fraction or thousands"),
        ({}, {"time_unit": "years"}, "nobody is followed for"),
        ({"time": Y["time"] * Y["event"]}, {}, "censored patients have no time"),
        ({"time": Y["time"].where(FEW | Y["event"])}, {}, "censored patients have no time"),
        ({"event": Y["event"].replace(0, np.nan)}, {}, "nobody is censored"),
        ({"alive": Y["event"]}, {"columns": {"event": "alive"}}, "could mean an event or censoring"),
        ({"s (0=dead)": Y["event"]}, {"columns": {"event": "s (0=dead)"}}, "could mean an event"),
        ({}, {"columns": {"time": "event"}}, "two roles"),
        ({}, {"columns": {"time": None}}, "`columns` gives no time"),
        ({"event": cycled(0, 1, 2)}, {"event_value": 1}, "'2' would count as censored.*competing_value"),
        ({"event": cycled(0, 1, 2)}, {"event_value": 2}, "'1' would count as censored"),
        ({"event": cycled("DOD", "NED", "DOC")}, {"event_value": "DOD"}, "would count as censored"),
        ({"event": cycled("relapse", "death")}, {"event_value": "relapse"}, "would count as censored"),
        ({}, {"event_value": 1, "competing_value": 1}, "listed in both"),
        ({"response": cycled("CR", "PD", "Complete response")}, {"positive": "CR"}, "would count as no"),
        ({"response": cycled("CR", "PR", "VGPR", "PD")}, {"positive": ["CR", "PR"]}, "'VGPR' would count"),
        ({"response": cycled("good", "poor", "good (late)")}, {"positive": "good"}, "would count as no"),
        ({"response": cycled(0, 1, -1)}, {"positive": 1}, "'-1' would count as no response"),
        ({"NonResponder": Y["response"]}, {"columns": {"response": "NonResponder"}}, "Set `positive`"),
        ({"arm": cycled("drug", "placebo", "drug + RT")}, {}, "would count as a control"),
        ({"arm": cycled("drug", "placebo", "durg")}, {}, "'durg' would count as a control"),
    ],
)
def test_what_could_be_read_in_two_ways_is_asked(read, changes, keys, message):
    about = str([*changes, keys])
    task = "benefit" if "arm" in changes else "response" if "espon" in about else "survival"
    with pytest.raises(InputError, match=message):
        read(Y.assign(**changes), task=task, **keys)


@pytest.mark.parametrize(
    ("role", "values", "keys", "expected"),
    [
        ("event", ["1:Recurred/Progressed", "0:DiseaseFree", "[Discrepancy]"], {}, [1, 0, None]),
        ("event", ["Dead", "Alive with disease", "Lost to follow-up"], {}, [1, 0, 0]),
        ("event", ["DOD", "NED"], {"event_value": "DOD"}, [1, 0]),
        ("event", [0, 1, 2], {"event_value": 0, "censored_value": [1, 2]}, [1, 0, 0]),
        ("event", ["relapse", "none"], {"censored_value": "none"}, [1, 0]),
        ("response", ["CR", "PR", "Non-CR/Non-PD", "none", "NE"], {"positive": "CR"}, [1, 0, 0, 0, None]),
        ("response", ["pCR", "no pCR", "RD", "-"], {"positive": "pCR"}, [1, 0, 0, None]),
        ("response", ["+", "-"], {"positive": "+"}, [1, 0]),
        ("response", ["PD", "CR", "PR"], {"positive": "PD"}, [1, 0, 0]),
        ("response", [1, 0, -1], {"positive": 1, "negative": [0, -1]}, [1, 0, 0]),
        ("response", ["PR", "PD", "SD"], {"positive": "PR", "negative": "PD"}, [1, 0, None]),
        ("arm", ["CHOP", "R-CHOP"], {"treatment": "CHOP"}, [1, 0]),
        ("arm", ["arm A", "arm B", "arm C", "not recorded"], {"treatment": "arm A"}, [1, 0, 0, None]),
        ("arm", ["treated", "untreated", "placebo"], {"treatment": "treated"}, [1, 0, 0]),
        ("arm", ["drug + RT", "drug", "RT"], {"treatment": "drug + RT"}, [1, 0, 0]),
        ("arm", ["drug", "placebo", "drug + RT"], {"control": "placebo"}, [1, 0, None]),
    ],
)
def test_each_value_falls_on_its_side(read, role, values, keys, expected):
    task = {"event": "survival", "response": "response", "arm": "benefit"}[role]
    samples = read(Y.assign(**{role: cycled(*values)}), task=task, **keys).samples
    assert [samples[role].get(sample) for sample in IDS[: len(values)]] == expected


def test_a_legend_in_the_name_settles_a_censoring_flag(read):
    name = "OS CENSOR (1=death)"
    assert (
        read(Y.rename(columns={"event": name}), columns={"event": name}).samples["event"].equals(Y["event"])
    )


def test_other_arms_are_left_out_and_counted(read):
    cohort = read(
        Y.assign(arm=cycled("drug", "placebo", "other", "care")), task="benefit", control=["placebo", "care"]
    )
    assert cohort.arms == ("care or placebo", "drug")
    assert "control: 'care' (30), 'placebo' (30); left out: 'other' (30)." in cohort.outcome
    assert any("neither `treatment` nor `control`: 30 " in note for note in cohort.notes)


def test_competing_events_have_a_column_of_their_own(read):
    cohort = read(Y.assign(event=cycled(0, 1, 2)), competing_value=2)
    assert cohort.samples[["event", "competing"]][:3].to_numpy().tolist() == [[0, 0], [1, 0], [0, 1]]
    assert "event: '1' (40); censored: '0' (40); competing event: '2' (40)." in cohort.outcome
    assert "competing" not in read().samples


def test_the_endpoint_of_a_benefit_study(read):
    def roles(samples, **keys):
        return list(read(samples, task="benefit", **keys).samples)[:-1]

    assert roles(Y) == ["time", "event", "arm"]
    assert roles(Y, endpoint="response") == roles(Y[["response", "arm"]]) == ["response", "arm"]
    with pytest.raises(InputError, match="no column 'time'"):
        roles(Y[["response", "arm"]], endpoint="survival")
    with pytest.raises(InputError, match=r"no column 'time'.*`endpoint: response`"):
        roles(Y.rename(columns={"time": "OS_days"}))


def test_an_external_cohort_has_the_study_s_endpoint_and_need_not_have_all_its_codes(tmp_path):
    for name, table in {"own": Y[["response", "arm"]], "other": Y, "genes": GENES}.items():
        table.to_csv(tmp_path / name)
    keys = {"expression": tmp_path / "genes", "treatment": "drug"}
    external = keys | {"samples": tmp_path / "other", "control": ["placebo", "care"], "competing_value": 2}
    study = Study(task="benefit", samples=tmp_path / "own", external=external, **keys)
    assert list(read_cohort(study, study.external["external"]).samples) == ["response", "arm", "patient"]
    study.endpoint = "survival"
    assert read_cohort(study, study.external["external"]).samples["competing"].tolist() == [0] * N


def test_unknown_patients_are_not_one_patient(read):
    assert read(Y.assign(patient=cycled("unknown", "?", "a"))).samples["patient"].nunique() == 81
