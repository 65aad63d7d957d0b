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
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Client, Connection, wait
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sigproof.startup import ONE_BLAS_THREAD, collect_garbage_rarely

_ADDRESS = "SIGPROOF_WARM_START"


def keep_warm(*modules: str) -> None:
    """Start the process that serves the scripts started from this one, and ends with it.

    It imports `modules` at once, and whatever else a script has imported when that script ends.
    """
    if sys.platform != "linux":  # macOS's system libraries do not survive a fork
        return
    with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
        private = TemporaryDirectory(
            prefix="sigproof-"
        )  # whoever reaches the socket can run code as this user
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
    if address := os.environ.pop(_ADDRESS, None):
        with suppress(OSError, EOFError), Client(address) as server:
            server.send((sys.argv, Path.cwd(), dict(os.environ)))
            status = server.recv()
            if status < 0:  # killed, as when memory runs out
                signal.raise_signal(-status)
            sys.exit(status)


def _run_script(arguments: list[str], folder: Path, environment: dict[str, str], report: Connection) -> None:
    sys.argv = arguments
    os.chdir(folder)
    os.environ.update(environment)
    runpy.run_path(arguments[0], run_name="__main__")
    report.send(list(sys.modules))


class _Fork:
    """One script at work, for the process that handed it over and now waits."""

    def __init__(self, caller: Connection) -> None:
        self.caller, (self.report, to_report) = caller, Pipe(duplex=False)
        with to_report:
            self.process = get_context("fork").Process(target=_run_script, args=(*caller.recv(), to_report))
            self.process.start()

    def finish(self) -> list[str]:
        """Pass on the exit status, and return the modules that the script imported."""
        modules = []
        if self.caller.poll():  # it has nothing more to say, so it was killed
            self.process.kill()
        with suppress(EOFError, OSError), self.report:
            modules = self.report.recv()
        self.process.join()
        with suppress(OSError), self.caller:
            self.caller.send(self.process.exitcode)
        return modules


def _keep(modules: Iterable[str]) -> None:
    for name in modules:
        with suppress(ImportError):  # aliases, and what only the script's own path leads to
            import_module(name)
    gc.freeze()  # a fork that scanned these objects would have to copy them


def _serve(listener: socket.socket) -> None:
    forks: dict[Any, _Fork] = {}
    parent = sys.stdin.fileno()  # a pipe that closes when the run ends, however it ends
    while parent not in (ready := wait([parent, *forks, listener])):
        if fork := next((forks[end] for end in ready if end in forks), None):
            del forks[fork.caller], forks[fork.report]
            _keep(fork.finish())
        else:
            with suppress(EOFError, OSError):  # the caller is gone, or must do without a fork
                fork = _Fork(Connection(listener.accept()[0].detach()))
                forks |= {fork.caller: fork, fork.report: fork}


if __name__ == "__main__":
    collect_garbage_rarely()
    with suppress(KeyboardInterrupt), socket.socket(fileno=int(sys.argv[1])) as listening:
        os.register_at_fork(after_in_child=listening.close)
        _keep(sys.argv[2:])
        _serve(listening)
