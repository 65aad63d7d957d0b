import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import NearestCentroid
from sklearn.svm import SVC

from sigproof.data.archive import read_archive, write_archive
from sigproof.data.outcomes import benefit_outcome
from sigproof.errors import InputError
from sigproof.models.label_baselines import LabelClassifier, searched_labels, survival_labels
from sigproof.models.registry import MODELS
from sigproof.signature.format import stored_class
from sigproof.stats.cox import cox_fit

QUICK = {"gene_counts": (3, 20), "n_estimators": 40, "tries": 200, "random_state": 1}
NAMES = [name for name, model in MODELS.items() if model.module == "label_baselines"]


def trial(seed=0, patients=160, hazard=0.7):
    """Simulated. The first three genes give away the survival-derived labels."""
    rng = np.random.default_rng(seed)
    arm = np.arange(patients) % 2
    y = pd.DataFrame({"time": rng.exponential(np.where(arm, 1 / hazard, 1)), "arm": arm})
    y["event"] = rng.random(patients) < 0.8
    X = pd.DataFrame(rng.standard_normal((patients, 60))).add_prefix("g")
    X.iloc[:, :3] += 2.5 * survival_labels(y, 25)[:, None]
    return X, y


@given(st.lists(st.integers(0, 9), min_size=2, max_size=40), st.integers(1, 99))
def test_survival_labels_take_the_longest_treated_and_the_shortest_controls(times, percent):
    y = pd.DataFrame({"time": times, "arm": np.arange(len(times)) % 2})
    y["label"] = survival_labels(y, percent)
    for arm, part in y.groupby("arm"):
        count = round(len(part) * percent / 100)
        assert sorted(part["time"][part["label"]]) == sorted(sorted(part["time"], reverse=arm == 1)[:count])


def test_searched_labels_have_a_significant_hr_under_a_half():
    outcome = benefit_outcome(trial()[1])
    found = searched_labels(outcome, 25, 300, np.random.default_rng(0))
    fits = [
        cox_fit(part["time"], part["event"], part["arm"].astype(float))
        for part in map(outcome.loc.__getitem__, found)
    ]
    hazards = [np.exp(fit.coef[0]) for fit in fits]
    assert len(found) > 1 and (found.sum(axis=1) == 40).all()
    assert hazards == sorted(hazards) and hazards[-1] < 0.5 and all(fit.p[0] < 0.05 for fit in fits)


@pytest.mark.parametrize("learner", ["nearest_mean", "rf", "svm"])
def test_labels_that_genes_give_away_are_learned(learner):
    model = LabelClassifier(learner, **QUICK).fit(*trial())
    X, y = trial(seed=1)
    assert {"g0", "g1", "g2"} <= set(model.used_features_)
    assert (model.predict(X) == survival_labels(y, 25)).mean() > 0.9
    assert model.details()["label_accuracy"].query("chosen")["accuracy"].item() > 0.9


def test_the_learners_agree_with_scikit_learn():
    (X, y), new = trial(), trial(seed=1)[0]
    mean, svm = (LabelClassifier(learner, **QUICK).fit(X, y) for learner in ("nearest_mean", "svm"))
    reference = NearestCentroid().fit(X[mean.used_features_], mean.labels_)
    assert (mean.predict(new) == reference.predict(new[mean.used_features_])).all()
    cost, genes = svm.tuning_.query("chosen")["cost"].item(), svm.used_features_
    reference = SVC(C=cost, gamma="auto").fit(X[genes], svm.labels_)
    assert svm.decision_function(new) == pytest.approx(reference.decision_function(new[genes]), abs=5e-3)


def test_accuracy_is_at_chance_on_noise_because_each_fold_chooses_its_own_genes():
    X = np.random.default_rng(0).standard_normal((160, 3000))
    model = LabelClassifier(gene_counts=[50], random_state=1).fit(X, trial()[1])
    assert model.tuning_["balanced_accuracy"].item() < 0.62


@pytest.mark.parametrize("name", NAMES)
def test_a_frozen_model_scores_each_patient_alone_whatever_the_threads(name, tmp_path):
    X, y = trial()
    for threads in (1, 2):
        model = MODELS[name].load()(**MODELS[name].fixed, **QUICK, n_jobs=threads).fit(X, y)
        write_archive(model.set_params(n_jobs=None), tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    frozen, scores = (
        read_archive(tmp_path / "1", stored_class),
        model.decision_function(X),
    )
    assert np.ptp(scores) > 0
    assert frozen.decision_function(X[frozen.used_features_][7:8]) == scores[7]


@pytest.mark.parametrize(
    ("settings", "hazard", "reason"),
    [({"labels": "searched"}, 5, "no random class"), ({"percent": 1}, 1, "fewer")],
)
def test_without_usable_labels_nobody_benefits(settings, hazard, reason):
    X, y = trial(hazard=hazard)
    model = LabelClassifier(**QUICK | settings).fit(X, y)
    assert reason in model.no_signature_ and not model.predict(X).any() and not model.details()


@pytest.mark.parametrize("settings", [{"gene_counts": []}, {"gene_counts": [2.5]}, {"costs": [0]}])
def test_a_bad_grid_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        LabelClassifier(**settings).fit(*trial())
