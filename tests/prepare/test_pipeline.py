import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.expression import read_expression
from sigproof.errors import InputError
from sigproof.prepare import block
from sigproof.prepare.names import check_steps
from sigproof.prepare.pipeline import Preparation
from sigproof.signature.format import stored_class

NEAR_TIES = [0.0, -0.0, 5e-324, *(sign * (1 + step * 2.0**-52) for sign in (1, -1) for step in range(4)), 7.5]


def simulated(scale, samples=30, seed=0):
    rng = np.random.default_rng(seed)
    logs = np.linspace(3, 13, 120) + rng.normal(size=(samples, 120))
    values = {
        "log": logs,
        "linear": 2**logs,
        "counts": rng.poisson(2**logs * rng.uniform(0.3, 3, (samples, 1))),
        "ratios": rng.normal(size=logs.shape) / 4,
    }[scale]
    return pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)


def frozen(preparation, folder):
    write_archive(preparation, folder / "preparation.zip")
    return read_archive(folder / "preparation.zip", stored_class)


@given(
    st.none()
    | st.lists(st.sampled_from(["log2", "quantile", "rank", "combat", "filter", "scale"]), unique=True),
    st.booleans(),
    st.integers(0, 29),
)
def test_a_patient_is_prepared_alike_alone_frozen_and_in_any_gene_order(tmp_path_factory, steps, deseq2, row):
    X = simulated("counts").assign(flat=0, empty=np.nan)
    X = X.mask(np.random.default_rng(row).random(X.shape) < 0.01)
    batch = pd.Series(np.arange(30) % 2, X.index)
    before = X.copy()
    preparation = Preparation(["deseq2", *steps] if deseq2 and steps else steps)
    group = preparation.fit_transform(X, batch)
    assert np.isfinite(group).all(axis=None)
    assert "empty" not in group
    loaded = frozen(preparation, tmp_path_factory.mktemp("frozen"))
    alone = X.iloc[[row], ::-1].assign(extra=1)
    assert_frame_equal(loaded.transform(alone, batch), group.iloc[[row]], check_exact=True)
    assert_array_equal(loaded.transform(alone, batch, ["g90", "g70"]), group.iloc[[row]][["g90", "g70"]])
    assert loaded.describe() == preparation.describe()
    assert_frame_equal(X, before)


@pytest.mark.parametrize(
    ("scale", "start"),
    [
        ("counts", "(raw counts) were prepared by DESeq2 size factors; then log2(x + 1); then removal"),
        ("linear", "(linear values) were prepared by log2(x + 1); then removal"),
        ("log", "(log values) were prepared by removal"),
        ("ratios", "(log ratios or centred values) were prepared by removal"),
    ],
)
def test_default_suits_the_data(scale, start):
    preparation = Preparation()
    prepared = preparation.fit_transform(simulated(scale))
    assert start in preparation.describe()
    assert_allclose(prepared.mean(), 0, atol=1e-12)
    assert_allclose(prepared.std(), 1)


def test_logs_with_a_small_offset_are_logs_and_no_other_offset_passes_for_them():
    tpm = simulated("linear") / 2**7
    tpm.iloc[:, :10] = 0
    preparation = Preparation().fit(np.log2(tpm + 0.001))
    assert "(log values)" in preparation.describe()
    preparation.check_scale(np.log2(tpm + 0.001), (), False)
    with pytest.raises(InputError, match="lie far from"):
        preparation.check_scale(np.log2(tpm[:1] + 1), (), False)


def test_log2_is_never_applied_twice():
    X = simulated("linear")
    once = Preparation(["mas5", {"log2": {"offset": 0}}]).fit_transform(X)
    assert_allclose(once, np.log2(X))
    again = Preparation(["log2"])
    assert_frame_equal(again.fit_transform(once), once)
    assert "log2 was skipped" in again.notes_[0]


def test_a_cohort_of_logged_and_unlogged_samples_is_refused():
    X = simulated("linear")
    X.iloc[25:] = np.log2(X.iloc[25:])
    with pytest.raises(InputError, match="different scales: 's25'"):
        Preparation().fit(X)


def test_no_steps_only_fills_gaps_from_training():
    X = pd.DataFrame({"a": [1, 3, np.nan], "b": [100.0, 200, 900]})
    preparation = Preparation([]).fit(X)
    assert preparation.transform(X[2:]).to_numpy().tolist() == [[2, 900]]
    assert preparation.notes_ == ["Missing values filled with training means: 1."]


