"""How a study is cut into jobs. The Snakefile loads this, so it stays light."""

from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from sigproof.data.folders import files_read
from sigproof.data.study import Study
from sigproof.datasets.spec import BUNDLED
from sigproof.models.plan import families_of, is_quick, models_of, most_permutations

# Batches end at 9, 19, …, so the usual counts of 19, 99 and 999 fill theirs. Each is fitted together, and is the same
# whichever job it falls in. A job's block of them grows with the count, to keep the jobs few.
_BATCHES = (1, *range(10, 100, 10), *range(100, 100_100, 50))
_BLOCKS = (*_BATCHES[:10], 100, 550, *range(1_000, 10_000, 1_000), *range(10_000, 120_000, 10_000))
OTHER_SEEDS = 3
_SMALL_FILE, _HUGE_FILE = 5 * 2**20, 500 * 2**20


class Part(NamedTuple):
    """Some of a study's reruns."""

    schemes: list[str]
    start: int  # the numbers of the permutations, as for a range
    stop: int
    seeds: bool


def all_quick(study: Study) -> bool:
    return all(is_quick(study, name) for name in models_of(study))


def _file_size(study: Study) -> int:
    paths = [
        source.expression
        for source in study.training_sources().values()
        if source.expression and not source.dataset
    ]
    return sum(file.stat().st_size for path in paths for file in files_read(path))


def is_small(study: Study) -> bool:
    """Whether starting a job for each fold and each block of permutations would cost more than it gains."""
    sources = study.training_sources().values()
    if study.procedure.as_published or any(source.dataset not in (None, *BUNDLED) for source in sources):
        return False  # a dataset's size is not known until it has been built
    return _file_size(study) <= (_HUGE_FILE if all_quick(study) else _SMALL_FILE)


def is_huge(study: Study) -> bool:
    """Whether one machine may have the memory for only one of its jobs at a time."""
    return _file_size(study) > _HUGE_FILE


def schemes_of(study: Study) -> list[str]:
    return list(study.schemes) if most_permutations(study) else []


def all_reruns(study: Study) -> Part:
    return Part(schemes_of(study), 1, most_permutations(study) + 1, bool(schemes_of(study)))


def batches_of(start: int, stop: int) -> list[range]:
    return [range(first, min(after, stop)) for first, after in pairwise(_BATCHES) if start <= first < stop]


def parts_of(study: Study) -> dict[str, Part]:
    """By name: blocks of permutations, which a later run with more of them can reuse, and the other seeds."""
    whole, starts = all_reruns(study), (1, *_BLOCKS[10:]) if all_quick(study) else _BLOCKS
    blocks = {
        f"{scheme}-{block}": Part([scheme], start, min(after, whole.stop), False)
        for scheme in whole.schemes
        for block, (start, after) in enumerate(pairwise(starts))
        if start < whole.stop
    }
    return blocks | {"seeds": Part([], 0, 0, True)} if blocks else {}


def earlier_parts(study: Study, name: str) -> list[str]:
    """Those that a part waits for, to see if it is still needed. Blocks start in waves of 2, 2, 4, 8, …"""
    if name == "seeds" and is_huge(study):  # no signal is planted if the test finds one
        return [other for other, part in parts_of(study).items() if part.schemes == [study.schemes[0]]]
    scheme, _, number = name.partition("-")
    block = int(number or 0)
    return [f"{scheme}-{earlier}" for earlier in range(0 if block < 2 else 2 ** (block.bit_length() - 1))]


def slow_reruns(study: Study) -> int:
    """The most cross-validations that are repeated in full. Quick models' cost too little to forecast."""
    slow = [
        family.permutations
        for family in families_of(study)
        if not all(is_quick(study, name) for name in family.models)
    ]
    return len(schemes_of(study)) * max(slow) + OTHER_SEEDS if any(slow) else 0


def forecast(study: str, reruns: int, timing: Path, cores: int) -> str:
    """`timing` holds the CPU seconds of one cross-validation."""
    longest = timedelta(seconds=round(reruns * float(timing.read_text()) / cores))
    return (
        f"{study}: the expected time for {reruns:,} reruns (permutations and other seeds) is about {longest} "
        f"on {cores} core(s), or less if the p-values are plainly large. "
        "`permutations: 0` skips them."
    )
