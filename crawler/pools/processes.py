"""Worker processes: started while they help, replaced when they die."""

import asyncio
import logging
import socket
import time
from contextlib import suppress
from typing import Self

from crawler import descriptors
from crawler.options.crawl import CrawlOptions
from crawler.pools.handle import WorkerHandle
from crawler.pools.launch import Interpreter, cores, launch
from crawler.pools.pool import CannotStart, NotPortable
from crawler.pools.quarantine import QuarantiningPool, WorkerLost
from crawler.pools.scaling import FOR_FORKED_WORKER, FOR_NEW_INTERPRETER, Sample, Scaler
from crawler.reasons import Reason
from crawler.worker.messages import Batch, Visit

log = logging.getLogger("crawler")
MOST_PROCESSES = 16  # by default; one coordinator cannot feed more
SECONDS_TO_START = 60.0
_START_ATTEMPTS = 4  # so that a stray kill is not taken for a broken installation
_SECONDS_TO_EXIT = 3.0
_SECONDS_TO_EXIT_WITH_BROWSER = 15.0  # it is slow to remove its profile
_LONGEST_TICK = 1.0  # after a longer gap it was we who were held up, and replies may be waiting unread


def silence_limit(options: CrawlOptions) -> float:
    """Seconds after which a worker counts as hung. A user's client or analyzer may block it for several timeouts."""
    return 60 + 8 * options.timeout


