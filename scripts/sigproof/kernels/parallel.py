"""Threads for kernels that release the interpreter lock, with progress on long runs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

from joblib import effective_n_jobs
from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

QUIET_SECONDS = 10
_SHOWING = ContextVar("progress", default=True)


@contextmanager
def showing_progress(wanted: bool) -> Iterator[None]:
    token = _SHOWING.set(wanted)
    try:
        yield
    finally:
        _SHOWING.reset(token)


def with_progress(items: Iterable[Item], label: str, total: int) -> Iterable[Item]:
    """Shows the time left, once a loop has run for a while."""
    line = "{desc}: {percentage:.0f}% in {elapsed}, about {remaining} left\n"  # whole lines, as jobs share a terminal
    return tqdm(
        items,
        label,
        total,
        delay=QUIET_SECONDS,
        mininterval=QUIET_SECONDS,
        bar_format=line,
        disable=not _SHOWING.get(),
    )


def thread_map(
    function: Callable[[Item], Result], items: Sequence[Item], n_jobs: int | None, progress: str | None = None
) -> list[Result]:
    """Results in the order of `items`. With a `progress` label, a long run shows the time left."""
    workers = effective_n_jobs(n_jobs)
    with ThreadPoolExecutor(workers) as pool:
        results = pool.map(function, items) if workers > 1 else map(function, items)
        return list(with_progress(results, progress, len(items)) if progress else results)


def blocks(count: int, size: int) -> list[slice]:
    """Consecutive slices that cover `range(count)`. They never depend on the number of cores."""
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
