"""What a cohort too large to hold twice does differently, tried on a small one."""

import gc
import weakref

import numpy as np
import pytest

from sigproof.study import reruns, views
from sigproof.study.cross_validation import cross_validate
from sigproof.study.reruns import CrossValidations
from support.studies import ready


@pytest.mark.parametrize("task", ["survival", "response", "benefit"])
def test_single_precision_gives_the_same_scores(tmp_path, monkeypatch, task):
    study, cohort = ready(tmp_path, task, folds=2, repeats=1, models={})
    double = cross_validate(study, cohort).scores
    monkeypatch.setattr(views, "MOST_DOUBLES", 0)
    everyone = np.ones(len(cohort.samples), bool)
    assert (views.Views(study, cohort, everyone).training("formula").features.dtypes == np.float32).all()
    single = cross_validate(study, cohort).scores
    assert "panel" in set(single["model"])
    np.testing.assert_allclose(single["score"], double["score"], atol=0.02)


def test_each_fold_is_let_go_before_the_next_is_prepared(tmp_path, monkeypatch):
    study, cohort = ready(tmp_path, "survival", folds=3, repeats=1, models="profile")
    orders = [np.random.default_rng(0).permutation(len(cohort.samples))[None]]
    held = CrossValidations(study, cohort, ["profile"], 2).under("plain", ["profile"], orders)
    alive, counts = weakref.WeakSet(), []

    class Counted(reruns._FoldReruns):
        def __init__(self, *arguments):
            counts.append(len(alive))
            alive.add(self)
            super().__init__(*arguments)

    monkeypatch.setattr(reruns, "MOST_VALUES_HELD", 0)
    monkeypatch.setattr(reruns, "_FoldReruns", Counted)
    gc.disable()
    try:
        in_turn = CrossValidations(study, cohort, ["profile"], 2).under("plain", ["profile"], orders)
    finally:
        gc.enable()
    assert counts == [0, 0, 0]
    assert in_turn == held
