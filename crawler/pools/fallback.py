"""Keeps a crawl going where worker processes cannot start."""

import logging

from crawler.pools.pool import CannotStart, Pool
from crawler.worker.messages import Batch, Setup, Visit
lazy from crawler.pools.in_process import InProcessPool  # it loads the parser and aiohttp

log = logging.getLogger("crawler")


def fall_back(setup: Setup, error: CannotStart) -> Pool:
    """The in-process pool, with a notice."""
    log.warning("Crawling in this process, which is slower, since worker processes cannot start: %s.", error)
    return InProcessPool(setup)


class FallbackPool(Pool):
    """Uses worker processes, and goes on in this process if the last one dies and cannot be replaced."""

    def __init__(self, processes: Pool, setup: Setup) -> None:
        self._processes = self._current = processes
        self._setup = setup

    @property
    def most_connections(self) -> int:
        return self._current.most_connections

    async def visit(self, batch: Batch) -> list[Visit]:
        try:
            return await self._current.visit(batch)
        except CannotStart as error:
            if self._current is self._processes:
                self._current = fall_back(self._setup, error)
            return []

    def halt(self) -> None:
        self._current.halt()

    def tend(self, backlog: int) -> None:
        self._processes.tend(backlog)

    def pids(self) -> list[int]:
        return self._processes.pids()

    def dismiss(self) -> None:
        self._processes.dismiss()

    async def close(self) -> None:
        try:
            await self._processes.close()
        finally:
            if self._current is not self._processes:
                await self._current.close()
