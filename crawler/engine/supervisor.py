"""The housekeeping beside a crawl: it tends the pool, measures the processes and saves the state file."""

import asyncio
from time import monotonic

from crawler.engine.counters import Counters
from crawler.engine.scheduler import Scheduler
from crawler.events import Events
from crawler.pools.pool import Pool
lazy from crawler.state.store import State

_TICK = 0.05  # seconds; each one takes the core from a busy worker
_TICK_WITH_ONE_WORKER = 0.01  # the second should start soon after it would help
_MEASUREMENT_SECONDS = 0.25  # as often as the progress line is drawn


class Supervisor:
    """The owner of an open pool. It ticks until it is closed."""

    def __init__(
        self, pool: Pool, scheduler: Scheduler, counters: Counters, state: State | None, events: Events
    ) -> None:
        self._pool, self._scheduler, self._counters, self._state = pool, scheduler, counters, state
        self._ticker = events.run_beside(self._tick())
        self._is_closed = False

    def dismiss_workers(self) -> None:
        """Lets them end while the crawl gives its verdicts."""
        self._counters.measure(self._pool.pids())
        self._pool.dismiss()

    async def close(self) -> None:
        """Does nothing the second time."""
        if not self._is_closed:
            self._is_closed = True
            self._ticker.cancel()
            self._counters.measure(self._pool.pids())
            await self._pool.close()

    async def _tick(self) -> None:
        measured_at = monotonic()
        while True:
            await asyncio.sleep(_TICK_WITH_ONE_WORKER if len(self._pool.pids()) == 1 else _TICK)
            self._counters.summary.queued = self._scheduler.unsettled
            self._pool.tend(self._scheduler.unsettled)
            if monotonic() - measured_at >= _MEASUREMENT_SECONDS:
                measured_at = monotonic()
                self._counters.measure(self._pool.pids())
            if self._state:
                self._state.save_if_due()
