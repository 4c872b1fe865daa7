"""The limit on requests at once over all hosts, which often share a server."""

import asyncio
import math
from contextlib import suppress

from crawler.engine.pacing import CEILING
from crawler.pools.pool import Pool


class Slots:
    """Counts the batches that are under way, and wakes whoever waits for a limit to allow another."""

    def __init__(self, concurrency: int | None, pool: Pool) -> None:
        self._most, self._pool = concurrency or CEILING, pool
        self._taken = 0
        self._changed = asyncio.Event()

    @property
    def ceiling(self) -> int:
        return min(self._most, self._pool.most_connections)

    @property
    def are_all_taken(self) -> bool:
        return self._taken >= self.ceiling

    def take(self) -> None:
        self._taken += 1

    def give_back(self) -> None:
        self._taken -= 1
        self.wake()

    def wake(self) -> None:
        """Lets those who wait look at their limits again."""
        self._changed.set()

    async def wait(self, seconds: float) -> None:
        """Returns after `seconds`, or as soon as a limit may have changed."""
        self._changed.clear()
        if seconds == math.inf:
            await self._changed.wait()
            return
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()
