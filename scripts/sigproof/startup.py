"""A quicker start and end for our own short-lived processes."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Importing the numerical libraries makes a million lasting objects, and scanning them is a third of a start."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
