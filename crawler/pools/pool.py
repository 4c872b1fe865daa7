"""Where batches run: in child processes, on a cluster, or in the caller's loop."""

import logging
import pickle
from dataclasses import replace
from importlib.util import find_spec

from crawler.errors import UsageError
from crawler.options.crawl import CrawlOptions
from crawler.pools.launch import CAN_LAUNCH
from crawler.worker.messages import Batch, Setup, Visit

log = logging.getLogger("crawler")


class Pool:
    async def visit(self, batch: Batch) -> list[Visit]:
        """Visits for the first so many URLs; none if the batch was lost. The rest are to be lent again."""
        raise NotImplementedError

    def halt(self) -> None:
        """Asks running batches to end early."""

    def tend(self, backlog: int) -> None:
        """Called many times a second with the number of queued URLs."""

    def pids(self) -> list[int]:
        return []

    async def close(self) -> None:
        raise NotImplementedError


class LoopPool(Pool):
    def __init__(self, setup: Setup) -> None:
        from crawler.worker.worker import Worker

        self._worker = Worker(setup)

    async def visit(self, batch: Batch) -> list[Visit]:
        return await self._worker.visit(batch)

    async def close(self) -> None:
        await self._worker.close()


class NotPortable(Exception):
    """The user's client or analyzer cannot be rebuilt in another process."""


async def open_pool(options: CrawlOptions, site: str) -> Pool:
    setup = Setup(replace(options, on={}, extensions=(), indexnow=None, output="-"), site)
    try:
        if options.cluster:
            if not find_spec("distributed"):
                raise UsageError('--cluster needs Dask: in a clone of crawler, run pip install ".[cluster]"')
            from crawler.pools.cluster import ClusterPool

            return await ClusterPool.open(options, pickled(setup))
        if options.processes != 0 and CAN_LAUNCH:
            from crawler.pools.processes import ProcessPool

            return await ProcessPool.open(options, pickled(setup))
    except NotPortable as error:
        if options.cluster:
            raise UsageError(f"--cluster: workers cannot load the client or analyzer: {error}") from None
        log.info("Working in this process, since another cannot load the client or analyzer: %s", error)
    return LoopPool(setup)


def pickled(setup: Setup) -> bytes:
    if any(type(own).__module__ == "__main__" for own in (setup.options.client, setup.options.analyzer)):
        raise NotPortable("it is defined in the main script")
    try:
        return pickle.dumps(setup)
    except Exception as error:
        raise NotPortable(error) from None
