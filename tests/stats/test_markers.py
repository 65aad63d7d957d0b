import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ttest_ind

from sigproof.stats.class_summary import summarise_classes
from sigproof.stats.markers import core_markers, leave_one_out_margins, margins


@st.composite
def cohorts(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    labels = rng.permutation([True] * draw(st.integers(2, 15)) + [False] * draw(st.integers(2, 15)))
    shape = len(labels), draw(st.sampled_from([1, 20, 600]))
    return rng.integers(draw(st.sampled_from([2, 5, 1000])), size=shape).astype(float), labels


def counted_margins(values, labels):
    return np.sign(values[labels][:, None] - values[~labels]).sum(axis=(0, 1))


def counted_without_each(values, labels):
    return np.array(
        [counted_margins(values[keep], labels[keep]) for keep in ~np.eye(len(labels), dtype=bool)]
    )


@given(cohorts())
def test_margins_count_pairs(cohort):
    np.testing.assert_array_equal(margins(*cohort), counted_margins(*cohort))
    np.testing.assert_array_equal(leave_one_out_margins(*cohort), counted_without_each(*cohort))


@given(cohorts(), st.sampled_from([3, 30]))
def test_core_is_the_intersection_of_the_top_lists(cohort, top):
    values, labels = cohort
    names = np.random.default_rng(0).permutation([f"g{gene}" for gene in range(values.shape[1])])
    lists = [set(np.lexsort((names, -np.abs(row)))[:top]) for row in counted_without_each(*cohort)]
    core = set.intersection(*lists)
    assert set(core_markers(values, labels, top, names)) == core
    filled = core_markers(values, labels, top, names, at_least=3)
    assert core <= set(filled) <= set.union(*lists)
    assert len(filled) == max(len(core), min(3, len(names)))


def test_t_statistics_match_scipy_far_from_zero():
    values, labels = 1e6 + np.random.default_rng(0).normal(size=(15, 8)), np.arange(15) < 6
    expected = ttest_ind(values[labels], values[~labels]).statistic
    np.testing.assert_allclose(summarise_classes(values, labels).t, expected, rtol=1e-6)
