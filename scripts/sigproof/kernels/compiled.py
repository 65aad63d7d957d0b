"""The decorator for numba kernels: compiled once per install, and free of the interpreter lock."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, config

from sigproof.runtime.fingerprint import fingerprint, with_imports


@cache
def _kernel_sources(file: Path) -> str:
    return fingerprint(with_imports([file]))


class _StampedWithImports:
    """numba watches only a kernel's own file, though it compiles in kernels and constants from others."""

    _py_file: str
    _lineno: int

    def get_disambiguator(self) -> str:
        """Part of the cache file's name. numba would unpickle an old file, renamed types and all, to see its age."""
        return f"{self._lineno}-{_kernel_sources(Path(self._py_file))}"


class ChosenFolder(_StampedWithImports, caching.UserProvidedCacheLocator):
    pass


class BesideSource(_StampedWithImports, caching.InTreeCacheLocator):
    pass


class UserCache(_StampedWithImports, caching.UserWideCacheLocator):
    pass


_LOCATORS = ",".join(f"{__name__}.{locator.__name__}" for locator in (ChosenFolder, BesideSource, UserCache))


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` with a disk cache. Run kernels on several cores with `parallel.thread_map`."""
    if function is None:
        return partial(kernel, **options)
    # The setting is global, and other libraries' kernels should keep theirs.
    others = config.CACHE_LOCATOR_CLASSES  # type: ignore[attr-defined]
    config.CACHE_LOCATOR_CLASSES = _LOCATORS  # type: ignore[attr-defined]
    try:
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_LOCATOR_CLASSES = others  # type: ignore[attr-defined]
