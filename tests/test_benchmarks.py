"""The error-rate study reaches into the stages, so a change to them can break it."""

import pytest

from benchmarks.calibration import one_data_set
from benchmarks.calibration_scenarios import SCENARIOS


@pytest.mark.parametrize("name", ["survival: no signal", "benefit in response: and a uniform effect"])
def test_the_error_rate_study_tests_and_covers(name):
    tests, intervals = one_data_set(SCENARIOS[name], 0)
    assert [test["models"] for test in tests][1:] == ["panel"]
    assert len(intervals) > 10
    assert sum(row["covered"] for row in intervals) > len(intervals) / 2
