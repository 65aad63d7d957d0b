from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from sigproof.errors import InputError
from sigproof.stats.concordance import c_index
from support.survival import EIGHT_EVENTS, EIGHT_RISKS, EIGHT_TIMES, lymphoma, r_table, tied_patients


def test_both_tie_rules_match_r():
    assert c_index(EIGHT_TIMES, EIGHT_EVENTS, EIGHT_RISKS) == 19 / 21
    assert c_index(EIGHT_TIMES, EIGHT_EVENTS, EIGHT_RISKS, forest_ties=True) == 19.5 / 22


def test_matches_r_on_real_probes(shared):
    y, X = lymphoma(shared, 1)
    found = [c_index(y.time, y.event, X[probe]) for probe in X]
    assert_allclose(found, r_table(shared, "cox_univariate_rchop").c_index, atol=1e-9)


@given(tied_patients(), st.booleans())
def test_matches_a_count_of_pairs(patients, forest_ties):
    time, event, risk = patients
    points = []
    for a, b in permutations(range(len(time)), 2):
        if event[a] and (time[a] < time[b] or (time[a] == time[b] and not event[b])):
            points.append((np.sign(risk[a] - risk[b]) + 1) / 2)
        elif forest_ties and a < b and event[a] and event[b] and time[a] == time[b]:
            points.append(1 if risk[a] == risk[b] else 0.5)
    assert_allclose(c_index(time, event, risk, forest_ties), np.mean(points) if points else np.nan)


def test_a_missing_risk_gives_nan_and_a_short_one_an_error():
    assert np.isnan(c_index([1, 2, 3], [1, 1, 1], [1, np.nan, 0]))
    with pytest.raises(InputError, match="risk"):
        c_index([1, 2, 3], [1, 1, 1], [1, 0])
