import re
from pathlib import Path

import pandas as pd
import pytest
import yaml

from sigproof.config import load_config
from sigproof.models.plan import models_of
from support.studies import simulated_tables, write_study

X, Y, SETS = simulated_tables()
CASES = Path(__file__).parents[1] / "cases"


def test_init_fills_in_plain_columns_and_check_accepts_its_file(sigproof, tmp_path):
    samples = pd.DataFrame(
        {
            "Age (years)": Y["age"],
            "PFS event": 1,
            "OS_months": Y["time"],
            "OS status": Y["event"].map({0: "Alive", 1: "Dead"}),
            "Treatment #": Y["arm"].map({"control": "Placebo", "treated": 'drug: "A"'}),
        }
    )
    write_study(tmp_path, "benefit", (X, samples.rename_axis("Array ID"), SETS))
    assert "benefit study" in sigproof("init", "expression.tsv", "samples.tsv")
    text = (tmp_path / "study.yaml").read_text()
    study = yaml.safe_load(text)["studies"]["study"]
    assert study["columns"] == {
        "sample": "Array ID",
        "time": "OS_months",
        "event": "OS status",
        "arm": "Treatment #",
    }
    assert study["treatment"] == 'drug: "A"'

    assert "exists" in sigproof("init", "expression.tsv", "samples.tsv", status=1)
    (tmp_path / "study.yaml").write_text(text.replace("# gene_sets: go", "gene_sets: sets.gmt"))
    summary = sigproof("check", "study.yaml")
    assert f"Events: {Y['event'].sum()}." in summary
    assert "not randomised" in summary


@pytest.mark.parametrize(
    ("cohort", "task"), [("GSE26901", "benefit"), ("GSE51088", "survival"), ("GSE91061", "response")]
)
def test_init_finds_the_task_of_real_cohorts(sigproof, shared, cohort, task):
    folder = shared / "data/cohorts" / cohort
    assert f"as a {task} study" in sigproof("init", folder / "expression.tsv.gz", folder / "samples.tsv")


@pytest.fixture
def written(sigproof, tmp_path):
    def init(expression, samples):
        sigproof("init", expression, samples)
        text = (tmp_path / "study.yaml").read_text()
        return yaml.safe_load(text)["studies"]["study"], text

    return init


@pytest.fixture
def for_columns(written, tmp_path):
    def init(**columns):
        write_study(tmp_path, "survival", (X, pd.DataFrame(columns, Y.index), SETS))
        return written("expression.tsv", "samples.tsv")

    return init


@pytest.mark.parametrize(
    ("case", "expression", "samples", "time", "event"),
    [
        ("init-guesses", "expr.tsv", "er_status.tsv", "time", "status"),
        ("init-guesses", "expr.tsv", "year.tsv", "OS_months", "OS_status"),
        ("init-dotted-ids", "expression.tsv", "samples.tsv", "time", "event"),
        ("outcome-among-features", "cohort.tsv", "cohort.tsv", "futime", "fustat"),
        ("tcga-normal-samples", "expression.tsv", "samples.tsv", "OS.time", "OS"),
        (
            "days-to-death-drops-living",
            "expression.tsv",
            "samples.tsv",
            ["days_to_death", "days_to_last_follow_up"],
            "vital_status",
        ),
    ],
)
def test_init_takes_only_a_time_and_event_that_fit(written, case, expression, samples, time, event):
    columns = written(CASES / case / expression, CASES / case / samples)[0]["columns"]
    assert (columns["time"], columns["event"]) == (time, event)


@pytest.mark.parametrize(
    ("times", "events"),
    [
        (["OS_months", "PFS_months"], ["OS_status", "PFS_status"]),
        (["time_to_event", "OS.time"], ["status", "OS"]),
        (["PFS_months"], ["vital_status"]),
        (["follow_up"], ["relapse"]),
        (["time"], ["ER_status"]),
        (["pack_years"], ["status"]),
    ],
)
def test_init_lists_the_candidates_and_check_asks_for_a_choice(for_columns, sigproof, times, events):
    spans = {name: Y["time"] + number for number, name in enumerate(times)}
    study, text = for_columns(**spans, **dict.fromkeys(events, Y["event"]))
    assert study["columns"] == {"sample": "sample", "time": None, "event": None}
    choices = dict(re.findall(r"(time|event): +# choose from (.*)", text))
    assert (yaml.safe_load(choices["time"]), yaml.safe_load(choices["event"])) == (times, events)
    assert "`columns` gives no time" in sigproof("check", "study.yaml", status=1)


@pytest.mark.parametrize("task", ["benefit", "survival", "response"])
def test_init_writes_no_key_that_changes_a_default_or_that_the_task_refuses(sigproof, tmp_path, task):
    write_study(tmp_path, task, (X, Y, SETS))
    sigproof("init", "expression.tsv", "samples.tsv", "--task", task)
    text = (tmp_path / "study.yaml").read_text()
    study = load_config(yaml.safe_load(text)).studies["study"]
    assert not study.model_fields_set & {"gene_sets", "permutations", "models"}
    assert f"# models: [{', '.join(models_of(study))}]" in text


def test_init_asks_what_a_censoring_flag_means(written):
    study, text = written(*(CASES / "censorship-column" / name for name in ("expression.tsv", "samples.tsv")))
    assert study["event_value"] is None
    assert 'choose what means an event, from ["0", "1"]' in text


def test_init_lists_the_arms_of_a_trial_with_a_binary_endpoint(for_columns):
    study, text = for_columns(pCR=Y["response"], arm=["A", "B", "Placebo", "unknown", "A"] * 30)
    assert [study[key] for key in ("task", "endpoint", "treatment", "control")] == [
        "benefit",
        "response",
        None,
        "Placebo",
    ]
    assert study["columns"] == {"sample": "sample", "response": "pCR", "arm": "arm"}
    assert 'the arm of interest, from ["A", "B", "Placebo"]' in text


def test_init_knows_the_endpoints_of_the_immunotherapy_compendium(for_columns):
    study, _ = for_columns(survival_time_os=Y["time"], event_occurred_os=Y["event"], survival_time_pfs=None)
    assert study["columns"] == {"sample": "sample", "time": "survival_time_os", "event": "event_occurred_os"}


def test_init_suggests_only_baseline_columns_as_covariates(for_columns):
    baseline = {
        "Age (years)": Y["age"],
        "ER status": ["positive", "negative"] * 75,
        "Liver metastasis": [0, 1] * 75,
    }
    _, text = for_columns(
        time=Y["time"],
        event=Y["event"],
        title=[f"Biopsy {number}" for number in range(150)],
        lab_id=range(150),
        diagnosed=pd.date_range("2010-01-01", periods=150).astype(str),
        tissue="bladder",
        histology=None,
        PFS_months=Y["time"] / 2,
        binaryResponse=Y["response"],
        **{"Clinical info: Follow up status": Y["event"]},
        **baseline,
    )
    assert yaml.safe_load(re.search(r"# covariates: .* such as (.*)", text)[1]) == list(baseline)


@pytest.mark.parametrize(("column", "is_said"), [("smoker", True), ("event", False), ("response", False)])
def test_init_says_when_it_sees_no_outcome(sigproof, tmp_path, column, is_said):
    write_study(tmp_path, "survival", (X, pd.DataFrame({"age": Y["age"], column: Y["event"]}), SETS))
    assert ("No column of samples.tsv" in sigproof("init", "expression.tsv", "samples.tsv")) == is_said