def test_deseq2_equals_pydeseq2_for_held_out_samples():
    from pydeseq2.preprocessing import deseq2_norm_fit, deseq2_norm_transform

    train, new = simulated("counts"), simulated("counts", 5, seed=1) + 1
    for genes in (119, 120):  # the median of an odd and of an even number
        expected, _ = deseq2_norm_transform(new.values[:, :genes], *deseq2_norm_fit(train.values[:, :genes]))
        assert_allclose(Preparation(["deseq2"]).fit(train.iloc[:, :genes]).transform(new), expected)


def test_deseq2_with_zeros():
    X = simulated("counts")
    X = X.mask(np.arange(30)[:, None] == np.arange(120) % 30, 0)
    preparation = Preparation(["deseq2"]).fit(X)
    assert "counts above zero" in preparation.notes_[0]
    assert_allclose(preparation.transform(X * 3), preparation.transform(X))
    assert np.isfinite(preparation.transform(X * (np.arange(120) > 100))).all(axis=None)
    with pytest.raises(InputError, match="'s0' has no reads"):
        preparation.transform(X * 0)
    with pytest.raises(InputError, match="deseq2 needs raw counts"):
        Preparation(["deseq2"]).fit(simulated("log"))


def test_rank_and_quantile():
    X = simulated("log").round(1)
    assert_allclose(Preparation(["rank"]).fit_transform(X), X.rank(axis=1, pct=True))
    X = pd.DataFrame([[5, 2, 3, 4], [4, 1, 4, 2], [3, 4, 6, 8]])
    expected = np.array([[17, 6, 9, 14], [15.5, 6, 15.5, 9], [6, 9, 14, 17]]) / 3
    assert_allclose(Preparation(["quantile"]).fit_transform(X), expected)


@given(arrays(float, array_shapes(min_dims=2, max_dims=2, max_side=40), elements=st.sampled_from(NEAR_TIES)))
def test_ranks_tell_apart_values_that_differ_in_the_last_bit(values):
    X = pd.DataFrame(values)
    assert_allclose(Preparation(["rank"]).fit_transform(X), X.rank(axis=1, pct=True))


@pytest.mark.parametrize("steps", [None, ["quantile", {"filter": {"top": 100}}]])
@pytest.mark.parametrize(("order", "dtype"), [("C", "float32"), ("F", "float64"), ("F", "Int64")])
def test_rows_layout_type_and_part_size_change_nothing(monkeypatch, steps, order, dtype):
    X = simulated("counts").assign(g7=0).astype(float)
    X.iloc[3, 5] = np.nan
    batch, rows = pd.Series(np.arange(30) % 2, X.index), np.arange(30) % 5 > 0
    plain = Preparation(steps)
    expected = plain.fit_transform(X[rows], batch), plain.transform(X[~rows], batch)
    monkeypatch.setattr(block, "_CACHE_CELLS", 500)
    other = pd.DataFrame(np.array(X, order=order), X.index, X.columns).astype(dtype)
    preparation = Preparation(steps)
    assert_frame_equal(preparation.fit_transform(other, batch, rows), expected[0], atol=1e-12)
    assert_frame_equal(preparation.transform(other, batch, rows=~rows), expected[1], atol=1e-12)
    assert_allclose(preparation.output_sd_, expected[0].std())


def test_fitting_takes_little_more_memory_than_the_result():
    X = pd.DataFrame(np.random.default_rng(0).poisson(np.geomspace(1e-3, 500, 1000), (2000, 1000)))
    Preparation().fit(X[:20])
    tracemalloc.start()
    Preparation().fit_transform(X, rows=np.ones(len(X), bool))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.3 * X.to_numpy().nbytes


def test_filter():
    X = pd.DataFrame(
        {"flat": 7.3, "rare": [9] + [0] * 99, "low": [0, 1] * 50, "a": [0, 1.995] * 50, "b": [0, 5] * 50}
    )

    def kept(**settings):
        return list(Preparation([{"filter": settings}]).fit_transform(X))

    assert kept() == ["low", "a", "b"]
    assert kept(min_variance=1) == ["a", "b"]  # a's variance passes 1 only with the n - 1 divisor
    assert kept(top=1) == ["b"]
    X = X.assign(c=X["b"], A=X["b"])
    assert kept(top=2) == ["b", "A"]  # ties fall by name
    with pytest.raises(InputError, match="leaves no feature"):
        kept(min_variance=50)


@pytest.mark.parametrize("step", ["deseq2", "quantile", "rank", "scale"])
def test_absent_features_are_refused_only_where_needed(step):
    X = simulated("counts")
    preparation = Preparation([step]).fit(X)
    with pytest.raises(InputError, match=r"lack 1 of .*'g100'.*sigproof calibrate"):
        preparation.transform(X.drop(columns="g100"), features=["g100" if step == "scale" else "g1"])
    if step == "scale":
        assert_frame_equal(
            preparation.transform(X[["g1"]], features=["g1"]), preparation.transform(X)[["g1"]]
        )


