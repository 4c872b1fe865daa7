"""Limits on a worker process, so that one hostile page cannot take the machine. The process ends at a limit."""

import faulthandler
import mmap
import os
import signal
import sys
from pathlib import Path
from time import monotonic

MEMORY_LIMIT = 900 * 2**20
PARSE_SECONDS = 3.0  # of CPU for one page
_BYTES_PER_FURTHER_SECOND = 8 * 2**20 / PARSE_SECONDS
HARMLESS_SIZE = 6000  # our parser is quick on any page this small, so it is not worth a system call
_SLACK = 0.1  # seconds, so that one system call serves many quick pages
_ELAPSED_PER_CPU_SECOND = 5  # Windows can only time by the clock, and the machine may be busy


def limit_memory() -> None:
    if sys.platform == "linux":
        import resource

        limit = _reserved_memory() + MEMORY_LIMIT
        soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
        if soft == resource.RLIM_INFINITY or soft > limit:
            resource.setrlimit(resource.RLIMIT_DATA, (limit, hard))


def _reserved_memory() -> int:
    """What counts against the limit without being in use. mimalloc, for one, reserves a GiB when it starts."""
    try:
        _, resident_pages, _, _, _, data_pages, _ = map(int, Path("/proc/self/statm").read_text().split())
    except OSError:  # /proc is not mounted
        return 0
    return max(0, data_pages - resident_pages) * mmap.PAGESIZE


class ParseTimer:
    """Ends the process if one page takes too long, since nothing can interrupt the parser."""

    def __init__(self, seconds: float, harmless_size: int) -> None:
        self._seconds, self._harmless_size = seconds, harmless_size
        self._lasts_until = 0.0  # at the least, since CPU time passes no faster than the clock's; 0 while it is stopped
        if sys.platform == "win32":
            self._nowhere = os.open(os.devnull, os.O_WRONLY)

    def guard(self, size: int) -> None:
        """Leaves time for a page of `size` bytes, or stops for 0."""
        if size == 0 and self._lasts_until:
            self._lasts_until = 0.0
            self._set(0)
        elif size > self._harmless_size or (size and self._lasts_until):
            seconds, now = self._seconds + size / _BYTES_PER_FURTHER_SECOND, monotonic()
            spare = self._lasts_until - (now + seconds)
            if not 0 <= spare <= 2 * _SLACK:
                self._lasts_until = now + seconds + _SLACK
                self._set(seconds + _SLACK)

    def _set(self, seconds: float) -> None:
        if sys.platform != "win32":
            signal.setitimer(signal.ITIMER_PROF, seconds)  # SIGPROF has no handler, so it kills
        elif seconds:  # faulthandler's thread runs even while the parser holds the GIL
            faulthandler.dump_traceback_later(seconds * _ELAPSED_PER_CPU_SECOND, file=self._nowhere, exit=True)
        else:
            faulthandler.cancel_dump_traceback_later()
