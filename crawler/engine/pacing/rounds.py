"""A round: some replies at one number of requests at once, and how long they took."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

# When a round is over. The counts are replies for each slot.
LEAST_REPLIES = 2.5  # with fewer, most would be the quick ones among the first requests
SLOW = 1.2  # times the mean. Behind a cache only slow replies tell about the backend, so each slot is to have one
MOST_REPLIES = 12  # where all replies are alike, no slow ones will come
PATIENCE = 1.0  # seconds, after which the least replies will do
AGES = 4  # but not before this many times the median age of the requests under way: time to pass a queue twice
CAREFUL_SLOTS, CAREFUL_PATIENCE = 12, 2.0  # a careful round takes the replies of at least this many slots
CAREFUL_SECONDS = 0.25  # and this long, so that judging a quick host costs no CPU to speak of
MOST_KEPT = 1_000  # times; more would add no precision

# How long its replies took. Times are heavy-tailed, so the means are of their logarithms.
QUICK = 0.008  # seconds; differences below this come from our own CPU and the scheduler, not from load
LEAST_SECONDS = 1e-5  # a time of zero has no logarithm
LEAST_VARIANCE = 0.5  # replies that stand in one queue look alike, but their mean is no surer for that
PAGE_VARIANCE = 0.05**2  # each round asks for other pages, so no number of replies makes it exact
MISS = 2.3  # times the lower quartile, which is a hit wherever a cache matters
LEAST_MISSES, LEAST_MISSES_SHARE = 3, 0.3  # fewer, or with less of the round's time, may be the network's jitter


class Estimate(NamedTuple):
    """The mean logarithm of some reply times, and the inverse of that mean's variance."""

    value: float
    weight: float


class Timing(NamedTuple):
    """What a round has shown: the mean requests at once, and the time of all replies and of the cache misses."""

    at_once: float
    overall: Estimate
    misses: Estimate | None
    misses_share: float
    """Of the time of all replies."""

    @property
    def is_quick(self) -> bool:
        return self.overall.value <= math.log(QUICK)


class Loan(NamedTuple):
    """When a batch was lent, and whether it had to open a connection."""

    at: float
    connects: bool


class Round:
    """Collects the reply times of the batches lent while `slots` were open. A `careful` round takes more of them."""

    def __init__(self, slots: int, careful: bool = False) -> None:
        self.slots, self._careful = slots, careful
        self.began = self._ended = math.inf
        self._batches = self._busy_total = self._replies = 0
        self._times: list[float] = []
        self._under_way: list[Loan] = []
        self._timing: Timing | None = None

    def lent(self, busy: int, now: float, connects: bool) -> None:
        """A batch starts, as one of `busy`."""
        self.began = min(self.began, now)
        self._batches += 1
        self._busy_total += busy
        self._under_way.append(Loan(now, connects))
        del self._under_way[:-busy]  # batches that failed are never answered

    def answered(self, waited: list[float], lent_at: float, now: float) -> None:
        """Takes the reply times of one batch."""
        self._replies += len(waited)
        if self._under_way:
            index = bisect_right(self._under_way, lent_at, key=attrgetter("at")) - 1
            if self._under_way.pop(max(0, index)).connects:
                waited = waited[1:]  # the first time includes the handshakes
        for seconds in waited[: MOST_KEPT - len(self._times)]:
            if now - seconds <= self._ended + QUICK:  # the rest of a batch may have run in the next round
                self._times.append(max(seconds, LEAST_SECONDS))
                self._timing = None

    def end_if_complete(self, now: float) -> bool:
        slots = max(self.slots, CAREFUL_SLOTS) if self._careful else self.slots
        if self._replies < LEAST_REPLIES * slots or not self._times:
            return False
        if self._careful and now - self.began < CAREFUL_SECONDS:
            return False
        if self._replies >= MOST_REPLIES * slots or self._has_lasted(now) or self._slow_replies() >= slots:
            self._ended = now
        return self._ended == now

    def timing(self) -> Timing:
        """For a round that has ended. It improves as the last replies come in."""
        if not self._timing:
            self._timing = _timing_of(self._times + self._overdue(), self._busy_total / self._batches)
        return self._timing

    def _has_lasted(self, now: float) -> bool:
        middle_age = now - self._under_way[len(self._under_way) // 2].at if self._under_way else 0
        return now - self.began >= max(CAREFUL_PATIENCE if self._careful else PATIENCE, AGES * middle_age)

    def _slow_replies(self) -> int:
        slow = SLOW * _mean(self._times)
        return sum(seconds > slow for seconds in self._times)

    def _overdue(self) -> list[float]:
        """Likely times for the slow requests still under way, without which a growing queue would show late."""
        if self._replies > self._batches:  # the age of a batch says nothing about its requests
            return []
        mean = _mean(self._times)
        likely = (2 * (self._ended - loan.at) for loan in self._under_way)  # on average, each is half done
        return [seconds for seconds in likely if seconds > mean]


def _timing_of(times: Sequence[float], at_once: float) -> Timing:
    lower_quartile = sorted(times)[len(times) // 4]
    misses = [seconds for seconds in times if seconds > MISS * lower_quartile]
    share = sum(misses) / sum(times)
    more_than_jitter = len(misses) >= LEAST_MISSES and share >= LEAST_MISSES_SHARE
    return Timing(at_once, _estimate(times), _estimate(misses) if more_than_jitter else None, share)


def _estimate(times: Sequence[float]) -> Estimate:
    logs = list(map(math.log, times))
    mean, count = _mean(logs), len(logs)
    variance = max(math.dist(logs, [mean] * count) ** 2 / count, LEAST_VARIANCE)
    return Estimate(max(mean, math.log(QUICK)), 1 / (variance / count + PAGE_VARIANCE))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)  # importing `statistics` would lengthen every start
