"""The generated site's backend: uneven times for its pages, a cache before it, and only so many workers."""

import heapq
import math
from random import Random

from crawler.options.bench import SiteOptions

SPREAD = 0.8  # the sigma of the log-normal times: one page in 100 takes over six times the median


def mean_seconds(median_milliseconds: int) -> float:
    """The mean time that a worker needs for a page."""
    return median_milliseconds / 1000 * math.exp(SPREAD**2 / 2)


class Backend:
    """Requests queue for a worker in the order of their arrival. An address always takes the same time."""

    def __init__(self, options: SiteOptions) -> None:
        self._median = options.backend / 1000
        self._cached_share = options.cached / 100
        self._workers = options.workers or math.inf
        self._busy_until: list[float] = []  # a heap, with an entry for each worker that has work
        self._requests = self._misses = 0
        self._waited = 0.0

    def delay(self, target: bytes, now: float) -> float:
        """Seconds until the page that is asked for `now` is ready."""
        self._requests += 1
        dice = Random(target)
        if dice.random() < self._cached_share:
            return 0.0
        while self._busy_until and self._busy_until[0] <= now:
            heapq.heappop(self._busy_until)
        start = heapq.heappop(self._busy_until) if len(self._busy_until) >= self._workers else now
        end = start + self._median * dice.lognormvariate(0, SPREAD)
        heapq.heappush(self._busy_until, end)
        self._misses += 1
        self._waited += start - now
        return end - now

    def take_figures(self) -> dict[str, float]:
        """The requests since the last call, and the mean seconds that they waited for a worker."""
        figures = {"requests": self._requests, "mean_wait": self._waited / max(1, self._misses)}
        self._requests = self._misses = 0
        self._waited = 0.0
        return figures
