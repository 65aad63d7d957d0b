"""How a study is cut into jobs. The Snakefile loads this, so it stays light."""

from bisect import bisect_right
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from sigproof.data.study import Study
from sigproof.datasets.spec import BUNDLED

# Blocks end at 9, 19, …, so the usual counts of 19, 99 and 999 fill theirs. Later ones grow, to keep the jobs few.
_STARTS = (
    1,
    *range(10, 100, 10),
    *range(100, 1_000, 20),
    *range(1_000, 10_000, 200),
    *range(10_000, 104_000, 2_000),
)
OTHER_SEEDS = 3
_LARGEST_SMALL_FILE = 5 * 2**20


class Part(NamedTuple):
    """Some of a study's reruns."""

    schemes: list[str]
    start: int  # the numbers of the permutations, as for a range
    stop: int
    seeds: str  # the scheme whose statistics are wanted under other seeds, if any


def is_small(study: Study) -> bool:
    """Whether starting a job for each fold and each block of permutations would cost more than it gains."""
    if study.dataset:  # its size is not known until it has been built
        return study.dataset in BUNDLED and not study.procedure.as_published
    return bool(
        study.expression
        and study.expression.is_file()
        and study.expression.stat().st_size <= _LARGEST_SMALL_FILE
    )


def schemes_of(study: Study) -> list[str]:
    """`plain` tests whether the models predict, and `covariates` whether they add to the covariates.

    Without randomisation only the second is valid for benefit, since the covariates may have chosen the arm.
    """
    if not study.permutations:
        return []
    if not study.covariates:
        return ["plain"]
    return ["covariates"] if study.confounded else ["plain", "covariates"]


def all_reruns(study: Study) -> Part:
    schemes = schemes_of(study)
    return Part(schemes, 1, study.permutations + 1, schemes[0] if schemes else "")


def parts_of(study: Study) -> dict[str, Part]:
    """By name: blocks of permutations, which a later run with more of them can reuse, and the other seeds."""
    whole = all_reruns(study)
    blocks = {
        f"{scheme}-{block}": Part([scheme], start, min(_STARTS[block + 1], whole.stop), "")
        for scheme in whole.schemes
        for block, start in enumerate(_STARTS[: bisect_right(_STARTS, study.permutations)])
    }
    return blocks | {"seeds": Part([], 0, 0, whole.seeds)} if blocks else {}


def earlier_parts(name: str) -> list[str]:
    """Those that a block waits for, to see if it is still needed. Blocks start in waves of 2, 2, 4, 8, …"""
    scheme, _, number = name.partition("-")
    block = int(number or 0)
    return [f"{scheme}-{earlier}" for earlier in range(0 if block < 2 else 2 ** (block.bit_length() - 1))]


def most_reruns(study: Study) -> int:
    return len(schemes_of(study)) * study.permutations + OTHER_SEEDS if study.permutations else 0


def forecast(study: str, reruns: int, timing: Path, cores: int) -> str:
    """`timing` holds the CPU seconds of one cross-validation."""
    longest = timedelta(seconds=round(reruns * float(timing.read_text()) / cores))
    return (
        f"{study}: the expected time for {reruns:,} reruns (permutations and other seeds) is about {longest} "
        f"on {cores} core(s), or less if the p-values are plainly large. "
        "`permutations: 0` skips them."
    )
