"""A quicker start and end for our own short-lived processes."""

import atexit
import gc

# Threads go to our own kernels. BLAS rounds differently on several, and tables must not depend on the cores.
ONE_BLAS_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def collect_garbage_rarely() -> None:
    """Importing the numerical libraries makes a million lasting objects, and scanning them is a third of a start."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
