"""Nothing in a results folder is lost, and nothing stale passes for current."""

import pytest

from sigproof import load_signature
from sigproof.data.tables import read_table
from sigproof.study.files import write_splits
from sigproof.study.folder import ResultsFolder
from support.studies import files_of, ready, result_of, simulated_tables

KEYS = {"folds": 2, "repeats": 1}


def test_a_rerun_keeps_earlier_signatures_and_the_users_files(tmp_path):
    folder, (expression, *others) = tmp_path / "results", simulated_tables(seed=2)
    external = files_of(tmp_path / "other", (2**expression, *others))
    result_of(tmp_path, "response", models=["dlda", "weighted_voting"], external=external, **KEYS).save(
        folder
    )
    first = {path.name: path.read_bytes() for path in folder.glob("signatures/*")}
    own = [
        folder / name for name in ("tables/mine.tsv", "figures/mine.png", "signatures/dlda-calibrated.zip")
    ]
    for path in (*own, folder / "figures/roc.pdf"):
        path.write_text("the user's")

    result_of(tmp_path, "response", simulated_tables(seed=1), **KEYS).save(folder)
    assert sorted(path.name for path in folder.glob("signatures/*")) == ["dlda-calibrated.zip", "dlda.zip"]
    assert not (folder / "tables/external_predictions.tsv").exists()
    assert all(path.read_text() == "the user's" for path in own)
    kept = {path.read_bytes() for path in (folder / "earlier").rglob("*.*")}
    assert len(first) == 4
    assert {*first.values(), b"the user's"} <= kept
    assert all(load_signature(path) for path in folder.glob("earlier/signatures/*"))


def test_a_stage_that_starts_again_withdraws_all_that_follows_it(tmp_path):
    folder = ResultsFolder(tmp_path)
    folder.write("predictions", {"predictions.tsv": b"1"})
    folder.write("metrics", {"metrics.tsv": b"2", "tables/checks.tsv": b"3"})
    (tmp_path / "report.html").write_text("from a release that kept no record")
    folder.withdraw_from("metrics")
    assert [path.name for path in tmp_path.glob("*.*")] + list(tmp_path.glob("tables/*")) == [
        "predictions.tsv"
    ]
    assert len(list(tmp_path.glob("earlier/**/*.*"))) == 3


@pytest.mark.parametrize("first", ["NA", "=1+1", "#3", "007", "-a"])
def test_the_folds_can_be_read_back_whatever_the_ids(tmp_path, first):
    expression, samples, sets = simulated_tables()
    tables = (*(table.rename({"simulated1": first}) for table in (expression, samples)), sets)
    write_splits(ResultsFolder(tmp_path), cohort := ready(tmp_path, "survival", tables)[1])
    again = ready(tmp_path, "survival", tables, splits=str(tmp_path / "splits.tsv"))[1]
    assert len(read_table(tmp_path / "splits.tsv")) == 150
    assert again.splits.to_numpy().tolist() == cohort.splits.to_numpy().tolist()
