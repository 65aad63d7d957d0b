import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from sigproof.data.expression import read_expression
from sigproof.data.samples import read_samples
from sigproof.errors import InputError
from sigproof.prepare.pipeline import Preparation


def cohort(*sizes):
    rng = np.random.default_rng(0)
    codes = np.repeat(np.arange(len(sizes)), sizes)
    shape = (len(sizes), 40)
    values = (
        rng.normal(size=(len(codes), 40)) * rng.uniform(0.5, 2, shape)[codes] + rng.normal(8, 1, shape)[codes]
    )
    return pd.DataFrame(values).rename(columns="g{}".format), pd.Series(np.array(list("ABC"))[codes])


@pytest.mark.parametrize("reference", [None, "B"])
@pytest.mark.parametrize("mean_only", [False, True])
def test_equals_inmoose_on_the_whole_matrix(reference, mean_only):
    from inmoose.pycombat import pycombat_norm

    X, batch = cohort(12, 7, 20)
    settings = {"mean_only": mean_only} | ({"reference": reference} if reference else {})
    expected = pycombat_norm(X.T, list(batch), ref_batch=reference, mean_only=mean_only).T
    # Reversed labels show that batches are matched by sample. inmoose stops iterating at a change of 1e-4.
    assert_allclose(Preparation([{"combat": settings}]).fit_transform(X, batch[::-1]), expected, atol=1e-4)


def test_equals_inmoose_on_real_batches(shared):
    from inmoose.pycombat import pycombat_norm

    X = read_expression(shared / "data/cohorts/bortezomib/expression.tsv.gz")
    batch = read_samples(shared / "data/cohorts/bortezomib/samples.tsv").labels("batch")[X.index]
    expected = pycombat_norm(X.T, list(batch)).T
    assert_allclose(Preparation(["combat"]).fit_transform(X, batch), expected, atol=1e-5)


def test_gene_that_is_zero_in_one_batch():
    X, batch = cohort(3, 3)
    X.loc[batch == "B", "g0"] = 0
    preparation = Preparation([{"combat": {"reference": "A", "mean_only": True}}])
    adjusted = preparation.fit_transform(X, batch)
    assert np.isfinite(adjusted).all(axis=None)
    assert_array_equal(adjusted[:3], X[:3])
    assert_array_equal(adjusted["g0"], X["g0"])
    assert "unadjusted, being constant in a batch: 1 ('g0')" in preparation.notes_[0]


@pytest.mark.parametrize("constant", [0, 5, 7.3])
def test_a_constant_gene_leaves_the_others_alone(constant):
    X, batch = cohort(6, 5)
    adjusted = Preparation(["combat"]).fit_transform(X.assign(flat=constant), batch)
    assert_allclose(adjusted.drop(columns="flat"), Preparation(["combat"]).fit_transform(X, batch))
    assert (adjusted["flat"] == constant).all()


def test_one_batch_or_one_gene():
    X, batch = cohort(6)
    assert_array_equal(Preparation(["combat"]).fit(X, batch).transform(X), X)
    X, batch = cohort(6, 5)
    means = Preparation(["combat"]).fit_transform(X[["g0"]], batch).groupby(batch).mean()
    assert_allclose(means, X["g0"].mean())


def test_a_gap_takes_the_mean_of_its_own_batch():
    X, batch = cohort(20, 20)
    X.loc[batch == "B"] += 5
    X.iloc[0, 0] = np.nan
    assert abs(Preparation().fit_transform(X, batch).iloc[0, 0]) < 0.2


def test_refusals():
    X, batch = cohort(6, 5)
    fitted = Preparation().fit(X, batch)
    with pytest.raises(InputError, match=r"not fitted for the batch 'C'.*sigproof calibrate"):
        fitted.transform(X, batch.replace("B", "C"))
    for labels in (None, batch[1:]):
        with pytest.raises(InputError, match=r"batch of the samples '0'.*sigproof calibrate"):
            fitted.transform(X, labels)
    with pytest.raises(InputError, match="combat needs batches"):
        Preparation(["combat"]).fit(X)
    with pytest.raises(InputError, match="'0' have no batch"):
        Preparation().fit(X, batch[1:])
    with pytest.raises(InputError, match="from one training sample: 'B'"):
        Preparation().fit(*cohort(6, 1))


def test_only_fitting_needs_inmoose(monkeypatch):
    X, batch = cohort(6, 5)
    fitted = Preparation().fit(X, batch)
    monkeypatch.setitem(sys.modules, "inmoose.pycombat.pycombat_norm", None)
    assert fitted.transform(X, batch).shape == X.shape
    with pytest.raises(InputError, match=r"Install a C\+\+ compiler"):
        Preparation().fit(X, batch)
