"""Starts worker processes. Imports next to nothing, so that a worker's start-up can overlap ours."""

import os
import signal
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

# A fork costs no imports, but is safe only on Linux.
_WORKERS_PER_INTERPRETER = 2 if sys.platform == "linux" else 1
# Without these, glibc hands each parsed tree's memory back to the kernel, which halves the parser's speed.
_MALLOC_THRESHOLDS = {"MALLOC_TRIM_THRESHOLD_": str(24 * 2**20), "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20)}
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}  # a quarter of the page faults
_launched_early: list[Interpreter] = []


class Interpreter(NamedTuple):
    """A Python process that we started. It does its imports, then forks until there is a worker for each socket."""

    process: subprocess.Popen[bytes]
    sockets: list[socket.socket]

    def is_running(self) -> bool:
        return self.process.poll() is None

    def kill(self) -> None:
        """Ends it, with its fork and any browser."""
        if self.is_running():
            with suppress(OSError):  # it has just ended by itself
                if sys.platform == "win32":
                    self.process.kill()
                else:
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()


def cores() -> int:
    return os.process_cpu_count() or 1


@contextmanager
def head_start(wanted: bool) -> Iterator[None]:
    """Launches now the workers that a crawl will ask for once it has been imported; ends them if it does not."""
    if wanted and not _launched_early:
        with suppress(OSError):  # the crawl tries again, and says why it failed
            _launched_early.append(launch())
    try:
        yield
    finally:
        with suppress(IndexError):
            unused = _launched_early.pop()
            unused.kill()
            for end in unused.sockets:
                end.close()


def launch() -> Interpreter:
    """The interpreter that had a head start, or a new one. Raises OSError."""
    with suppress(IndexError):
        return _launched_early.pop()
    if not sys.executable or getattr(sys, "frozen", False):
        raise OSError("this program has no Python interpreter to run")
    if sys.platform == "win32":
        from crawler.pools.windows import start_with_socket

        process, end = start_with_socket(_command([]), _environment())
        return Interpreter(process, [end])
    return _start_with_inherited_sockets()


def _start_with_inherited_sockets() -> Interpreter:
    with ExitStack() as close_always, ExitStack() as close_on_failure:
        sockets, descriptors = [], []
        for _ in range(_WORKERS_PER_INTERPRETER):
            ours, theirs = socket.socketpair()
            sockets.append(close_on_failure.enter_context(ours))
            descriptors.append(close_always.enter_context(theirs).fileno())
        process = subprocess.Popen(
            _command(descriptors),
            env=_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=descriptors,
            start_new_session=True,  # Ctrl-C is for the coordinator; a worker ends when its socket closes
        )
        close_on_failure.pop_all()
    return Interpreter(process, sockets)


def _command(descriptors: list[int]) -> list[str]:
    """Not multiprocessing, which would run the caller's script again."""
    path = [entry for entry in sys.path if isinstance(entry, str)]
    code = f"import sys; sys.path[:] = {path!r}; from crawler.pools.child import main; main({descriptors})"
    return [sys.executable, "-c", code]


def _environment() -> dict[str, str]:
    # Our thresholds win over inherited ones: Dask's nanny sets a tiny one for its own workers.
    return _HUGE_PAGES | dict(os.environ) | _MALLOC_THRESHOLDS
