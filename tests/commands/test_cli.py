import io
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from sigproof import __version__, load_signature
from sigproof.runtime.startup import postponing
from sigproof.signature.file import save_signature
from sigproof.study.training import fit_on_everyone
from support.frozen import FROZEN
from support.studies import ready, simulated_tables, write_study

X, Y, SETS = simulated_tables()


def test_help_imports_nothing_heavy():
    script = "import sys, sigproof.commands.cli; print({'numpy', 'pydantic', 'snakemake'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize("model", ["panel", "profile", "interaction", "dlda"])
def test_opening_a_signature_leaves_scipy_stats_for_later(model):
    script = (
        "import sys, sigproof; sigproof.load_signature(sys.argv[1]); print('scipy.stats' in sys.modules); "
        "from sklearn.utils.fixes import scipy; print(scipy.stats.mode([1, 2, 2]).mode)"
    )
    command = [sys.executable, "-c", script, FROZEN / f"format2/{model}.zip"]
    assert subprocess.check_output(command, text=True) == "False\n2\n"


def test_a_postponed_module_works_within_the_block_and_after_it(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("used_within", "used_after"):
        (tmp_path / f"{name}.py").write_text("VALUE = 7")
    with postponing("used_within"), postponing("used_after"):
        import used_after
        from used_within import VALUE
    assert "used_after" not in sys.modules
    assert used_after.VALUE == VALUE == 7


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"models": {"gesture": {"repeat": 2}}}, "no setting 'repeat'. Did you mean 'repeats'?"),
        ({"models": {"gesture": {"repeats": 0}}}, "Model gesture: repeats must be a whole number"),
        ({"models": {"gesture": {"alpha": "low"}}}, "wrong type"),
        ({"task": "survival", "models": {"forest": {"nodesize": 0}}}, "Model forest: nodesize"),
        ({"models": {"gesture": {"neighbours": 30}}}, "too few patients"),
        ({"samples": "absent.tsv"}, "absent.tsv does not exist"),
    ],
)
def test_check_gives_one_line_for_a_mistake(sigproof, tmp_path, keys, message):
    (tmp_path / "study.yaml").write_text(
        yaml.safe_dump({"studies": {"a": write_study(tmp_path, keys.get("task", "benefit")) | keys}})
    )
    printed = sigproof("check", "study.yaml", status=1)
    assert message in printed
    assert printed.count("\n") == 1


def test_version():
    printed = subprocess.check_output([sys.executable, "-m", "sigproof", "--version"], text=True)
    assert printed == f"sigproof {__version__}\n"


@pytest.mark.parametrize(
    ("task", "keys", "line"),
    [
        ("response", {"folds": 5, "repeats": 2}, "Folds: 5. Repeats: 2. Permutations"),
        ("survival", {"time_unit": "months"}, f" to {round(Y['time'].max(), 2):g} months."),
    ],
)
def test_check_gives_folds_and_times_as_the_study_does(sigproof, tmp_path, task, keys, line):
    (tmp_path / "a.yaml").write_text(yaml.safe_dump({"studies": {"a": write_study(tmp_path, task) | keys}}))
    assert line in sigproof("check", "a.yaml")


def test_predict_and_calibrate(sigproof, tmp_path):
    signature = fit_on_everyone(*ready(tmp_path, "survival", models=["stack"], covariates=["sex"]))["stack"]
    save_signature(signature, "stack.zip")
    new_x, new_y, _ = simulated_tables(seed=1, patients=40)
    new_x, new_y = (table.rename({"simulated1": "=1+1"}) for table in (new_x, new_y))
    new_x.to_csv("new.csv")
    new_y.assign(sex=new_y["sex"].str.upper()).to_csv("clinical.csv")

    printed = sigproof("predict", "stack.zip", "new.csv", "--samples", "clinical.csv", "--times", 12, 36)
    table = pd.read_csv(io.StringIO(printed), sep="\t")
    assert list(table)[:6] == ["sample", "score", "class", "raw_score", "survival_at_12", "survival_at_36"]
    assert table["sample"][0] == "'=1+1"
    for column, exact in signature.predict(new_x, new_y)[["score", "raw_score"]].items():
        assert table[column].tolist() == pytest.approx(exact.tolist())
    assert (table["survival_at_12"] > table["survival_at_36"]).all()
    assert "--samples" in sigproof("predict", "stack.zip", "new.csv", status=1)

    (2**new_x).to_csv("linear.csv")
    assert "sigproof calibrate" in sigproof(
        "predict", "stack.zip", "linear.csv", "--samples", "clinical.csv", status=1
    )
    clinical = ("--samples", "clinical.csv")
    assert "too large" in sigproof("predict", "stack.zip", "linear.csv", *clinical, "--same-batch", status=1)
    assert "longest follow-up" in sigproof(
        "predict", "stack.zip", "new.csv", *clinical, "--times", 1825, status=1
    )
    printed = sigproof("calibrate", "stack.zip", "linear.csv")
    assert printed.startswith("Wrote stack-calibrated.zip, calibrated on 40 samples.")
    assert "gaps" not in printed
    (2**new_x).iloc[:, 1:].to_csv("fewer.csv")
    assert "They lack 1 of" in sigproof("calibrate", "stack.zip", "fewer.csv", "-o", "fewer.zip")
    scores = load_signature("stack-calibrated.zip").predict(2**new_x, new_y)["score"]
    assert scores.corr(table["score"].set_axis(scores.index)) > 0.95
    assert "never replaced" in sigproof("calibrate", "stack.zip", "linear.csv", status=1)


def test_predict_is_brief_on_a_terminal_and_blames_the_right_argument(sigproof, tmp_path, monkeypatch):
    signature = fit_on_everyone(*ready(tmp_path, "survival", models=["profile"]))["profile"]
    save_signature(signature, "profile.zip")
    assert "--times: Times must lie" in sigproof(
        "predict", "profile.zip", "expression.tsv", "--times", 1e6, status=1
    )
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    table = pd.read_table(io.StringIO(sigproof("predict", "profile.zip", "expression.tsv")))
    assert table["raw_score"].tolist() == [
        float(f"{value:.4g}") for value in signature.predict(X)["raw_score"]
    ]


def test_an_empty_age_column_is_not_described(tmp_path):
    _, cohort = ready(tmp_path, "survival", (X, Y.assign(age=None), {}))
    assert list(cohort.demographics) == ["sex"]
