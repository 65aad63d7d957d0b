import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

from sigproof.models.nearest import nearest_distances


@given(st.integers(0, 40), st.integers(1, 20), st.integers(1, 5))
def test_matches_a_table_of_all_distances(queries, others, features):
    rng = np.random.default_rng([queries, others])
    a, b = (rng.normal(size=(count, features)).round(1) for count in (queries, others))
    ids, other_ids = rng.integers(-1, others, queries), np.arange(others)
    expected = np.where(ids[:, None] == other_ids, np.inf, cdist(a, b)).min(axis=1)
    assert_allclose(nearest_distances(a, ids, b, other_ids), expected)
