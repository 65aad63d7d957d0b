"""What every rule script does around its work: the log, the thread limit, and one clear message for a mistake."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow
from threadpoolctl import threadpool_limits

from sigproof.data.study import PaperStudy, Study
from sigproof.errors import MISTAKE_MARK, InputError
from sigproof.startup import collect_garbage_rarely

collect_garbage_rarely()  # scripts import this module before anything heavy


def study_from(settings: dict[str, Any]) -> Study:
    return (PaperStudy if "prepare_on" in settings else Study).model_validate(settings)


@contextmanager
def running(script_globals: dict[str, Any]) -> Iterator[Any]:
    """Yield the job's description, which Snakemake puts among the script's globals."""
    snakemake = script_globals["snakemake"]
    log = Path(snakemake.log[0])
    logging.basicConfig(
        filename=log, filemode="w", level=logging.INFO, format="%(asctime)s %(message)s", force=True
    )
    logging.captureWarnings(True)
    pyarrow.set_cpu_count(snakemake.threads)
    # Threads go to our own kernels. BLAS rounds differently on several, and tables must not depend on the cores.
    os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))
    threadpool_limits(1)
    logging.info("Started %s %s", snakemake.rule, " ".join(snakemake.wildcards))
    try:
        yield snakemake
    except InputError as error:
        logging.error("%s%s", MISTAKE_MARK, error)  # the workflow repeats it as its last words
        sys.exit(1)
    except Exception:
        logging.exception("Failed")
        raise
    logging.info("Finished")
