"""How a study's reruns are cut into jobs. The Snakefile loads this, so it stays light."""

from bisect import bisect_right
from datetime import timedelta
from pathlib import Path

from sigproof.data.study import Study

# Blocks end at 9, 19, …, so the usual counts of 19, 99 and 999 fill theirs. Later ones grow, to keep the jobs few.
_STARTS = (
    1,
    *range(10, 100, 10),
    *range(100, 1_000, 20),
    *range(1_000, 10_000, 200),
    *range(10_000, 104_000, 2_000),
)
OTHER_SEEDS = 3


def schemes_of(study: Study) -> list[str]:
    """`plain` tests whether the models predict, and `covariates` whether they add to the covariates.

    Without randomisation only the second is valid for benefit, since the covariates may have chosen the arm.
    """
    if not study.permutations:
        return []
    if not study.covariates:
        return ["plain"]
    return ["covariates"] if study.confounded else ["plain", "covariates"]


def blocks_of(study: Study) -> range:
    return range(bisect_right(_STARTS, study.permutations))


def numbers_in(block: int, permutations: int) -> range:
    return range(_STARTS[block], min(_STARTS[block + 1], permutations + 1))


def earlier_blocks(block: int) -> range:
    """Those that a block waits for, to see if it is still needed. Blocks start in waves of 2, 2, 4, 8, …"""
    return range(0 if block < 2 else 2 ** (block.bit_length() - 1))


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
