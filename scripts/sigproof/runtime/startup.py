"""A quicker start and end for short-lived processes."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType
from typing import Any

# Threads go to our own kernels. BLAS rounds differently on several, and tables must not depend on the cores.
ONE_BLAS_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def collect_garbage_rarely() -> None:
    """Importing the numerical libraries makes a million lasting objects, and scanning them is a third of a start."""
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)


class _Postponed(ModuleType):
    def withdraw(self) -> None:
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]

    def __getattr__(self, name: str) -> Any:
        self.withdraw()
        return getattr(import_module(self.__name__), name)


@contextmanager
def postponing(module: str) -> Iterator[None]:
    """Within this block, importing the module loads nothing until it is used.

    scikit-learn imports scipy.stats, which few studies use and which takes a quarter of a job's start.
    """
    sys.modules.setdefault(module, stand_in := _Postponed(module))
    try:
        yield
    finally:
        stand_in.withdraw()
