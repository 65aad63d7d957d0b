from dataclasses import astuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import ttest_ind

from sigproof.stats.class_summary import leave_one_out_summaries, summarise_classes


def test_t_matches_scipy_across_blocks():
    values, labels = np.random.default_rng(0).normal(size=(300, 500)), np.arange(300) < 30
    assert_allclose(summarise_classes(values, labels).t, ttest_ind(values[labels], values[~labels]).statistic)


@given(st.integers(0, 1000), st.integers(0, 11))
def test_leaving_one_out_equals_summarising_the_others(seed, odd_one):
    values, labels = np.random.default_rng(seed).normal(8, 1, (12, 4)), np.arange(12) % 3 == 0
    values[:, 0], values[:, 1] = 7.3, 0.1 * (np.arange(12) == odd_one)
    summaries = astuple(leave_one_out_summaries(values, labels))
    for sample in range(12):
        expected = astuple(summarise_classes(np.delete(values, sample, 0), np.delete(labels, sample)))
        assert_allclose([field[sample] for field in summaries], expected, atol=1e-4)
