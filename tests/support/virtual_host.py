"""A crawl of a modelled host on a virtual clock, to try the pacer on many hosts and seeds in little time."""

import heapq
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from random import Random

from crawler.engine.pacing import Pacer

START_UP = 0.4  # seconds before the process makes its first request


@dataclass(frozen=True)
class Host:
    """Requests that miss the cache take a log-normal time on one of the backend's workers."""

    rtt: float
    median: float
    workers: int = 10_000
    cached: float = 0.0
    sigma: float = 0.8
    jitter: float = 0.0
    """The sigma of the time on the network."""
    shares: bool = False
    """Beyond its workers the backend has no queue: all its requests slow down alike."""

    @property
    def service(self):
        return self.median * math.exp(self.sigma**2 / 2)

    @property
    def best_rate(self):
        """Pages a second with the backend always full, or else with 64 requests always under way."""
        backend = (1 - self.cached) * self.service
        return min(self.workers / backend, 64 / (self.rtt + backend))


def shop(page):
    """How many new links the nth page to be answered has: a home page, 24 lists, and a list among every 24 pages."""
    return 24 if page == 0 else 26 if page <= 24 or page % 20 == 0 else 0


def in_bursts(size):
    """Each burst of URLs is found only when the one before is done."""
    return lambda page: 0 if page % size else size


@dataclass
class Crawl:
    """`host` is a Host, or gives one for the number of pages that have been requested."""

    host: Host | Callable[[int], Host]
    pages: int
    seed: int
    links: Callable[[int], int] = shop
    pacer: Pacer = field(default_factory=lambda: Pacer(None, None))

    def __post_init__(self):
        self.at_once = []
        """For each page, the requests that were under way with it."""
        self.waits, self.batches, self.seconds = [], 0, START_UP
        self._dice, self._events, self._workers = Random(self.seed), [], []
        self._run()

    @property
    def rate(self):
        return self.pages / self.seconds

    @property
    def mean_wait(self):
        return sum(self.waits) / len(self.waits)

    def _run(self):
        pacer, queued, found, done, connections = self.pacer, 1, 1, 0, 0
        now = self.seconds + 3 * self._host().rtt  # robots.txt
        while done < self.pages:
            while queued and not pacer.wait(now):
                size = pacer.batch_size(queued)
                queued -= size
                self.batches += 1
                pacer.lend(now)
                handshakes = 2 * self._host().rtt if pacer.busy > connections else 0
                connections = max(connections, pacer.busy)
                heapq.heappush(self._events, (now + handshakes, self.batches, now, size, [now]))
            now, order, lent_at, left, moments = heapq.heappop(self._events)
            if left:
                moments.append(self._request(now))
                heapq.heappush(self._events, (moments[-1], order, lent_at, left - 1, moments))
                continue
            pacer.take_back()
            times = [answered - asked for asked, answered in pairwise(moments)]
            pacer.answered(times, times, lent_at, now)
            for _ in times:
                new = min(self.links(done), self.pages - found)
                queued, found, done = queued + new, found + new, done + 1
        self.seconds = now

    def _host(self):
        return self.host if isinstance(self.host, Host) else self.host(len(self.at_once))

    def _request(self, now):
        """When its reply arrives."""
        host, dice, workers = self._host(), self._dice, self._workers
        self.at_once.append(self.pacer.busy)
        self.last_request_at = now
        network = host.rtt * math.exp(dice.gauss(0, host.jitter)) if host.jitter else host.rtt
        if dice.random() < host.cached:
            return now + network
        while workers and workers[0] <= now:
            heapq.heappop(workers)
        service, start = host.median * math.exp(dice.gauss(0, host.sigma)), now
        if host.shares:
            start += service * max(0, (len(workers) + 1) / host.workers - 1)
        else:
            while len(workers) >= host.workers:
                start = heapq.heappop(workers)
        heapq.heappush(workers, start + service)
        self.waits.append(start - now)
        return start + service + network