@pytest.mark.parametrize("trained", ["counts", "linear", "log", "ratios"])
@pytest.mark.parametrize("columns", [slice(None), slice(None, None, 8)], ids=["all genes", "15 genes"])
def test_check_scale(trained, columns):
    preparation = Preparation().fit(simulated(trained))
    preparation.check_scale(simulated(trained, 100, seed=1).iloc[:, columns])
    for other in sorted({"counts", "linear", "log", "ratios"} - {trained}):
        X = simulated(trained, 3, seed=1).astype(float)
        X.loc["s1"] = simulated(other).loc["s1"]
        with pytest.raises(InputError, match=r"^The values of 's1' (are|lie) [^']*$"):
            preparation.check_scale(X.iloc[:, columns])


def test_check_scale_refuses_samples_that_miss_most_of_the_signature():
    X = simulated("log")
    preparation = Preparation().fit(X)
    X.loc["s3", ["g1", "g2"]] = np.nan
    preparation.check_scale(X)
    with pytest.raises(InputError, match="'s3' are mostly missing"):
        preparation.check_scale(X, features=["g1", "g2", "g3"])


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("GSE10846", "log values"),
        ("GSE160638", "raw counts"),
        ("GSE91061", "raw counts"),
        ("GSE8842", "log ratios"),
    ],
)
def test_real_held_out_patients_pass_and_other_scales_do_not(shared, name, scale):
    X = read_expression(shared / "data/cohorts" / name / "expression.tsv.gz")
    preparation, new = Preparation().fit(X[::2]), X[1::2]
    assert scale in preparation.describe()
    for genes in (None, 20, 3):
        preparation.check_scale(new.iloc[:, :genes])
    with pytest.raises(InputError, match=new.index[0]):
        preparation.check_scale(np.log2(new[:1] + 1) if scale == "raw counts" else 2 ** new[:1])


@pytest.mark.parametrize("steps", [None, [], ["quantile"], ["combat", "scale"]])
def test_calibration_recovers_patients_measured_on_another_platform(tmp_path, steps):
    train, truth = simulated("log", 200), simulated("log", 200, seed=1)
    batch = pd.Series(np.arange(200) % 2, train.index)
    preparation = Preparation(steps).fit(train, batch)
    expected = preparation.transform(truth, batch)
    platform = (2 ** (truth * 0.9 + 4 + np.linspace(0, 1, 120))).drop(columns="g5").assign(other=1.0)
    calibrated = frozen(preparation.calibrated(platform, "site 2"), tmp_path)
    mapped = calibrated.transform(platform)
    calibrated.check_scale(platform)
    assert list(calibrated.absent_features_) == ["g5"]
    assert_allclose(mapped["g5"], preparation.transform(train, batch)["g5"].mean(), atol=1e-12)
    assert (mapped - expected).drop(columns="g5").abs().mean(axis=None) < 0.2
    assert_frame_equal(calibrated.transform(platform[3:4], features=["g9", "g5"]), mapped[3:4][["g9", "g5"]])
    assert_frame_equal(preparation.transform(truth, batch), expected)
    assert "calibrated on 200 samples" in calibrated.describe()
    with pytest.raises(InputError, match="calibrated for the batch 'site 2', not 'site 3'"):
        calibrated.transform(platform, pd.Series("site 3", platform.index))
    with pytest.raises(InputError, match="like logs"):
        calibrated.check_scale(truth)


def test_calibrating_logs_to_a_linear_signature():
    X = simulated("linear")
    assert_allclose(Preparation([]).fit(X).calibrated(np.log2(X)).transform(np.log2(X)), X)


def test_calibration_refusals():
    X = simulated("log")
    with pytest.raises(InputError, match="at least 10 samples"):
        Preparation().fit(X).calibrated(X[:9])
    with pytest.raises(InputError, match="share no feature"):
        Preparation().fit(X).calibrated(X.add_prefix("x"))


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        (["quantil"], "Did you mean 'quantile'"),
        ("log2", "must be a list"),
        ([{"filter": {"min_var": 1}}], "Did you mean 'min_variance'"),
        ([{"filter": {"top": 0.5}}], "whole number"),
        ([{"filter": 5}], "as a name, or like"),
        (["log2", "log2"], "listed twice"),
        (["log2", "deseq2"], "needs raw counts"),
    ],
)
def test_bad_steps(steps, message):
    with pytest.raises(InputError, match=message):
        check_steps(steps)


def test_imports_stay_light():
    code = (
        "import sys, sigproof.prepare.names; assert 'pandas' not in sys.modules;"
        "import sigproof.prepare.pipeline; assert not {'inmoose', 'pydeseq2', 'sklearn'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
