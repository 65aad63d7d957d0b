"""After SIGKILL or a full disk, the same command finishes with the tables of an unbroken run."""

import os
import resource
import shutil
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import psutil
import pytest

from support.system import RUN, SIGPROOF, run, tables, the_one_error, write_study

pytestmark = pytest.mark.slow


def wait_until(condition):
    deadline = time.monotonic() + 600
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@contextmanager
def killed_after(folder, pattern):
    """Start a run, pause it once a file appears, and kill its whole process group on leaving."""
    process = subprocess.Popen([*SIGPROOF, "run", *RUN], cwd=folder, start_new_session=True)
    jobs = []
    try:
        wait_until(lambda: any(folder.glob(pattern)) or process.poll() is not None)
        assert process.poll() is None, f"the run ended before {pattern}"
        os.killpg(process.pid, signal.SIGSTOP)
        jobs = psutil.Process(process.pid).children(recursive=True)
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        wait_until(lambda: not any(map(is_alive, jobs)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.NoSuchProcess:
        return False


def test_killed_at_several_points(unbroken, tmp_path):
    write_study(tmp_path)
    results = tmp_path / "results/tiny"
    with killed_after(tmp_path, ".snakemake/locks/*.output.lock"):
        assert "still working" in the_one_error(run(tmp_path, *RUN, succeeds=False))
    with killed_after(tmp_path, "results/tiny/splits.tsv"):  # the first of its job's two outputs
        pass
    (results / "splits.tsv").write_text("half a ta")
    (results / ".partial-1-predictions.tsv").write_text("half a ta")
    with killed_after(tmp_path, "results/tiny/tables/*.tsv"):
        first_fold = (results / "work/predictions.pickle").stat().st_mtime_ns
    with killed_after(tmp_path, "logs/tiny/report.log") as process:
        process.kill()  # Snakemake alone, as when memory runs out
        process.wait()
        assert "still working" in the_one_error(run(tmp_path, *RUN, succeeds=False))

    run(tmp_path, *RUN)
    assert tables(tmp_path) == tables(unbroken)
    assert (results / "work/predictions.pickle").stat().st_mtime_ns == first_fold
    assert not list(tmp_path.rglob(".partial-*"))


def test_ctrl_c_stops_the_jobs_without_tracebacks(unbroken, tmp_path):
    def as_in_a_terminal():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    write_study(tmp_path, permutations=19)
    options = {
        "start_new_session": True,
        "preexec_fn": as_in_a_terminal,
        "stderr": subprocess.PIPE,
        "text": True,
    }
    process = subprocess.Popen([*SIGPROOF, "run", *RUN], cwd=tmp_path, **options)
    wait_until(lambda: any(tmp_path.glob("logs/tiny/permute-*")) or process.poll() is not None)
    os.killpg(process.pid, signal.SIGINT)
    printed = process.communicate(timeout=120)[1]
    assert process.returncode != 0
    assert "Traceback" not in printed
    assert "Exception" not in printed
    run(write_study(tmp_path), *RUN)
    assert tables(tmp_path) == tables(unbroken)


def test_lock_of_a_run_on_another_machine_is_kept(tmp_path):
    with killed_after(write_study(tmp_path), ".snakemake/incomplete/*"):
        pass
    (tmp_path / ".snakemake/sigproof-run").write_text("another-machine")
    for _ in range(2):
        assert "--unlock" in the_one_error(run(tmp_path, *RUN, succeeds=False))
    run(tmp_path, "--unlock", *RUN)
    assert not list(tmp_path.glob(".snakemake/locks/*"))


@pytest.fixture
def with_room(tmp_path):
    """Run in tmp_path with room for so many bytes more: on a small disk, or else in each file."""
    mount = ["mount", "-t", "tmpfs", "-o", "size=8m", "tmpfs", tmp_path]
    mounted = subprocess.run(mount, capture_output=True).returncode == 0

    def run_with_room(room):
        if not mounted:
            limit = resource.RLIMIT_FSIZE, (room, room)
            return run(tmp_path, *RUN, succeeds=False, preexec_fn=lambda: resource.setrlimit(*limit))
        (tmp_path / "filler").write_bytes(bytes(shutil.disk_usage(tmp_path).free - room))
        output = run(tmp_path, *RUN, succeeds=False)
        (tmp_path / "filler").unlink()
        return output

    yield run_with_room
    if mounted:
        subprocess.run(["umount", tmp_path], check=True)


def test_disk_fills_at_several_points(unbroken, tmp_path, with_room):
    write_study(tmp_path)
    cohort, word = (
        (unbroken / "results/tiny" / name).stat().st_size for name in ("work/cohort.pickle", "report.docx")
    )
    for room in (0, 12_000, cohort // 2, word - 10_000):
        assert "the disk is full" in the_one_error(with_room(room))
    assert (tmp_path / "results/tiny/work/cohort.pickle").exists()
    run(tmp_path, *RUN)
    assert tables(tmp_path) == tables(unbroken)


def test_no_room_even_for_temporary_files(tmp_path):
    def no_file_may_grow():
        resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

    output = run(write_study(tmp_path), *RUN, succeeds=False, preexec_fn=no_file_may_grow)
    assert "the disk is full" in the_one_error(output)
