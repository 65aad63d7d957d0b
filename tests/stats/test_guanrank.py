from itertools import combinations

import numpy as np
import pytest
from hypothesis import assume, given
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.stats.curves import kaplan_meier
from sigproof.stats.guanrank import guan_rank
from support.survival import lymphoma, r_table, tied_patients


def min_max(values):
    return (values - values.min()) / np.ptp(values)


def test_matches_the_authors_program():
    found = guan_rank([2, 3, 3, 3, 5, 5, 7, 9], [0, 1, 1, 0, 0, 0, 1, 0])
    assert_allclose(found, [0.574324, 1, 1, 0.317568, 0.317568, 0.317568, 0.364865, 0], atol=1e-6)
    assert_allclose(guan_rank([1, 2, 3, 4], [1, 0, 1, 1]), [1, 0.5, 0.5, 0])


def test_matches_the_authors_program_on_real_patients(shared):
    y, _ = lymphoma(shared, 1)
    expected = r_table(shared, "guanrank_rchop").guanrank.to_numpy()
    assert_allclose(guan_rank(y.time, y.event), min_max(expected), atol=1e-8)


@given(tied_patients(min_size=2))
def test_matches_sharing_a_point_per_pair(patients):
    time, event, _ = patients
    survival, points = kaplan_meier(time, event).at(time), np.zeros(len(time))
    for a, b in combinations(np.lexsort((~event, time)), 2):
        if time[a] == time[b] and event[a] == event[b]:
            share = 0.5
        else:
            share = 1 if event[a] else 1 - survival[b] / survival[a] / (1 if event[b] else 2)
        points[[a, b]] += share, 1 - share
    assume(np.ptp(points) > 1e-9)
    assert_allclose(guan_rank(time, event), min_max(points), atol=1e-12)


@pytest.mark.parametrize(
    ("time", "event"), [([1], [1]), ([1, 2], [0, 0]), ([2, 2], [1, 1]), ([-1, 2], [1, 1]), ([1, 2], [1, 2])]
)
def test_outcomes_that_cannot_be_ranked_are_refused(time, event):
    with pytest.raises(InputError):
        guan_rank(time, event)
