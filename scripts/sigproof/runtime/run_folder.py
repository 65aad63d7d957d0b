"""One live run per folder, and a fresh start after one that was killed.

Snakemake's own lock is a file that outlives a killed run. The locks here are the kernel's, which end with their
process however it ends, so they tell a dead run from a live one.
"""

import atexit
import fcntl
import shutil
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sigproof.errors import InputError

_STATE = Path(".snakemake")
_RUN, _JOBS, _SNAKEMAKE_LOCKS = _STATE / "sigproof-run", _STATE / "sigproof-jobs", _STATE / "locks"


def claim_folder() -> None:
    """Hold the working folder until this process ends. The lock file names the run's machine until then."""
    _STATE.mkdir(exist_ok=True)
    run = _RUN.open("a+b", buffering=0)
    atexit.register(run.close)
    with _JOBS.open("a+b") as jobs:
        try:
            for lock in (run, jobs):
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another run, or one of its jobs, is still working in {Path.cwd()}. "
                "Wait for it, stop it, or choose another folder with --directory."
            ) from None
        except OSError:
            return  # this file system has no locks, which leaves only Snakemake's
    # Some shared file systems keep locks per machine, so a run is only known to be dead on its own.
    machine = socket.gethostname().encode()
    run.seek(0)
    if run.read() == machine:
        _clear_remains()
    run.truncate(0)
    if not any(_SNAKEMAKE_LOCKS.glob("*")):
        run.write(machine)
        atexit.register(run.truncate, 0)


def _clear_remains() -> None:
    shutil.rmtree(_SNAKEMAKE_LOCKS, ignore_errors=True)
    # Not the downloads, whose folder may be shared with other runs.
    for folder in ("results", "resources/datasets"):
        for partial in Path(folder).rglob(".partial-*"):
            partial.unlink()


def forgo_recovery() -> None:
    """For a run whose jobs may wait in a cluster's queue after it has died."""
    _RUN.write_bytes(b"")


@contextmanager
def job_in_folder() -> Iterator[None]:
    """A job can outlive its run, and must keep the next one out until it has finished."""
    with _JOBS.open("a+b") as jobs:
        with suppress(OSError):
            fcntl.flock(jobs, fcntl.LOCK_SH)
        yield
