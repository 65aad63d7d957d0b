import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sigproof.models.flowps.learners import Windows, learner_for


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([0, 3]))
def test_stopping_early_never_changes_a_forests_call(seed, features, decimals):
    rng, sizes = np.random.default_rng(seed), np.arange(4, 40)
    values = rng.normal(size=(features, 41)).round(decimals)  # whole numbers give ties, and so mixed leaves
    windows = Windows(values[:, 1:].copy(), rng.random(40) < 0.5, values[:, 0].copy(), sizes, seed + sizes)
    forest = learner_for("rf")
    np.testing.assert_array_equal(forest.predictions(windows) > 0, forest.decisions(windows) > 0)
