"""`--processes 0`: batches run in the caller's event loop."""

from crawler import descriptors
from crawler.pools.pool import Pool
from crawler.worker.messages import Batch, Setup, Visit
from crawler.worker.worker import Worker


class InProcessPool(Pool):
    """One worker in this process. Nothing limits the time or memory that a page takes to parse."""

    def __init__(self, setup: Setup) -> None:
        self._worker = Worker(setup)
        self._most_connections = descriptors.most_connections()

    @property
    def most_connections(self) -> int:
        return self._most_connections

    async def visit(self, batch: Batch) -> list[Visit]:
        return await self._worker.visit(batch)

    def halt(self) -> None:
        self._worker.halt()

    async def close(self) -> None:
        await self._worker.close()
