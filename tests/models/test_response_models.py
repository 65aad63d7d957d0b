"""What every registered response model promises, and the simple classifiers against their definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_ind
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sigproof.data.archive import read_archive, write_archive
from sigproof.errors import InputError
from sigproof.models.clinical_response import ClinicalResponse
from sigproof.models.covariates import CovariateEncoder
from sigproof.models.flowps import FloWPS, MarkerClassifier
from sigproof.models.registry import MODELS
from sigproof.models.simple_classifiers import WEIGHTS, LinearClassifier, NearestNeighbor, linear_scores
from sigproof.stats.classification import auc
from support.responders import responders

NAMES = [name for name, model in MODELS.items() if model.task == "response"]


def built(name, **offered):
    model = MODELS[name].load()(**MODELS[name].fixed)
    offered = {"random_state": 0, "covariates": ["g0", "g1"]} | offered
    return model.set_params(**{key: offered[key] for key in offered.keys() & model.get_params().keys()})


@pytest.mark.parametrize("name", NAMES)
def test_finds_a_signal_and_scores_each_patient_alone(name, tmp_path):
    X, y = responders(shift=2)
    new, truth = responders(shift=2, seed=1)
    model = built(name).fit(X, y)
    scores = model.decision_function(new)
    assert auc(truth, scores) > 0.85
    assert model.score(new, truth) > 0.7
    assert "g0" in model.used_features_
    alone = [model.decision_function(new.loc[[row], model.used_features_[::-1]]).item() for row in range(8)]
    assert alone == scores[:8].tolist()

    write_archive(model, tmp_path / "model.zip")
    classes = {kind.__name__: kind for kind in (type(model), CovariateEncoder)}
    np.testing.assert_array_equal(
        read_archive(tmp_path / "model.zip", classes.__getitem__).decision_function(new), scores
    )
    threaded = built(name, n_jobs=2).fit(X.iloc[:, ::-1], y)
    np.testing.assert_allclose(threaded.decision_function(new), scores, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_degenerate_cohorts(name):
    X, y = responders(8, 6)
    flat = built(name).fit(0 * X + 0.1, y)
    assert flat.no_signature_
    assert not flat.decision_function(X).any()
    X["g1"], X["g2"] = 7.3, y  # no spread at all, and none within classes
    for labels in (y, y.index < 2, y.index < 1):
        model = built(name).fit(X, labels)
        assert np.isfinite(model.decision_function(X)).all()
        assert np.isfinite(getattr(model, "training_scores_", 0)).all()
    with pytest.raises(NotFittedError):
        clone(model).predict(X)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (FloWPS("rigde"), "Did you mean 'ridge'"),
        (FloWPS(StandardScaler()), "classifier or regressor"),
        (FloWPS(max_cells=0), "max_cells"),
        (FloWPS(auc_fraction=90), "auc_fraction"),
        (MarkerClassifier(selection="auc"), "selection"),
        (LinearClassifier(n_genes=2.5), "n_genes"),
        (ClinicalResponse("age"), "list"),
    ],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(InputError, match=message):
        model.fit(*responders())


def test_bad_data_are_refused():
    X, y = responders()
    for table, labels, message in [
        (X, y.index % 3, "two classes"),
        (X, y.where(y.index > 0), "every patient"),
        (X.assign(g7=np.nan), y, "g7"),
    ]:
        with pytest.raises(InputError, match=message):
            LinearClassifier().fit(table, labels)


@pytest.mark.parametrize("rule", WEIGHTS)
def test_linear_rules_follow_their_definitions(rule):
    X, y = responders()
    t = pd.Series(ttest_ind(X[y == 1], X[y == 0]).statistic, X.columns)
    genes = t.abs().nlargest(10).index
    means, sds = X[genes].groupby(y).mean(), X[genes].groupby(y).std()
    difference, pooled = means.loc[1] - means.loc[0], (X[genes] - means.loc[y].to_numpy()).var(ddof=2)
    weights = {
        "dlda": difference / pooled,
        "compound_covariate": t[genes],
        "weighted_voting": difference / sds.sum(),
    }
    expected = (X[genes] - means.mean()) @ weights[rule]
    model = LinearClassifier(rule, n_genes=10).fit(X, y)
    assert list(model.used_features_) == list(genes)
    np.testing.assert_allclose(model.decision_function(X), expected)
    np.testing.assert_allclose(linear_scores(X.to_numpy(), y.to_numpy() == 1, rule, 10), expected)
    assert model.details()["importance"]["auc"].tolist() == pytest.approx([auc(y, X[gene]) for gene in genes])


def left_out(model, X, y):
    return cross_val_predict(model, X, y, cv=LeaveOneOut(), method="decision_function")


def test_complete_leave_one_out_chooses_genes_in_every_fit():
    X, y = responders(16)
    scores = linear_scores(X.to_numpy(), y.to_numpy() == 1, "compound_covariate", 10, leave_one_out=True)
    np.testing.assert_allclose(scores, left_out(LinearClassifier("compound_covariate", n_genes=10), X, y))


@pytest.mark.parametrize(
    "model", [LinearClassifier(), NearestNeighbor(), MarkerClassifier("svm", selection="t")]
)
def test_training_scores_are_leave_one_out_given_the_genes(model):
    X, y = responders(16)
    fitted = clone(model).fit(X, y)
    np.testing.assert_allclose(fitted.training_scores_, left_out(model, X[fitted.used_features_], y))


def test_nearest_neighbor_calls_the_nearest_patients_class():
    (X, y), new = responders(genes=8), responders(genes=8, seed=1)[0]
    expected = KNeighborsClassifier(1).fit(X, y).predict(new)
    np.testing.assert_array_equal(NearestNeighbor().fit(X, y).predict(new), expected)


def test_clinical_model_is_penalised_logistic_regression():
    X, y = responders()
    X["sex"] = pd.Categorical(np.where(X["g1"] > 0, "male", "female"))
    X.loc[0, "g0"] = np.nan
    coded = np.column_stack([X["g0"].fillna(X["g0"].mean()), X["sex"] == "male"])
    expected = (
        make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9)).fit(coded, y).decision_function(coded)
    )
    assert ClinicalResponse(["g0", "sex"]).fit(X, y).decision_function(X) == pytest.approx(expected, abs=1e-4)
