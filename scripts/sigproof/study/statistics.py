"""Test statistics, and the p-values that their shuffled values give."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sigproof.models.plan import Family
from sigproof.tasks.calls import Calls
from sigproof.tasks.estimate import Group, Measure
from sigproof.tasks.metrics import Test
from sigproof.tasks.task import Task

ENOUGH_EXCEEDANCES = 10
_ROUNDING = 1e-9


class Tested(NamedTuple):
    model: str
    measure: Measure
    group: Group


Run = dict[Tested, float]  # the statistics of one cross-validation; higher is stronger evidence
Draws = dict[int, Run]  # by the number of the permutation, or by seed


def statistics_of(task: Task, calls: Mapping[str, Sequence[Calls]], scheme: str) -> Run:
    """Averaged over each model's repeats."""
    run: Run = {}
    for model, repeats in calls.items():
        each = [task.statistics(repeat, scheme) for repeat in repeats]
        run |= {Tested(model, *test): sum(found[test] for found in each) / len(each) for test in each[0]}
    return run


def sequential_p(exceeds: Sequence[bool] | NDArray[np.bool_]) -> tuple[float, int]:
    """Besag and Clifford's (1991) p-value, and how many permutations it took."""
    hits = np.flatnonzero(exceeds)
    if len(hits) >= ENOUGH_EXCEEDANCES:
        used = int(hits[ENOUGH_EXCEEDANCES - 1]) + 1
        return ENOUGH_EXCEEDANCES / used, used
    return (1 + len(hits)) / (1 + len(exceeds)), len(exceeds)


def _runs(family: Family, observed: Run, draws: Draws) -> tuple[list[Tested], NDArray]:
    """The family's tests, and their values by run with the real one first."""
    tests = [test for test in observed if test.model in family.models]
    runs = [draws[number] for number in sorted(draws) if number <= family.permutations]
    return tests, np.array(
        [[run[test] for test in tests] for run in (observed, *runs) if tests and tests[0] in run]
    )


def still_open(families: Iterable[Family], observed: Run, draws: Draws, number: int) -> list[str]:
    """The models that need this permutation, since one of their family's p-values is not yet plainly large."""
    models: list[str] = []
    for family in families:
        tests, runs = _runs(family, observed, draws)
        if (
            tests
            and number <= family.permutations
            and ((runs[1:] >= runs[0] - _ROUNDING).sum(axis=0) < ENOUGH_EXCEEDANCES).any()
        ):
            models += family.models
    return models


def tests_of(families: Collection[Family], scheme: str, observed: Run, draws: Draws) -> dict[Tested, Test]:
    """Within a family, `p_adjusted` is by the largest statistic (Westfall and Young 1993)."""
    found: dict[Tested, Test] = {}
    for family in families:
        tests, runs = _runs(family, observed, draws)
        for column, tested in enumerate(tests):
            rivals = [position for position, other in enumerate(tests) if other[1:] == tested[1:]]
            value = runs[0, column]
            p, used = sequential_p(runs[1:, column] >= value - _ROUNDING)
            adjusted = sequential_p(runs[1:, rivals].max(axis=1) >= value - _ROUNDING)[0]
            before = found.get(tested._replace(model=family.after))
            found[tested] = Test(
                scheme, value, runs[1 : used + 1, column], p, max(adjusted, before.p if before else 0)
            )
    return found
