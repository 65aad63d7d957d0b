"""Running scripts in forks of one process that keeps their imports, which take longer than many a job.

A script still starts as usual, and then calls `hand_over`. Where no such process answers, it simply goes on.
"""

import atexit
import gc
import os
import runpy
import signal
import socket
import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module
from multiprocessing import Pipe, active_children
from multiprocessing.connection import Client, Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from sigproof.runtime.startup import ONE_BLAS_THREAD, collect_garbage_rarely

_ADDRESS = "SIGPROOF_WARM_START"


def keep_warm(*modules: str) -> None:
    """Start the process that serves the scripts started from this one, and ends with it.

    It imports `modules` at once, and whatever else a script has imported when that script ends.
    """
    if sys.platform != "linux":  # macOS's system libraries do not survive a fork
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        # Whoever reaches the socket can run code as this user.
        private = TemporaryDirectory(prefix="sigproof-")
        atexit.register(private.cleanup)
        listener.bind(str(Path(private.name, "socket")))
        listener.listen(socket.SOMAXCONN)
        server = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(listener.fileno()), *modules],
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            env=os.environ | ONE_BLAS_THREAD,
        )
        atexit.register(server.communicate)
        os.environ[_ADDRESS] = listener.getsockname()


def hand_over() -> None:
    """Have the running script run in a fork of the warm process, and end as that does."""
    if not (address := os.environ.pop(_ADDRESS, None)):
        return
    try:
        server = Client(address)
        server.send((sys.argv, Path.cwd(), dict(os.environ)))
        server.recv()
    except (OSError, EOFError):
        return
    try:
        status = server.recv()
    except (OSError, EOFError):
        sys.exit("The process that started this job ended before it did. Run the same command again.")
    if status < 0:  # killed, as when memory runs out
        signal.raise_signal(-status)
    sys.exit(status)


def _run_script(
    caller: Connection, report: Connection, script: list[str], folder: Path, environment: dict
) -> None:
    caller.send("started")
    sys.argv = script
    os.chdir(folder)
    os.environ.update(environment)
    runpy.run_path(sys.argv[0], run_name="__main__")
    with suppress(OSError):
        report.send(list(sys.modules))
    if not active_children():  # only they need the interpreter's slow, orderly end
        sys.stdout.flush()
        os._exit(0)


class _Fork(NamedTuple):
    """One script at work, for the `caller` that handed it over and now waits."""

    pid: int
    caller: Connection
    report: Connection

    def finish(self) -> list[str]:
        """Pass on the exit status, and return the modules that the script imported."""
        modules = []
        if self.caller.poll():  # it has nothing more to say, so it was killed
            os.kill(self.pid, signal.SIGKILL)
        with suppress(EOFError, OSError), self.report:
            modules = self.report.recv()
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with suppress(OSError), self.caller:
            self.caller.send(status)
        return modules


def _keep(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(Exception):  # aliases, and whatever loads only within its script
            import_module(name)
    gc.freeze()  # a fork that scanned these objects would have to copy them


def _serve(listener: socket.socket) -> tuple[Any, ...]:
    """Returns only in a fork, with the arguments of `_run_script`.

    The fork can thus end as any program does. One from `multiprocessing` would wait for joblib's idle workers.
    """
    forks: dict[Any, _Fork] = {}
    parent = sys.stdin.fileno()  # a pipe that closes when the run ends, however it ends
    with suppress(KeyboardInterrupt), listener:
        _keep(sys.argv[2:])
        while parent not in (ready := wait([parent, *forks, listener])):
            if fork := next((forks[end] for end in ready if end in forks), None):
                del forks[fork.caller], forks[fork.report]
                _keep(fork.finish())
                continue
            caller, (report, to_report) = Connection(listener.accept()[0].detach()), Pipe(duplex=False)
            try:
                request = caller.recv()
                if not (pid := os.fork()):
                    return caller, to_report, *request
            except (EOFError, OSError):  # the caller is gone, or must do without a fork
                caller.close()
            else:
                forks |= dict.fromkeys((caller, report), _Fork(pid, caller, report))
            to_report.close()
    sys.exit()


if __name__ == "__main__":
    collect_garbage_rarely()
    _run_script(*_serve(socket.socket(fileno=int(sys.argv[1]))))
