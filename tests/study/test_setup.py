"""Bad input stops before any training, with a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from sigproof import InputError, read_expression
from sigproof.config import load_config, read_yaml
from sigproof.stats.duplicates import duplicate_pairs
from sigproof.study.splits import folds_of
from support.studies import from_keys, ready, simulated_tables, write_study

X, Y, SETS = simulated_tables()


@pytest.mark.parametrize(
    ("tables", "keys", "message"),
    [
        ((X, Y.assign(arm="treated"), SETS), {}, "in one arm"),
        ((X, Y.assign(event=0), SETS), {}, "no patient has an event"),
        ((X, Y.assign(event=Y["event"] + 1), SETS), {}, r"line \d+.*event_value"),
        ((X.add_prefix("x", axis=0), Y, SETS), {}, "samples.tsv.*expression.tsv|expression.tsv.*samples"),
        ((X.rename({"simulated7": "simulted7"}), Y, SETS), {}, "do not match.*'simulated7'.*'simulted7'"),
        ((X, Y, {"set": ["TP53", "MYC"]}), {}, "No gene set of .*sets.gmt is usable"),
        ((X[:20], Y[:20], SETS), {}, "too few patients for 3 folds"),
        ((X, Y.rename(columns={"time": "months"}), SETS), {}, "no column 'time'.*columns: {time"),
        (
            (X, Y.replace({"event": {0: "alive", 1: "dead"}}), SETS),
            {"event_value": "alive"},
            "would count as an event",
        ),
        ((X, Y, SETS), {"treatment": "treatd"}, "Did you mean 'treated'"),
        ((X, Y, SETS), {"covariates": ["time"]}, "outcome or arm"),
        ((X, Y.assign(batch=["a"] + ["b"] * 149), SETS), {}, "batches 'a' have too few samples"),
        ((X, Y.assign(stratum=[None] + ["b"] * 149), SETS), {}, "'simulated1' have no stratum"),
    ],
)
def test_bad_data(tmp_path, tables, keys, message):
    with pytest.raises(InputError, match=message):
        ready(tmp_path, "benefit", tables, **keys)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"permutation": 9}, "no key 'permutation'. Did you mean 'permutations'"),
        ({"external": {"geo": "GSE1", "sample": "x"}}, "Did you mean 'samples'"),
        ({"columns": {"evnt": "x"}}, "Did you mean 'event'"),
        ({"task": "survivl"}, "Did you mean 'survival'"),
        ({"task": "benefit"}, "needs `treatment`"),
        ({"models": ["forrest"]}, "Did you mean 'forest'"),
        ({"models": ["stack"]}, "needs `covariates`"),
        ({"normalize": ["log"]}, "Did you mean 'log2'"),
        ({"gene_sets": "nosuch.gmt"}, "does not use `gene_sets`"),
        ({"external": {"geo": "GSE1", "treatment": "new"}}, "does not use `treatment`"),
        ({"task": "response", "horizon": 12}, "does not use `horizon`"),
        ({"cohorts": {"a": {"geo": "GSE1"}, "b": {"geo": "GSE2"}}}, "replaces expression"),
        ({"folds": 1}, "folds: .*2"),
        ({"prepare_on": "everyone"}, "no key 'prepare_on'"),
    ],
)
def test_bad_settings(keys, message):
    with pytest.raises(InputError, match=message):
        load_config({"studies": {"a": {"task": "survival", "expression": "e", "samples": "s"} | keys}})


def test_a_repeated_key_is_refused_and_a_merged_one_is_not(tmp_path):
    (path := tmp_path / "study.yaml").write_text("a: &a {seed: 1}\nb: {<<: *a, seed: 2}\n")
    assert read_yaml(path)["b"] == {"seed": 2}
    path.write_text("studies:\n  a:\n    seed: 1\n    task: survival\n    seed: 2\n")
    with pytest.raises(InputError, match="line 5 repeats the key 'seed'"):
        read_yaml(path)


def test_whoever_is_left_out_or_imputed_is_counted(tmp_path):
    samples = Y.astype({"age": float, "time": float})
    samples.loc["simulated1", "time"] = samples.loc["simulated2", "age"] = np.nan
    _, cohort = ready(tmp_path, "survival", (X.drop("simulated3"), samples, SETS), covariates=["age"])
    notes = " ".join(cohort.notes)
    assert len(cohort.samples) == 148
    assert "no time: 1 ('simulated1')" in notes
    assert "age imputed: 1 ('simulated2')" in notes
    assert "no expression values: 1 ('simulated3')" in notes


def test_events_coded_1_and_2_follow_event_value(tmp_path):
    _, cohort = ready(tmp_path, "survival", (X, Y.assign(event=Y["event"] + 1), SETS), event_value=2)
    assert cohort.samples["event"].tolist() == Y["event"].tolist()


def test_gene_sets_match_across_letter_case_and_ensembl_versions(tmp_path):
    features = ["ENSG00000141510.17", "ENSG00000136997.2", "Tp53 /// WRAP53", "myc", *X.columns[4:]]
    sets = {
        "ids": ["ENSG00000141510", "ENSG00000136997"],
        "symbols": ["TP53", "MYC"],
        "one": ["MYC", "absent"],
    }
    _, cohort = ready(tmp_path, "benefit", (X.set_axis(features, axis=1), Y, sets))
    assert cohort.gene_sets == {"ids": features[:2], "symbols": features[2:4]}


@pytest.mark.parametrize("task", ["benefit", "survival", "response"])
def test_everyone_is_held_out_once_and_related_samples_together(tmp_path, task):
    twin = X.copy()
    twin.loc["simulated150"] = X.loc["simulated1"] + np.random.default_rng(0).normal(0, 0.02, X.shape[1])
    patients = np.array([f"p{number // 2}" if number < 60 else None for number in range(150)])
    samples = Y.iloc[[number // 2 * 2 if number < 60 else number for number in range(150)]].set_axis(Y.index)
    _, cohort = ready(tmp_path, task, (twin, samples.assign(patient=patients), SETS), repeats=3)
    assert cohort.duplicates == [("simulated1", "simulated150")]
    for _, repeat in cohort.by_sample(cohort.splits).groupby("repeat"):
        fold = repeat.set_index("sample")["outer"][Y.index]
        assert len(repeat) == len(Y)
        assert fold.groupby(patients).nunique().max() == 1
        assert fold["simulated1"] == fold["simulated150"]


def test_a_patient_has_one_outcome(tmp_path):
    with pytest.raises(InputError, match="'simulated1', 'simulated2' are of one patient but differ in time"):
        ready(tmp_path, "survival", (X, Y.assign(patient=np.arange(150) // 2), SETS))


def test_patients_without_mutations_are_not_duplicates():
    assert duplicate_pairs((X.quantile(0.99) < X).astype(float)) == []


def splits_of(**changes):
    folds = [f"F{number % 4}" for number in range(len(Y))]
    table = pd.DataFrame({"outer": folds, "stage": "validation", "repeat": 1, "sample": Y.index, "fold": "D"})
    return pd.concat([table, table[:1].assign(**changes)]) if changes else table


def test_fixed_splits_are_followed(tmp_path):
    splits_of().rename(columns=str.upper).to_csv(tmp_path / "splits.csv", sep=";", index=False)
    _, cohort = ready(tmp_path, "survival", splits=str(tmp_path / "splits.csv"))
    held_out = {
        fold.name: np.flatnonzero(fold.held_out).tolist() for fold in folds_of(cohort.splits, Y.index)
    }
    assert held_out == {f"F{fold}": list(range(fold, 150, 4)) for fold in range(4)}


@pytest.mark.parametrize(
    ("splits", "samples", "message"),
    [
        (splits_of(outer="F1"), Y, "line 152.*held out twice"),
        (splits_of(stage="run1", fold="A"), Y, "would leak"),
        (
            splits_of(outer="f1", stage="run1", fold="A"),
            Y,
            "line 152.*no `validation` row has this outer fold",
        ),
        (splits_of().assign(outer=Y.index), Y, "larger folds"),
        (splits_of(stage="test"), Y, "stage must be"),
        (splits_of().drop(columns="repeat"), Y, "lacks the columns 'repeat'"),
        (splits_of(), Y.assign(patient=np.arange(150) // 2), "same patients"),
    ],
)
def test_splits_that_would_leak_or_are_malformed(tmp_path, splits, samples, message):
    splits.to_csv(tmp_path / "splits.tsv", sep="\t", index=False)
    with pytest.raises(InputError, match=message):
        from_keys(write_study(tmp_path, "survival", (X, samples, SETS), splits=str(tmp_path / "splits.tsv")))


def test_equal_profiles_are_found_on_a_small_panel():
    panel = X.iloc[:, :8]
    assert duplicate_pairs(panel) == []
    assert duplicate_pairs(panel[:1].add_prefix("new ", axis=0), panel) == [("new simulated1", "simulated1")]


def test_the_four_arrays_deposited_twice_are_found(shared):
    first, second = (
        read_expression(shared / f"data/cohorts/{name}/expression.tsv.gz")
        for name in ("GSE23501", "GSE10846")
    )
    known = pd.read_csv(shared / "data/cohorts/GSE23501/samples.tsv", sep="\t").dropna()
    assert duplicate_pairs(first, second) == list(known.itertuples(index=False, name=None))


def test_rules_for_a_series_apply_to_the_study_that_names_it():
    rules = {"GSE1": {"platform": "GPL96", "supplement": "counts"}}
    config = load_config({"datasets": rules, "studies": {"own": {"task": "survival", "geo": "GSE1"}}})
    assert (config.datasets["GSE1"].supplement, config.datasets["GSE1"].geo) == ("counts", ["GSE1"])
    assert config.studies["own"].platform == "GPL96"
