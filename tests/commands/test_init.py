import pandas as pd
import pytest
import yaml

from support.studies import simulated_tables, write_study

X, Y, SETS = simulated_tables()


def test_init_guesses_columns_and_check_accepts_its_file(sigproof, tmp_path):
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
    (tmp_path / "study.yaml").write_text(text.replace("gene_sets: go", "gene_sets: sets.gmt"))
    summary = sigproof("check", "study.yaml")
    assert f"Events: {Y['event'].sum()}." in summary
    assert "not randomised" in summary


@pytest.mark.parametrize(
    ("cohort", "task"), [("GSE26901", "benefit"), ("GSE51088", "survival"), ("GSE91061", "response")]
)
def test_init_finds_the_task_of_real_cohorts(sigproof, shared, cohort, task):
    folder = shared / "data/cohorts" / cohort
    assert f"as a {task} study" in sigproof("init", folder / "expression.tsv.gz", folder / "samples.tsv")
