"""Times a command from start to exit, with the CPU and memory of every process that it starts. Linux only."""

import ctypes
import os
import resource
import signal
import socket
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

SAMPLE_SECONDS = 0.025
PR_SET_CHILD_SUBREAPER = 36


class Run(NamedTuple):
    seconds: float
    cpu: float
    memory: int
    """The highest sum of the processes' resident bytes."""
    status: int


class Family(threading.Thread):
    """Follows the processes that descend from this one and are newer than this object.

    A sample reads only kernel counters. Proportional sizes would walk page tables and stall the tool.
    """

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.known, self.members = _processes(), set[int]()
        self.peak, self.done = 0, threading.Event()

    def run(self) -> None:
        pause = 0.002  # short at first, for commands that end at once
        while not self.done.wait(pause):
            self.refresh()
            pages = sum(int(fields[1]) for pid in self.members if (fields := _read(pid, "statm").split()))
            self.peak = max(self.peak, pages * resource.getpagesize())
            pause = min(pause * 1.2, SAMPLE_SECONDS)

    def refresh(self) -> None:
        now = _processes()
        self.members &= now
        for pid in sorted(now - self.known):
            fields = _read(pid, "stat").rpartition(b")")[2].split()
            if fields and (int(fields[1]) in self.members or int(fields[1]) == os.getpid()):
                self.members.add(pid)
        self.known = now

    def finish(self) -> None:
        """Ends and collects whatever is left, which books its CPU time to this process."""
        self.done.set()
        self.join()
        self.refresh()
        while self.members:
            for pid in self.members:
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            self.refresh()


def measure(command: Sequence[str], folder: Path, env: Mapping[str, str]) -> Run:
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # orphaned workers become ours, and so are counted
    with socket.socket() as dead_end, (folder / "stdout").open("wb") as out, (folder / "stderr").open("wb") as err:
        dead_end.bind(("127.0.0.1", 0))  # never listens: a request for an outside host is refused here
        proxy = f"http://127.0.0.1:{dead_end.getsockname()[1]}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "all_proxy": proxy, "no_proxy": "127.0.0.1"}
        env = {**os.environ, **env, **proxies, **{name.upper(): value for name, value in proxies.items()}}
        family, cpu_before, start = Family(), _cpu_of_children(), time.perf_counter()
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=folder, env=env)
        family.start()
        try:
            status = process.wait()
            seconds = time.perf_counter() - start
        finally:
            family.finish()
    return Run(seconds, _cpu_of_children() - cpu_before, family.peak, status)


def _cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _processes() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}  # noqa: PTH208 (a Path for each is slow)


def _read(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read(1024)
    except OSError:  # it has just ended
        return b""
