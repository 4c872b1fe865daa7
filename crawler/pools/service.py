"""The worker's end of the wire."""

import asyncio
import os
import pickle
import socket
import time
import traceback
from typing import Any

from crawler import descriptors
from crawler.errors import CrawlerError
from crawler.pools.parse_guard import HARMLESS_SIZE, PARSE_SECONDS, ParseTimer, limit_memory
from crawler.pools.quick_aiohttp import load_ca_certificates
from crawler.pools.wire import HEARTBEAT, Wire
from crawler.worker.messages import Batch, Setup
from crawler.worker.worker import Worker

_HEARTBEAT_SECONDS = 0.5


class Service:
    """Answers the coordinator's requests in a worker process. Each batch runs as a task."""

    def __init__(self) -> None:
        self._worker: Worker | None = None
        self._batches: set[asyncio.Task[None]] = set()
        self._closed = asyncio.Event()
        self._wire = Wire(self._receive, self._closed.set)

    async def serve(self, end: socket.socket) -> None:
        """Returns when the coordinator closes the socket, or dies."""
        end.set_inheritable(False)  # a browser would keep it open after our death
        await asyncio.get_running_loop().create_connection(lambda: self._wire, sock=end)
        heartbeats = asyncio.create_task(self._send_heartbeats())
        await self._closed.wait()
        tasks = [heartbeats, *self._batches]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        if self._worker:
            await self._worker.close()

    async def _send_heartbeats(self) -> None:
        """Tells the watchdog that a long wait, such as a Crawl-delay, is no hang."""
        while True:
            await asyncio.sleep(_HEARTBEAT_SECONDS)
            if self._batches:
                self._reply(HEARTBEAT, None)

    def _receive(self, message: tuple[Any, ...]) -> None:
        match message:
            case ("visit", number, batch):
                task = asyncio.create_task(self._visit(number, batch))
                self._batches.add(task)
                task.add_done_callback(self._batches.discard)
            case ("halt",) if self._worker:
                self._worker.halt()
            case ("setup", number, pickled):
                try:
                    self._worker = _limited_worker(pickle.loads(pickled))
                    self._reply(number, (os.getpid(), descriptors.most_connections()))
                except Exception as error:
                    self._reply(number, _portable(error))

    async def _visit(self, number: int, batch: Batch) -> None:
        assert self._worker
        try:
            self._reply(number, await self._worker.visit(batch))
        except Exception as error:
            self._reply(number, _portable(error))

    def _reply(self, number: int, outcome: object) -> None:
        self._wire.send(number, outcome, time.process_time())


def _limited_worker(setup: Setup) -> Worker:
    options = setup.options
    if _is_users_code(options.client) or _is_users_code(options.analyzer):
        load_ca_certificates()
    if options.analyzer:  # it may rightly be slow or large, on a page of any size
        timer = ParseTimer(max(PARSE_SECONDS, options.timeout), harmless_size=0)
    else:
        timer = ParseTimer(PARSE_SECONDS, HARMLESS_SIZE)
        if not options.render:  # a browser would inherit the limit
            limit_memory()
    return Worker(setup, timer.guard)


def _is_users_code(part: object) -> bool:
    return part is not None and not type(part).__module__.startswith("crawler.")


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
