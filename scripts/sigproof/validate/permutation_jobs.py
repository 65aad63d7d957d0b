"""How a study's reruns are cut into jobs. The Snakefile loads this, so it stays light."""

from datetime import timedelta
from pathlib import Path

from sigproof.data.study import Study

BLOCK = 20  # blocks end at 19, 39, …, so the usual counts of 19, 99 and 999 fill theirs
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
    return range(study.permutations // BLOCK + 1)


def numbers_in(block: int, permutations: int) -> range:
    return range(max(block * BLOCK, 1), min((block + 1) * BLOCK, permutations + 1))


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
