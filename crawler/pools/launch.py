"""Starts worker processes. Imports next to nothing, so that a worker's start-up can overlap ours."""

import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NamedTuple

CAN_LAUNCH = bool(sys.executable) and not getattr(sys, "frozen", False)
# Without these, glibc hands each parsed tree's memory back to the kernel, which halves the parser's speed.
_MALLOC = {
    "MALLOC_TRIM_THRESHOLD_": str(24 * 2**20),
    "MALLOC_MMAP_THRESHOLD_": str(8 * 2**20),
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",  # transparent huge pages: a quarter of the page faults
}
_early: list["Family"] = []


class Family(NamedTuple):
    """One interpreter that forks into a worker for each socket, after importing what they share."""

    process: "subprocess.Popen[bytes]"
    sockets: list[socket.socket]


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def head_start(wanted: bool) -> Iterator[None]:
    """Launches now the workers that a crawl will ask for once it has been imported; ends them if it does not."""
    if wanted and CAN_LAUNCH and not _early:
        _early.append(launch())
    try:
        yield
    finally:
        with suppress(IndexError):
            family = _early.pop()
            for end in family.sockets:
                end.close()
            family.process.kill()
            family.process.wait()


def launch() -> Family:
    with suppress(IndexError):
        return _early.pop()
    pairs = [socket.socketpair() for _ in range(2 if sys.platform == "linux" else 1)]
    theirs = [pair[1] for pair in pairs]
    numbers = [end.fileno() for end in theirs]
    path = [entry for entry in sys.path if isinstance(entry, str)]
    # Not multiprocessing, which would run the caller's script again.
    code = f"import sys; sys.path[:] = {path!r}; from crawler.pools.child import main; main({numbers})"
    windows = sys.platform == "win32"
    process = subprocess.Popen(
        [sys.executable, "-c", code],
        env=_MALLOC | dict(os.environ),
        stdin=subprocess.PIPE if windows else subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        pass_fds=() if windows else numbers,
        start_new_session=True,  # Ctrl-C is for the coordinator; a worker ends when its socket closes
    )
    if sys.platform == "win32":
        process.stdin.write(theirs[0].share(process.pid))
        process.stdin.close()
    for end in theirs:
        end.close()
    return Family(process, [pair[0] for pair in pairs])
