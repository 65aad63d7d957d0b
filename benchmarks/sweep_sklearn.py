"""The rows of the sweep whose peer is scikit-learn. Each side fits, then scores the held-out patients."""

import warnings
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid, NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.forest import Cohort
from benchmarks.harness import Timing, cpu_seconds
from benchmarks.survival import sklearn_gp
from sigproof import GuanRankGP, guan_rank
from sigproof.models.flowps.learners import published_estimators
from sigproof.models.label_baselines import FOLDS, TUNING_TREES, LabelClassifier
from sigproof.models.registry import MODELS

SAMPLED_FITS = 5


def _quiet_seconds(work: Any, repeats: int = 2) -> float:
    with warnings.catch_warnings(action="ignore"):  # scikit-learn's, on convergence and constant features
        return cpu_seconds(work, repeats)


def gaussian_process(data: Cohort) -> Timing:
    ours = GuanRankGP()
    seconds = cpu_seconds(lambda: ours.fit(data.X, data.y).predict(data.test_X))

    def peer_seconds(tuned: bool) -> float:
        peer = sklearn_gp(ours.process_.width_, ours.process_.noise_, tuned)
        return _quiet_seconds(lambda: peer.fit(data.X, guan_rank(**data.y)).predict(data.test_X), 1)

    note = f"given sigproof's settings, the peer takes {peer_seconds(False):.2g} s"
    return Timing(
        f"GuanRank-GPR, {data.name}", "scikit-learn GP, tuned", seconds, peer_seconds(True), 5, note
    )


def classifier(name: str, data: Cohort) -> Timing:
    """The peer ranks the genes once, which for core markers is less than sigproof does."""
    X, labels, entry = data.X, data.y["event"].to_numpy(bool), MODELS[name]
    ours = entry.load()(**entry.fixed)
    seconds = cpu_seconds(lambda: ours.fit(X, labels).decision_function(data.test_X))

    def rank_genes() -> object:
        if ours.selection == "t":
            return SelectKBest(k=ours.n_genes).fit(X, labels)
        return (labels @ rankdata(X, axis=0)).argsort()

    markers, new = (table[ours.used_features_].to_numpy() for table in (X, data.test_X))
    learners = published_estimators() | {"dlda": GaussianNB(), "ridge": RidgeCV([1], store_cv_results=True)}

    def learn() -> None:
        if name == "nearest_neighbor":
            for members in (labels, ~labels):
                NearestNeighbors(n_neighbors=2).fit(markers[members]).kneighbors(np.vstack([markers, new]))
        else:
            make_pipeline(StandardScaler(), clone(learners[name])).fit(markers, labels).predict(new)

    ranking, one = _quiet_seconds(rank_genes), _quiet_seconds(learn, SAMPLED_FITS)
    fits, note = 1, "the peer is spared the leave-one-out scores" if name == "dlda" else ""
    if name in ("svm", "rf", "bayes", "mlp"):  # no closed form gives their leave-one-out scores
        fits = 1 + len(X)
        note = (
            f"peer scaled up from one of {fits:,} fits; without leave-one-out it takes {ranking + one:.2g} s"
        )
    return Timing(f"{name}, {data.name}", "scikit-learn", seconds, ranking + one * fits, 2, note)


def label_baseline(name: str, data: Cohort) -> Timing:
    ours, y = LabelClassifier(name, random_state=0), data.y.assign(arm=np.arange(len(data.y)) % 2)
    seconds = cpu_seconds(lambda: ours.fit(data.X, y).decision_function(data.test_X))
    learner = {
        "nearest_mean": NearestCentroid(),
        "svm": SVC(gamma="auto"),
        "rf": RandomForestClassifier(TUNING_TREES, class_weight="balanced_subsample"),
    }[name]
    grid = {"genes__k": ours.gene_counts} | ({"learner__C": ours.costs} if name == "svm" else {})
    pipeline = Pipeline([("genes", SelectKBest()), ("learner", learner)])
    search = GridSearchCV(pipeline, grid, scoring="balanced_accuracy", cv=FOLDS, refit=False)

    def peer() -> None:
        final = clone(pipeline).set_params(**search.fit(data.X.to_numpy(), ours.labels_).best_params_)
        if name == "rf":
            final.set_params(learner__n_estimators=ours.n_estimators)
        final.fit(data.X, ours.labels_).predict(data.test_X)

    return Timing(
        f"survival_{name}, {data.name}", "scikit-learn grid search", seconds, _quiet_seconds(peer, 1), 2
    )
