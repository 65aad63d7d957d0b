"""Each call of `job` is a new process's view of one kernel: nothing compiled, and the cache on disk."""

import os
import runpy
import subprocess
import sys

import numba
import numpy as np
import pytest
from numba.core import caching

from sigproof.kernels.compiled import kernel
from support.frozen import FROZEN

BY_ROW = np.array([[1.0, 2.0], [3.0, 4.0]])
BY_COLUMN = np.asfortranarray(BY_ROW)


@pytest.fixture
def job(tmp_path, monkeypatch):
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "corner.py").write_text("def corner(matrix):\n    return matrix[1, 0]\n")
    return lambda jit=kernel: jit(runpy.run_path(str(tmp_path / "corner.py"), run_name="sigproof")["corner"])


def race(first, second, monkeypatch):
    """Both jobs read the cache while it is empty. Then the second writes, between the first's index and data."""
    files = caching.IndexDataCacheFile
    save_data = files._save_data

    def overtaken(*arguments):
        patch.setattr(files, "_save_data", save_data)
        second(BY_COLUMN)
        save_data(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(files, "_load_index", lambda _: {})
        patch.setattr(files, "_save_data", overtaken)
        first(BY_ROW)


def test_jobs_that_compile_at_once_cannot_poison_the_cache(job, monkeypatch):
    race(job(), job(), monkeypatch)
    for matrix in (BY_COLUMN, BY_ROW):
        later = job()
        assert later(matrix) == 3
        assert later.stats.cache_hits


def test_a_file_with_other_code_or_half_a_file_is_compiled_again(job, tmp_path):
    job()(BY_ROW)
    (for_rows,) = tmp_path.rglob("*.nbc")
    job()(BY_COLUMN)
    (for_columns,) = set(tmp_path.rglob("*.nbc")) - {for_rows}
    for content in (for_rows.read_bytes(), for_columns.read_bytes()[:500]):
        for_columns.write_bytes(content)
        later = job()
        assert later(BY_COLUMN) == 3
        assert not later.stats.cache_hits


def test_each_processor_has_its_own_file(job, tmp_path, monkeypatch):
    job()(BY_ROW)
    older = job()
    monkeypatch.setattr(type(older.targetctx.codegen()), "magic_tuple", lambda _: ("x86_64", "generic", ""))
    older(BY_ROW)
    assert not older.stats.cache_hits
    assert len(list(tmp_path.rglob("*.nbc"))) == 2


def test_a_full_disk_does_not_stop_a_kernel(job, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert job()(BY_ROW) == 3


def test_a_cached_kernel_runs_without_loading_the_compiler(tmp_path):
    (tmp_path / "ones.py").write_text("import numpy as np\ndef ones(count):\n    return np.ones(count)\n")
    script = (
        "import ones, sys; from sigproof.kernels.compiled import kernel; "
        "print(kernel(ones.ones)(3).sum(), 'numba.np.linalg' in sys.modules)"
    )
    runs = [
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True) for _ in range(2)
    ]
    assert runs == ["3.0 True\n", "3.0 False\n"]


@pytest.mark.slow
def test_a_signature_scores_with_no_writable_cache(tmp_path):
    (tmp_path / "file").touch()  # no folder can be made under a file
    settings = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": "file/cache"}
    files = [FROZEN / "format1" / name for name in ("ridge.zip", "simulated-expression.tsv")]
    printed = subprocess.check_output(
        [sys.executable, "-m", "sigproof", "predict", *files],
        cwd=tmp_path,
        env=os.environ | settings,
        text=True,
    )
    expected = (FROZEN / "format1/ridge.tsv").read_text()
    assert printed.splitlines()[1].startswith(expected.splitlines()[1])
