"""What every rule script does around its work: the log, the thread limit, and one clear message for a mistake."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

# The jobs' conda environment holds only the dependencies, so that jobs run the same sigproof as the Snakefile.
# Snakemake passes on an installed one. This finds a checkout's.
sys.path.append(str(Path(__file__).parents[1]))

from sigproof.errors import MISTAKE_MARK, InputError
from sigproof.runtime.failures import MISTAKE_STATUS, NO_ROOM_STATUS, no_room, says_no_room
from sigproof.runtime.run_folder import job_in_folder
from sigproof.runtime.startup import ONE_BLAS_THREAD, collect_garbage_rarely


def _traceback_unless_interrupted(kind: type[BaseException], *details: Any) -> None:
    if kind is not KeyboardInterrupt:
        sys.__excepthook__(kind, *details)


# Scripts import this module before anything heavy.
os.environ.update(ONE_BLAS_THREAD)
sys.excepthook = _traceback_unless_interrupted
collect_garbage_rarely()


@contextmanager
def running(script_globals: dict[str, Any]) -> Iterator[Any]:
    """Yield the job's description, which Snakemake puts among the script's globals."""
    import pyarrow

    snakemake = script_globals["snakemake"]
    logging.raiseExceptions = False  # a full disk is reported once, not with every line of the log
    logging.captureWarnings(True)
    pyarrow.set_cpu_count(snakemake.threads)
    log = None
    try:
        with job_in_folder():
            log = logging.FileHandler(snakemake.log[0], "w", encoding="utf-8")
            logging.basicConfig(
                handlers=[log], level=logging.INFO, format="%(asctime)s %(message)s", force=True
            )
            logging.getLogger("fontTools").setLevel(logging.WARNING)
            logging.info(
                "Started %s %s on %d thread(s)",
                snakemake.rule,
                " ".join(snakemake.wildcards),
                snakemake.threads,
            )
            yield snakemake
    except Exception as error:
        full = says_no_room(error)
        if not (full or isinstance(error, InputError)):
            logging.exception("Failed")
            raise
        if log:  # the workflow repeats this as its last words
            logging.error("Stopped\n%s%s", MISTAKE_MARK, no_room(Path()) if full else error)
        sys.exit(NO_ROOM_STATUS if full else MISTAKE_STATUS)
    logging.info("Finished")
