"""Worker processes: started while they help, replaced when they die."""

import asyncio
import logging
import math
import os
import signal
import socket
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from typing import Any, Self

from crawler.errors import CrawlerError
from crawler.options.crawl import CrawlOptions
from crawler.pools.launch import Family, cores, launch
from crawler.pools.pool import NotPortable, Pool
from crawler.pools.wire import Wire
from crawler.results import Reason
from crawler.worker.messages import Batch, Visit

log = logging.getLogger("crawler")
MOST_PROCESSES = 16  # by default; one coordinator cannot feed more
_SECONDS_TO_EXIT = 3.0


class Died(Exception):
    pass


class Child:
    """The coordinator's end of one worker process."""

    def __init__(self) -> None:
        self.wire = Wire(self._receive, self._lost)
        self.waiting: dict[int, asyncio.Future[Any]] = {}
        self.pid, self.cpu, self.heard_at, self.alive = 0, 0.0, 0.0, True
        self._numbers = count()

    async def ask(self, question: str, content: object) -> Any:
        if not self.alive:
            raise Died
        if not self.waiting:
            self.heard_at = time.monotonic()
        number = next(self._numbers)
        answer = self.waiting[number] = asyncio.get_running_loop().create_future()
        self.wire.send(question, number, content)
        return await answer

    def _receive(self, message: tuple[int, Any, float]) -> None:
        number, outcome, self.cpu = message
        self.heard_at = time.monotonic()
        answer = self.waiting.pop(number)
        if not answer.done():
            (answer.set_exception if isinstance(outcome, Exception) else answer.set_result)(outcome)

    def _lost(self) -> None:
        self.alive = False
        for answer in self.waiting.values():
            if not answer.done():
                answer.set_exception(Died())


class ProcessPool(Pool):
    def __init__(self, options: CrawlOptions, setup: bytes) -> None:
        self._setup = setup
        self._wanted = options.processes or 1
        # One browser already spreads over the cores.
        self._most = options.processes or (1 if options.render else min(cores(), MOST_PROCESSES))
        # A page under a Crawl-delay takes as long as it has parts, and a browser is slow to remove its profile.
        self._silence_limit = math.inf if options.render else 60 + 8 * options.timeout
        self._seconds_to_exit = _SECONDS_TO_EXIT * (5 if options.render else 1)
        self._families: list[Family] = []
        self._spare: list[socket.socket] = []
        self._started: list[Child] = []
        self._ready: list[Child] = []
        self._hiring: asyncio.Task[None] | None = None
        self._deaths: Counter[str] = Counter()  # of the workers that held each URL
        self._quarantine = asyncio.Lock()
        self._loner: Child | None = None
        self._last_look = (0.0, 0.0, 0.0)

    @classmethod
    async def open(cls, options: CrawlOptions, setup: bytes) -> Self:
        pool = cls(options, setup)
        try:
            await pool._hire()
        except BaseException as error:
            await pool.close()
            if isinstance(error, ImportError | AttributeError) and (options.client or options.analyzer):
                raise NotPortable(error) from None
            raise
        return pool

    async def visit(self, batch: Batch) -> list[Visit]:
        if self._deaths and any(self._deaths[url] > 1 for url in batch.urls):
            return await self._visit_alone(batch)
        while not (ready := [child for child in self._ready if child.alive]):
            self.tend(0)
            assert self._hiring
            await asyncio.shield(self._hiring)
        try:
            visits: list[Visit] = await min(ready, key=lambda child: len(child.waiting)).ask("visit", batch)
        except Died:
            self._deaths.update(batch.urls)
            return []
        return visits

    def halt(self) -> None:
        for child in self._ready:
            child.wire.send("halt")

    def tend(self, backlog: int) -> None:
        now = time.monotonic()
        for child in self._started:
            if child.alive and child.pid and child.waiting and now - child.heard_at > self._silence_limit:
                with suppress(OSError):
                    os.kill(child.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
        if self._hiring and not self._hiring.done():
            return
        if self._hiring:
            self._hiring.result()
        if not all(child.alive for child in self._ready):
            log.warning("A worker process died; its pages go to a new one.")
            self._ready = [child for child in self._ready if child.alive]
        if self._wanted == len(self._ready) < self._most and self._another_would_help(backlog, now):
            self._wanted += 1
        if len(self._ready) < self._wanted:
            self._hiring = asyncio.create_task(self._hire())

    def pids(self) -> list[int]:
        return [child.pid for child in self._started if child.alive and child.pid]

    async def close(self) -> None:
        if self._hiring:
            self._hiring.cancel()
        for child in self._started:
            child.wire.transport.abort()
        for end in self._spare:
            end.close()
        processes = [family.process for family in self._families]
        deadline = time.monotonic() + self._seconds_to_exit
        try:
            while any(process.poll() is None for process in processes) and time.monotonic() < deadline:
                await asyncio.sleep(0.001)
        finally:
            for process in processes:
                if process.poll() is None:
                    process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
                    process.wait()

    def _another_would_help(self, backlog: int, now: float) -> bool:
        then, workers_then, own_then = self._last_look
        is_free = bool(self._spare) and len(self._ready) == 1
        if now - then < (0.04 if is_free else 0.4):
            return False
        self._last_look = _, workers, own = now, sum(child.cpu for child in self._ready), time.process_time()
        load = (workers - workers_then) / (now - then) / len(self._ready)
        if is_free:
            return backlog > 30 and load > 0.4
        return backlog > 1000 and load > 0.75 and (own - own_then) / (now - then) < 0.85

    async def _hire(self) -> None:
        while len(self._ready) < self._wanted:
            self._ready.append(await self._start_child())

    async def _start_child(self) -> Child:
        for _ in range(6):
            if not self._spare:
                self._families.append(launch())
                self._spare = list(self._families[-1].sockets)
            child, end = Child(), self._spare.pop(0)
            with suppress(Died, ConnectionError):
                await asyncio.get_running_loop().create_connection(lambda: child.wire, sock=end)  # noqa: B023
                self._started.append(child)
                child.pid = await child.ask("setup", self._setup)
                return child
        raise CrawlerError("worker processes die as they start; --processes 0 works without them")

    async def _visit_alone(self, batch: Batch) -> list[Visit]:
        """One URL in a process that does nothing else, to find the page that kills workers."""
        url = batch.urls[0]
        async with self._quarantine:
            if not (self._loner and self._loner.alive):
                self._loner = await self._start_child()
            try:
                visits: list[Visit] = await self._loner.ask("visit", batch._replace(urls=[url]))
            except Died:
                visits = [Visit.failure(Reason.TOO_COMPLEX, "parsing it takes too much time or memory")]
        del self._deaths[url]
        return visits
