"""The decorator for numba kernels: compiled once per install, and free of the interpreter lock."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching
from numba.core.runtime import rtsys

from sigproof.runtime.fingerprint import fingerprint, with_imports


@cache
def _kernel_sources(file: Path) -> str:
    """numba watches only a kernel's own file, though it compiles in kernels and constants from others."""
    return fingerprint(with_imports([file]))


class _FilePerKey(caching.IndexDataCacheFile):
    """One file for each key (argument types and processor), named by it and holding it.

    numba numbers its files in a shared index without a lock, so two jobs can file one's code under the other's key.
    """

    def _name(self, key: Any) -> str:
        digest = sha256(repr((self._version, self._source_stamp, key)).encode()).hexdigest()
        return f"{self._index_name.removesuffix('.nbi')}.{digest[:24]}.nbc"

    def save(self, key: Any, data: Any) -> None:
        self._save_data(self._name(key), (key, data))  # renamed into place once whole

    def load(self, key: Any) -> Any:
        try:
            stored_key, data = self._load_data(self._name(key))
        except Exception:  # absent or damaged: compile again
            return None
        return data if stored_key == key else None


class _KernelCache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        sources = _kernel_sources(Path(function.__code__.co_filename))
        self._cache_file = _FilePerKey(self.cache_path, self._impl.filename_base, sources)

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first import all that it needs to compile, which takes each job 0.3 s."""
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk only costs the next job time
            super().save_overload(sig, data)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """`numba.njit` with a disk cache. Run kernels on several cores with `parallel.thread_map`."""
    if function is None:
        return partial(kernel, **options)
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled = numba.njit(**options)(function)
    with suppress(RuntimeError):  # no folder is writable, so each process compiles for itself
        compiled._cache = _KernelCache(function)
    return compiled


# These cannot allocate, so they count no references, and are quicker to call and to compile.
lean_kernel = kernel(_nrt=False)
inlined_kernel = lean_kernel(forceinline=True)
inner_kernel = kernel(_nrt=False, no_cpython_wrapper=True)  # only for other kernels: Python cannot call it
