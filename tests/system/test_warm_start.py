"""Scripts that hand themselves over behave as if they had run on their own, less the imports."""

import json
import signal
import sys

import pytest

from support.system import call

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="jobs start warm only on Linux")

SCRIPT = """
import json, os, signal, sys, time
from pathlib import Path
from sigproof.runtime.warm_start import hand_over

hand_over()
state = {"warm": "colorsys" in sys.modules, "pid": os.getpid(), "parent": os.getppid(), "mark": os.getenv("MARK")}
import colorsys
state["changed"] = hasattr(colorsys, "changed")
colorsys.changed = True
Path("partial").write_text(json.dumps(state))
Path("partial").rename("state.json")
exec(sys.argv[1])
"""
RUN = """
import json, os, psutil, subprocess, sys, time
from pathlib import Path
from sigproof.runtime.warm_start import keep_warm

def start(action="", **options):
    Path("state.json").unlink(missing_ok=True)
    return subprocess.Popen([sys.executable, Path("script.py").absolute(), action], **options)

def state(folder="."):
    while not Path(folder, "state.json").exists():
        time.sleep(0.01)
    return json.loads(Path(folder, "state.json").read_text())

def finished(action="", **options):
    return {"status": start(action, **options).wait(), **state(options.get("cwd", "."))}

keep_warm()
"""


@pytest.fixture
def outcome(tmp_path):
    """What `result` is after these lines, in a process that keeps scripts warm."""
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(*lines):
        program = "\n".join([RUN, *lines, "print(json.dumps(result), flush=True)"])
        return json.loads(call([sys.executable, "-c", program], tmp_path).splitlines()[-1])

    return run


def test_later_scripts_keep_the_imports_and_nothing_else(outcome, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    first, second = outcome(
        "result = finished(), finished(cwd='elsewhere', env=os.environ | {'MARK': 'own'})"
    )
    assert (first["warm"], first["changed"], first["mark"]) == (False, False, None)
    assert (second["warm"], second["changed"], second["mark"]) == (True, False, "own")


def test_a_script_ends_as_its_fork_does(outcome):
    actions = ["sys.exit(65)", "1 / 0", "signal.raise_signal(signal.SIGKILL)", ""]
    assert outcome(f"result = [finished(action)['status'] for action in {actions}]") == [
        65,
        1,
        -signal.SIGKILL,
        0,
    ]


def test_scripts_run_side_by_side_and_a_killed_one_takes_its_fork_along(outcome):
    assert outcome(
        "slow = start('time.sleep(600)')",
        "fork = psutil.Process(state()['pid'])",
        "other = finished()",
        "result = [other['status'], fork.is_running(), fork.pid != slow.pid]",
        "slow.kill()",
        "fork.wait(60)",
    ) == [0, True, True]


def test_a_script_that_leaves_worker_processes_ends_cleanly(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    action = "import joblib; print(joblib.Parallel(2)([joblib.delayed(abs)(-1)]))"
    assert call([sys.executable, "-c", RUN + f"start({action!r}).wait(120)"], tmp_path) == "[1]\n"


def test_without_the_warm_process_a_script_runs_on_its_own(outcome):
    alone = outcome(
        "server = psutil.Process(finished()['parent'])",
        "server.kill()",
        "server.wait(60)",
        "result = finished()",
    )
    assert (alone["status"], alone["warm"]) == (0, False)


def test_a_script_that_has_started_is_not_run_a_second_time(outcome):
    assert outcome(
        'script = start(\'os.kill(os.getppid(), 9); open("runs", "a").write("x")\')',
        "result = script.wait(), Path('runs').read_text()",
    ) == [1, "x"]


def test_the_warm_process_ends_with_a_killed_run(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    # `call` returns only when nothing holds the run's output open any more.
    program = RUN + "print(finished()['status'], flush=True); os.kill(os.getpid(), 9)"
    assert call([sys.executable, "-c", program], tmp_path, succeeds=False) == "0\n"
