"""The kind of values, and what follows from it: depth, reference genes and plain logs."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from sigproof import InputError, read_expression
from sigproof.prepare.kinds import CENTRED, COUNTS, LINEAR, LOG, SCORES
from sigproof.prepare.pipeline import Preparation

CASES = Path(__file__).parents[1] / "cases"
HOUSEKEEPING = ["g0", "g1", "g2"]


def table(values):
    return pd.DataFrame(values).rename(index="s{}".format, columns="g{}".format)


def sequenced(seed=0, depth_spread=0.6):
    rng = np.random.default_rng(seed)
    logs = np.linspace(1, 12, 400) + rng.normal(0, 0.7, (40, 400))
    return table(2 ** (logs + rng.normal(0, depth_spread, (40, 1))))


def kind(X, rows=None):
    preparation = Preparation()
    preparation.fit_transform(X, rows=rows)
    return preparation.scale_.kind


def test_estimated_counts_are_corrected_for_depth_as_rounded_ones_are():
    X = read_expression(CASES / "estimated-counts/expression.tsv")
    prepared = Preparation().fit_transform(X)
    assert prepared.corrwith(np.log(X.sum(axis=1))).abs().median() == pytest.approx(0.15, abs=0.03)
    assert prepared.corrwith(Preparation().fit_transform(X.round())).median() > 0.999


def test_z_scores_with_a_few_huge_values_are_one_scale():
    X = read_expression(CASES / "zscores-with-outlier/expression.tsv")
    assert X.max(axis=None) > 500
    assert kind(X) == kind(X[X.max(axis=1) > 2.4]) == CENTRED
    Preparation().fit(X[X.max(axis=1) < 25]).check_scale(X)


READS, RNG = sequenced(), np.random.default_rng(1)
PER_MILLION = READS.div(READS.sum(axis=1), axis=0) * 1e6


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        pytest.param(READS, COUNTS, id="salmon"),
        pytest.param(
            (sequenced(depth_spread=0) * 50).where(RNG.random(READS.shape) > 0.02, 0), COUNTS, id="deep"
        ),
        pytest.param(PER_MILLION, LINEAR, id="TPM"),
        pytest.param(PER_MILLION.round(), LINEAR, id="rounded TPM"),
        pytest.param(PER_MILLION.iloc[:, ::3], LINEAR, id="some genes' TPM"),
        pytest.param(READS.round().add_suffix("_s_at", axis=1), LINEAR, id="whole intensities"),
        pytest.param(READS - 20, LINEAR, id="intensities less background"),
        pytest.param(table(RNG.random((40, 300)) < 0.05).astype(int), SCORES, id="mutations"),
        pytest.param(table(RNG.integers(0, 301, (40, 12))), SCORES, id="H-scores"),
        pytest.param(table(RNG.uniform(0, 100, (40, 12))), SCORES, id="percentages"),
        pytest.param(table(RNG.normal(28, 3, (40, 12))), LOG, id="Ct"),
    ],
)
def test_the_kind_follows_from_all_the_evidence(X, expected):
    assert kind(X) == expected
    if expected in (SCORES, LOG):
        assert_frame_equal(Preparation(scaled=False).fit_transform(X), X.loc[:, X.std() > 0].astype(float))


def test_every_fold_agrees_on_the_kind_even_at_a_boundary():
    folds, would_differ = np.arange(40) % 5, False
    for spread in np.linspace(0.15, 0.3, 8):
        X = sequenced(depth_spread=spread)
        would_differ |= len({kind(X[folds != fold]) for fold in range(5)}) > 1
        assert {kind(X, folds != fold) for fold in range(5)} == {kind(X)}
    assert would_differ


def test_real_counts_are_told_from_their_fractions_and_rates(shared):
    for name in ("GSE160638", "GSE91061"):
        X = read_expression(shared / "data/cohorts" / name / "expression.tsv.gz")
        assert kind(X * np.random.default_rng(0).uniform(0.98, 1.02, X.shape)) == COUNTS
        assert kind(X.div(X.sum(axis=1), axis=0) * 1e6) == LINEAR


def panel(seed=0):
    """Three steady genes and 17 that all follow the signal: their logs, the signal, and each sample's loading."""
    rng = np.random.default_rng(seed)
    signal, loading = rng.normal(size=(2, 60, 1))
    logs = np.linspace(8, 12, 20) + signal * (np.arange(20) >= 3) + rng.normal(0, 0.1, (60, 20))
    return table(logs), signal[:, 0], loading