class ProcessPool(QuarantiningPool):
    """Child processes on this machine. `visit` raises CannotStart if all have died and none can be started."""

    def __init__(self, options: CrawlOptions, setup: bytes) -> None:
        super().__init__()
        self._options, self._setup = options, setup
        self._wanted = options.processes or 1
        self._most = options.processes or _most_that_help(options)
        self._interpreters: list[Interpreter] = []
        self._unused_sockets: list[socket.socket] = []
        self._workers: list[WorkerHandle] = []
        self._starting: asyncio.Task[None] | None = None
        self._cannot_start: CannotStart | None = None
        self._scaler = Scaler()
        self._quarantine_worker: WorkerHandle | None = None
        self._quarantine_turn = asyncio.Lock()
        self._most_connections = 1
        self._tended_at = time.monotonic()
        self._is_closed = False

    @classmethod
    async def open(cls, options: CrawlOptions, setup: bytes) -> Self:
        """Returns once a worker is ready. Raises CannotStart or NotPortable."""
        pool = cls(options, setup)
        try:
            await pool._start_wanted()
            if pool._cannot_start:
                raise pool._cannot_start
        except BaseException as error:
            await pool.close()
            if isinstance(error, ImportError | AttributeError) and (options.client or options.analyzer):
                raise NotPortable(error) from None
            raise
        return pool

    @property
    def most_connections(self) -> int:
        return self._most_connections  # those of one worker, since it may be the only one left

    def halt(self) -> None:
        for worker in self._workers:
            worker.halt()

    def tend(self, backlog: int) -> None:
        if self._is_closed:
            return
        self._kill_silent_workers()
        if self._starting:
            if not self._starting.done():
                return
            self._starting.result()  # raises any error of the new worker's set-up
        self._drop_dead_workers()
        if self._another_would_help(backlog):
            self._wanted += 1
        if len(self._workers) < self._wanted and not self._cannot_start:
            self._starting = asyncio.create_task(self._start_wanted())

    def pids(self) -> list[int]:
        return [worker.pid for worker in self._all_alive()]

    def dismiss(self) -> None:
        self._is_closed = True
        if self._starting:
            self._starting.cancel()
        for worker in self._all_alive():
            worker.close()
        for end in self._unused_sockets:
            end.close()

    async def close(self) -> None:
        self.dismiss()
        deadline = time.monotonic() + (_SECONDS_TO_EXIT_WITH_BROWSER if self._options.render else _SECONDS_TO_EXIT)
        try:
            while any(each.is_running() for each in self._interpreters) and time.monotonic() < deadline:
                await asyncio.sleep(0.001)
        finally:
            for interpreter in self._interpreters:
                interpreter.kill()

    async def _visit_shared(self, batch: Batch) -> list[Visit]:
        while not self._is_closed:
            if alive := [worker for worker in self._workers if worker.is_alive]:
                return await min(alive, key=lambda worker: worker.load).visit(batch)
            if self._cannot_start:
                raise self._cannot_start
            self.tend(0)
            assert self._starting
            await asyncio.shield(self._starting)
        return []

    async def _visit_alone(self, batch: Batch) -> list[Visit]:
        async with self._quarantine_turn:
            if self._is_closed:
                return []
            if not (self._quarantine_worker and self._quarantine_worker.is_alive):
                try:
                    self._quarantine_worker = await self._start_worker()
                except CannotStart as error:  # a suspect must not be tried in the caller's process
                    detail = f"two worker processes died with it, and another cannot start: {error}"
                    raise WorkerLost(Reason.UNREACHABLE, detail) from None
            return await self._quarantine_worker.visit(batch)

    def _all_alive(self) -> list[WorkerHandle]:
        return [worker for worker in (*self._workers, self._quarantine_worker) if worker and worker.is_alive]

    def _kill_silent_workers(self) -> None:
        now = time.monotonic()
        elapsed, self._tended_at = min(now - self._tended_at, _LONGEST_TICK), now
        for worker in self._all_alive():
            worker.kill_if_silent(elapsed, silence_limit(self._options))

    def _drop_dead_workers(self) -> None:
        if not all(worker.is_alive for worker in self._workers):
            log.warning("A worker process died; its pages go to a new one.")
            self._workers = [worker for worker in self._workers if worker.is_alive]
            self._interpreters = [each for each in self._interpreters if each.is_running()]

    def _another_would_help(self, backlog: int) -> bool:
        running = len(self._workers)
        if running < self._wanted or running >= self._most:
            return False
        is_forked_already = running == 1 and bool(self._unused_sockets)
        threshold = FOR_FORKED_WORKER if is_forked_already else FOR_NEW_INTERPRETER
        now = Sample(time.monotonic(), sum(worker.cpu_seconds for worker in self._workers), time.process_time())
        return self._scaler.another_would_help(now, running, backlog, threshold)

    async def _start_wanted(self) -> None:
        """Settles for fewer workers if no more can start."""
        try:
            while len(self._workers) < self._wanted:
                worker = await self._start_worker()
                self._workers.append(worker)
        except CannotStart as error:
            if self._workers:
                self._wanted = self._most = len(self._workers)
                log.warning("Worker processes are limited to %d, since no more can start: %s.", self._most, error)
            else:
                self._cannot_start = error

    async def _start_worker(self) -> WorkerHandle:
        try:
            async with asyncio.timeout(SECONDS_TO_START):
                for _ in range(_START_ATTEMPTS):
                    worker = WorkerHandle()
                    with suppress(WorkerLost, ConnectionError):
                        await worker.start(self._next_socket(), self._setup)
                        self._most_connections = worker.most_connections
                        return worker
        except TimeoutError:
            raise CannotStart(f"they do not answer within {SECONDS_TO_START:g} s") from None
        raise CannotStart("they die as they start")

    def _next_socket(self) -> socket.socket:
        if not self._unused_sockets:
            if self._workers and descriptors.spare() <= descriptors.RESERVED:
                raise CannotStart("too few file descriptors are free")
            try:
                interpreter = launch()
            except OSError as error:
                raise CannotStart(str(error)) from None
            self._interpreters.append(interpreter)
            self._unused_sockets = list(interpreter.sockets)
        return self._unused_sockets.pop(0)


def _most_that_help(options: CrawlOptions) -> int:
    if options.render:  # one browser already spreads over the cores
        return 1
    return min(cores(), MOST_PROCESSES)
