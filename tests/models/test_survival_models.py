"""What every survival model with one risk score owes a study."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.registry import MODELS
from sigproof.signature.format import stored_class
from sigproof.stats.brier import crps
from sigproof.stats.curves import kaplan_meier
from sigproof.stats.guanrank import guan_rank
from support.survival import lymphoma, simulated

NAMES = [
    name for name, model in MODELS.items() if model.task == "survival" and name != "forest"
]  # tested apart
every_model = pytest.mark.parametrize("name", NAMES)


def build(name, **settings):
    model = MODELS[name].load()(**settings)
    study = {"random_state": 0, "covariates": ["age", "stage"]}
    return model.set_params(**{key: study[key] for key in study.keys() & model.get_params()})


def with_covariates(name, X):
    """Adds stand-in clinical columns, made from the first two features, where the model takes them."""
    if not MODELS[name].needs_covariates:
        return X
    stage = pd.qcut(X.iloc[:, 1], 3, labels=["I", "II", "III"])
    return X.assign(age=X.iloc[:, 0].mask(X.index % 10 == 1), stage=stage.mask(X.index % 10 == 2))


def cohort(name, **settings):
    X, y = simulated(**settings)
    return with_covariates(name, X), y


@every_model
def test_finds_a_planted_signal_and_gives_better_curves_than_none(name):
    X, y = cohort(name, n=400, p=12)
    model, new, times = build(name).fit(X[:200], y[:200]), y[200:], np.linspace(0, 1, 20)
    assert not model.no_signature_
    assert model.score(X[200:], new) > 0.62
    curves = model.predict_survival(X[200:], times)
    assert ((curves >= 0) & (curves <= 1)).all()
    assert (np.diff(curves) <= 0).all()
    pooled = np.tile(kaplan_meier(new.time, new.event).at(times), (200, 1))
    assert crps(new.time, new.event, curves, times) < 0.9 * crps(new.time, new.event, pooled, times)
    if name != "clinical":
        assert model.details()["importance"].feature[0] in {"g0", "g1", "g2"}


@every_model
def test_a_patient_scores_the_same_alone_in_any_group_and_by_any_column_order(name):
    X, y = cohort(name)
    model = build(name).fit(X, y)
    scores = model.predict(X)
    assert_allclose([model.predict(X[row : row + 1])[0] for row in range(15)], scores[:15], atol=1e-9, rtol=0)
    needed = list(getattr(model, "used_features_", X))
    assert_allclose(model.predict(X[needed].iloc[::-2, ::-1]), scores[::-2], atol=1e-9, rtol=0)
    with pytest.raises(InputError, match=needed[0]):
        model.predict(X.drop(columns=needed[0]))


@every_model
def test_works_with_scikit_learn_and_scikit_survivals_outcome(name):
    X, y = cohort(name)
    structured = np.rec.fromarrays([y.event == 1, y.time], names=["status", "days"])
    with pytest.raises(NotFittedError):
        build(name).predict(X)
    pipeline = clone(make_pipeline(FunctionTransformer(), build(name))).fit(X, structured)
    assert_array_equal(pipeline.predict(X), build(name).fit(X, y).predict(X))


@pytest.mark.parametrize("name", NAMES[:4])
def test_takes_plain_arrays_and_leaves_them_unchanged(name):
    X, y = simulated()
    values = np.array(X, order="F")
    values.flags.writeable = False
    assert_allclose(build(name).fit(values, y).predict(values), build(name).fit(X, y).predict(X), atol=1e-9)


@every_model
@pytest.mark.parametrize("events", [0, 1])
def test_survives_the_archive(name, events, tmp_path):
    X, y = cohort(name)
    model = build(name).fit(X, y.assign(event=y.event * events))
    write_archive(model, tmp_path / "model.zip")
    restored = read_archive(tmp_path / "model.zip", stored_class)
    assert_array_equal(restored.predict(X), model.predict(X))
    assert_array_equal(restored.predict_survival(X, [0.5]), model.predict_survival(X, [0.5]))
    assert restored.details().keys() == model.details().keys()


@every_model
@pytest.mark.parametrize("lacking", ["events", "variation"])
def test_nothing_to_learn_gives_one_score_and_a_reason(name, lacking):
    X, y = cohort(name)
    training = (X, y.assign(event=0)) if lacking == "events" else (X.iloc[[0] * len(X)].set_axis(X.index), y)
    model = build(name).fit(*training)
    assert model.no_signature_
    assert np.ptp(model.predict(X)) == 0
    assert np.isfinite(model.predict_survival(X, [0.5])).all()
    assert not model.fit(X, y).no_signature_


@every_model
@pytest.mark.parametrize("n", [2, 3, 7])
def test_a_tiny_cohort_gives_finite_scores(name, n):
    X, y = cohort(name)
    assert np.isfinite(build(name).fit(X[:n], y[:n]).predict_survival(X, [0.5])).all()


@pytest.mark.slow
@every_model
def test_shuffled_outcomes_give_a_c_index_of_one_half(name, shared):
    y, X = lymphoma(shared, 1)
    X, rng = with_covariates(name, X), np.random.default_rng(0)
    model = build(name, alpha=1, max_features=3) if name == "mixture" else build(name)  # so that probes pass
    means = [
        cross_val_score(model, X, y.sample(frac=1, random_state=rng).set_axis(X.index), cv=KFold(3)).mean()
        for _ in range(40)
    ]
    assert np.std(means) > 0
    assert abs(np.mean(means) - 0.5) < 3 * np.std(means) / np.sqrt(len(means))


def test_the_clinical_model_is_least_squares_and_half_of_the_stack():
    X, y = cohort("stack")
    coded = CovariateEncoder().fit(X[["age", "stage"]]).transform(X)
    clinical = LinearRegression().fit(coded, guan_rank(y.time, y.event)).predict(coded)
    assert_allclose(build("clinical").fit(X, y).predict(X), clinical)
    expression = build("guanrank_gp").fit(X.drop(columns=["age", "stage"]), y).predict(X)
    assert_allclose(build("stack").fit(X, y).predict(X), (clinical + expression) / 2)


@pytest.mark.parametrize("covariates", [(), "age", ["weight"]])
def test_the_clinical_model_needs_its_columns(covariates):
    with pytest.raises(InputError, match=r"covariates|weight"):
        build("clinical").set_params(covariates=covariates).fit(*cohort("clinical"))


@pytest.mark.parametrize("effect", [1, -1])
def test_the_mixture_names_its_high_risk_cluster_by_survival(effect):
    X, y = simulated(effect=effect)
    model = build("mixture", max_features=2, n_jobs=2).fit(X, y)
    assert len(model.used_features_) == 2
    assert np.corrcoef(model.predict(X), X.g0)[0, 1] * effect > 0.8