FORMS = {
    "counts": lambda logs: (2**logs).round(),
    "linear": lambda logs: 2**logs,
    "log": lambda logs: logs,
    "Ct": lambda logs: 38 - logs,
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("steps", [None, ["log2", "scale"]])
def test_reference_genes_remove_the_loading_and_keep_the_signal(form, steps):
    logs, signal, loading = panel()
    preparation = Preparation(steps, ["G0", "g1", "g2"])
    prepared = preparation.fit_transform(form(logs + loading))
    assert list(prepared) == list(logs)[3:]
    assert abs(np.corrcoef(prepared.mean(axis=1), signal)[0, 1]) > 0.99
    assert "3 reference genes" in preparation.describe()
    alone = form(logs + 4)[[*HOUSEKEEPING, "g9"]][:1]
    preparation.check_scale(form(logs + 4))
    assert_allclose(preparation.transform(alone, features=["g9"]), prepared[["g9"]][:1], atol=0.02)


def test_a_small_panel_is_not_normalised_by_its_own_genes():
    logs, signal, _ = panel()
    preparation = Preparation()
    prepared = preparation.fit_transform((2**logs).round())
    assert np.corrcoef(prepared["g9"], signal)[0, 1] > 0.98
    assert "reference_genes" in preparation.notes_[0]


def test_mistakes_with_reference_genes_are_named():
    X = 2 ** panel()[0]
    with pytest.raises(InputError, match=r"no feature 'g100'\. Did you mean 'g10'"):
        Preparation(None, ["g100"]).fit(X)
    with pytest.raises(InputError, match="'s0' have no value in any reference gene"):
        Preparation(None, HOUSEKEEPING).fit(X).transform(X[:1].assign(g0=0, g1=np.nan, g2=0))
    with pytest.raises(InputError, match=r"too few genes.*Add 'g0', 'g1'"):
        Preparation(None, HOUSEKEEPING).fit(X).calibrated(X.drop(columns=["g0", "g1"]))


def test_calibration_uses_the_reference_genes_on_the_new_scale():
    (logs, _, loading), (new_logs, _, new_loading) = panel(), panel(1)
    preparation = Preparation(None, HOUSEKEEPING).fit((2 ** (logs + loading)).round())
    platform = new_logs + new_loading + np.linspace(-3, 0, 20)
    expected = preparation.transform(2**new_logs)
    assert preparation.calibrated(platform).transform(platform).corrwith(expected).min() > 0.999


def test_calibration_takes_depth_from_all_the_new_genes_and_never_from_a_few():
    logs, signal, loading = panel()
    preparation = Preparation().fit(logs)
    others = sequenced(depth_spread=0).sample(60, replace=True, random_state=0).set_axis(logs.index)
    counts = ((2**logs).join(others.add_prefix("other ")) * 2**loading).round()
    assert np.corrcoef(preparation.calibrated(counts).transform(counts)["g9"], signal)[0, 1] > 0.97
    with pytest.raises(InputError, match="too few genes to be corrected for depth"):
        preparation.calibrated(counts[logs.columns])


def test_unscaled_values_keep_their_level_and_are_calibrated_to_it():
    unscaled = Preparation(scaled=False)
    logs = unscaled.fit_transform(READS)
    assert_allclose((logs - logs.mean()) / logs.std(), Preparation().fit_transform(READS))
    assert logs["g399"].mean() == pytest.approx(12, abs=0.5)
    arrays = np.log2(sequenced(1, 0)) / 2 + 3
    calibrated = unscaled.calibrated(arrays).transform(arrays)
    assert_allclose([calibrated.mean(), calibrated.std()], [logs.mean(), logs.std()])


@given(st.sampled_from(list(FORMS)), st.lists(st.integers(0, 19), min_size=1, unique=True))
def test_plain_logs_of_a_few_genes_read_no_others(form, numbers):
    X, genes = FORMS[form](panel()[0]), [f"g{number}" for number in sorted(numbers)]
    preparation = Preparation(["log2"], features=genes).fit(X)
    expected = np.log2(X[genes] + 1) if form in ("counts", "linear") else X[genes]
    assert_frame_equal(preparation.transform(X[genes]), expected)


def test_calibrating_by_a_shift_keeps_the_ratios_between_genes():
    logs, _, loading = panel()
    preparation = Preparation(["log2"], features=["g1", "g9"]).fit((2**logs).round())
    new = (2 ** (logs + loading + np.linspace(2, 4, 20))).round()[["g1", "g9"]]
    calibrated = preparation.calibrated(new, shift_only=True).transform(new)
    assert_allclose(calibrated["g9"] - calibrated["g1"], logs["g9"] - logs["g1"], atol=0.02)
