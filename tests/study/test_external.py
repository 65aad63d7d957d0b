import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from sigproof import InputError
from support.studies import files_of, metric, ready, result_of, simulated_tables

X, Y, SETS = simulated_tables()


def with_external(folder, tables, **source):
    external = files_of(folder / "external", tables, **source)
    return result_of(folder, "survival", external=external, time_unit="months")


def test_an_external_cohort_in_other_units_scale_and_with_duplicates(tmp_path):
    new_x, new_y, _ = simulated_tables(seed=1, patients=300)
    plain = with_external(tmp_path, (new_x, new_y, SETS))
    assert plain.verdict.headline == "Expression predicts survival in the external cohort."
    assert not any("calibrated" in note for note in plain.evaluation.external["external"].notes)

    new_x.iloc[0] = X.iloc[0]
    other = with_external(
        tmp_path, (2**new_x, new_y.assign(time=new_y["time"] / 12), SETS), time_unit="years"
    )
    assert any("calibrated" in note for note in other.evaluation.external["external"].notes)
    for name in ("c_index", "brier"):
        expected = metric(plain, name, "external")["estimate"]
        assert metric(other, name, "external")["estimate"] == pytest.approx(expected, abs=0.02)
    assert metric(other, "c_index", "external")["n"] == 299


@pytest.mark.parametrize(
    "expression",
    [X.add_prefix("copy of ", axis=0), X + np.random.default_rng(0).normal(0, 0.6, X.shape)],
    ids=["renamed", "measured again"],
)
def test_the_training_cohort_is_no_external_cohort(tmp_path, expression):
    with pytest.raises(InputError, match="duplicates a training sample"):
        with_external(tmp_path, (expression, Y.set_axis(expression.index), SETS))


@pytest.mark.parametrize("same_patients", [0, 12, 40])
def test_shared_ids_and_responses_alone_do_not_make_a_training_patient(tmp_path, same_patients):
    def numbered(seed):
        expression, samples, sets = simulated_tables(seed)
        order = samples.groupby("response").head(20).sort_values("response").index
        names = [f"S{number}" for number in range(40)]
        return (
            expression.loc[order].set_axis(names),
            samples.loc[order].set_axis(names).rename_axis("sample"),
            sets,
        )

    expression, samples, sets = numbered(1)
    expression.iloc[:same_patients] = numbered(0)[0].iloc[:same_patients]
    remeasured = expression + np.random.default_rng(0).normal(0, 0.6, expression.shape)
    external = files_of(tmp_path / "external", (remeasured, samples, sets))
    if same_patients:
        with pytest.raises(InputError, match="duplicates a training sample"):
            ready(tmp_path, "response", numbered(0), external=external)
    else:
        assert (
            len(ready(tmp_path, "response", numbered(0), external=external)[1].external["external"].samples)
            == 40
        )


def test_external_ids_of_another_kind_are_refused_before_training(tmp_path):
    expression, samples, sets = simulated_tables(seed=1)
    external = files_of(tmp_path / "external", (expression.add_prefix("other_"), samples, sets))
    with pytest.raises(InputError, match="same kind of id"):
        ready(tmp_path, "response", external=external)


def test_external_batches_are_new_even_under_the_training_names(tmp_path):
    def batched(seed):
        expression, samples, sets = simulated_tables(seed)
        offsets = np.random.default_rng(seed).normal(0, 2, expression.shape[1])
        return expression + np.outer(samples["site"] == "north", offsets), samples, sets

    keys = {"columns": {"batch": "site"}, "covariates": ["site"], "folds": 2, "repeats": 1}
    external = files_of(tmp_path / "external", batched(1))
    result = result_of(tmp_path, "response", batched(0), external=external, **keys)
    scored = result.tables["external_predictions"].query("model == 'dlda'")
    assert roc_auc_score(batched(1)[1]["subgroup"][scored["sample"]], scored["score"]) > 0.98
    assert sum("dlda-external-" in note for note in result.evaluation.external["external"].notes) == 2
