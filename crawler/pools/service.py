"""The worker's end of the wire: runs each batch as a task, within limits of time and memory."""

import asyncio
import os
import pickle
import signal
import socket
import sys
import time
import traceback
from typing import Any

from crawler.errors import CrawlerError
from crawler.pools.wire import Wire
from crawler.worker.messages import Batch, Setup
from crawler.worker.worker import Worker

MEMORY_LIMIT = 900 * 2**20
PARSE_SECONDS = 3.0  # of CPU for one page, and as much again for each 8 MiB
_HARMLESS_SIZE = 6000


class Service:
    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._tasks: set[asyncio.Task[None]] = set()
        self._parse_seconds = PARSE_SECONDS
        self._timing = False

    async def serve(self, number: int) -> None:
        if sys.platform == "win32":
            end = socket.fromshare(sys.stdin.buffer.read())
        else:
            end = socket.socket(fileno=number)
        end.set_inheritable(False)
        closed = asyncio.Event()
        self._wire = Wire(self._receive, closed.set)
        await asyncio.get_running_loop().create_connection(lambda: self._wire, sock=end)
        await closed.wait()
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._worker:
            await self._worker.close()

    def _receive(self, message: tuple[Any, ...]) -> None:
        match message:
            case ("visit", number, batch):
                task = asyncio.create_task(self._visit(number, batch))
                self._tasks.add(task)
                task.add_done_callback(self._tasks.discard)
            case ("halt",) if self._worker:
                self._worker.halt()
            case ("setup", number, pickled):
                try:
                    self._set_up(pickle.loads(pickled))
                    self._reply(number, os.getpid())
                except Exception as error:
                    self._reply(number, _portable(error))

    def _set_up(self, setup: Setup) -> None:
        options = setup.options
        if options.analyzer:
            self._parse_seconds = max(PARSE_SECONDS, options.timeout)
        elif sys.platform == "linux" and not options.render:  # a browser would inherit the limit
            import resource

            soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
            if not 0 <= soft < MEMORY_LIMIT:
                resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_LIMIT, hard))
        self._worker = Worker(setup, self._guard)

    def _guard(self, size: int) -> None:
        # Nothing can interrupt the parser, so the timer's signal ends the process; the pool then finds the page.
        if sys.platform != "win32" and (self._timing or size > _HARMLESS_SIZE):
            self._timing = size > 0
            signal.setitimer(signal.ITIMER_PROF, size and self._parse_seconds + PARSE_SECONDS * size / 2**23)

    async def _visit(self, number: int, batch: Batch) -> None:
        assert self._worker
        try:
            self._reply(number, await self._worker.visit(batch))
        except Exception as error:
            self._reply(number, _portable(error))

    def _reply(self, number: int, outcome: object) -> None:
        self._wire.send(number, outcome, time.process_time())


def _portable(error: Exception) -> Exception:
    """The error as the coordinator can raise it, with this side's traceback as a note."""
    if isinstance(error, CrawlerError):
        return error
    trace = "In a worker process:\n" + "".join(traceback.format_exception(error))
    try:
        error = pickle.loads(pickle.dumps(error))
    except Exception:
        error = RuntimeError(repr(error))
    error.add_note(trace)
    return error
