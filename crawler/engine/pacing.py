"""How hard one host may be pressed: requests at once, and requests a second. The caller supplies the clock."""

import math
from collections import deque

START, CEILING = 4, 32
LARGEST_BATCH = 64
BATCH_SECONDS = 0.2  # the window learns only from finished batches
FIXED_BATCH_SECONDS = 0.45  # a fixed one need not learn, and each batch ends with an idle connection


class Window:
    """Requests at once. Unless the user fixed it, it grows only while response times hold."""

    def __init__(self, fixed: int | None) -> None:
        self.limit, self.ceiling = fixed or START, fixed or CEILING
        self._fixed = bool(fixed)
        self._samples: list[float] = []
        self._changed_at = 0.0
        self._usual = math.inf
        self._doubling = True
        self._rest = 0  # rounds to wait before growing again

    def answered(self, waited: float, lent_at: float, now: float) -> None:
        if lent_at < self._changed_at:
            return
        samples = self._samples
        samples.append(waited)
        if len(samples) >= max(8, 2 * self.limit):
            samples.sort()
            del samples[-(len(samples) // 8) :]  # a few slow pages say nothing about load
            mean = sum(samples) / len(samples)
            self._judge(mean, math.dist(samples, [mean] * len(samples)) / len(samples), now)
            samples.clear()

    def start_at(self, limit: int) -> None:
        if not self._fixed:
            self.limit = min(limit, self.ceiling)

    def shrink(self, now: float) -> None:
        self._doubling = False
        self._set(max(1, self.limit * 3 // 4), now)

    def _judge(self, mean: float, error: float, now: float) -> None:
        # At the starting level a slower round means slower pages, not more load.
        self._usual = min(math.inf if self.limit <= START else self._usual * 1.002, mean + error)
        if not self._fixed and mean - error > self._usual * 1.15 + 0.003:
            self._doubling, self._rest = False, 6
            self._set(max(START, self.limit * 2 // 3, min(self.limit - 1, int(self.limit * self._usual / mean))), now)
        elif self._rest:
            self._rest -= 1
        else:
            self._set(min(self.ceiling, self.limit + (self.limit // 2 if self._doubling else 1)), now)

    def _set(self, limit: int, now: float) -> None:
        if limit != self.limit:
            self.limit, self._changed_at = limit, now
            self._samples.clear()


class Throttle:
    """Requests a second: unlimited until the host refuses one, then just under what it takes."""

    _CUT, _LEAST, _FIRST = 0.88, 0.2, 10.0

    def __init__(self) -> None:
        self.rate = math.inf
        self._answers = 0
        self._seconds: deque[list[int]] = deque(maxlen=10)  # [second, answers in it]
        self._cuts: deque[tuple[float, int]] = deque(maxlen=15)  # the time, and the answers until then
        self._cut_at, self._since_cut, self._searching = 0.0, 0, False
        self._refused_share = self._harmless_share = 0.0

    def answered(self, now: float) -> None:
        self._answers += 1
        if not self._seconds or self._seconds[-1][0] != int(now):
            self._seconds.append([int(now), 0])
        self._seconds[-1][1] += 1
        self._refused_share *= 0.98
        self._harmless_share *= 0.9995
        if self.rate < math.inf:
            self._since_cut += 1
            # Slowly at first after a cut, since the limit is near; faster the longer all goes well.
            self.rate *= 1.08 if self._searching else 1 + 2e-5 * self._since_cut
            if self.rate > 8 * max(self._FIRST, self._best(10)):
                self.rate = math.inf

    def refused(self, lent_at: float, now: float) -> bool:
        """False if the refusal tells nothing new."""
        self._refused_share = self._refused_share * 0.98 + 0.02
        if lent_at < self._cut_at or self._refused_share < self._harmless_share:
            return False
        self._searching = self.rate == math.inf
        if self._searching:
            self.rate = max(self._FIRST, self._best(10))
        elif self._since_cut < 2:  # the last cut was not nearly enough
            self.rate = max(self.rate * 0.7, min(self.rate, self._best(2)))
        self.rate = max(self.rate * self._CUT, self._LEAST)
        self._cut_at, self._since_cut = now, 0
        self._cuts.append((now, self._answers))
        if self._cuts_only_hurt():
            share = len(self._cuts) / (len(self._cuts) + self._answers - self._cuts[0][1])
            self._harmless_share = min(2 * share, share + 0.2) + 0.03
            self.rate, self._searching = max(self.rate, self._FIRST), True
            self._cuts.clear()
        return True

    def _best(self, seconds: int) -> float:
        return max((answers for _, answers in list(self._seconds)[-seconds:]), default=0)

    def _cuts_only_hurt(self) -> bool:
        # We ask for far fewer than it answered some cuts ago, and still it refuses: speed is not the cause.
        # The first cuts prove nothing, as answers from before them were still arriving.
        if len(self._cuts) < 15:
            return False
        (start, before), (middle, between) = self._cuts[2], self._cuts[7]
        return self.rate * (middle - start) < 0.6 * (between - before - 1) and self._answers > between


class Pacer:
    """With `renders`, a page is many requests and keeps the gap between them itself: a gap allows one page at once."""

    def __init__(self, concurrency: int | None, rate: float | None, renders: bool = False) -> None:
        self._renders = renders
        self.window, self.throttle = Window(concurrency), Throttle()
        self._busy = 0
        self._paused_until = 0.0
        self._least_gap = 1 / rate if rate else 0.0
        self._lent_at = -math.inf
        self._page_seconds = self._batch_seconds = FIXED_BATCH_SECONDS if concurrency else BATCH_SECONDS
        self._answers = 0

    @property
    def busy(self) -> int:
        """Batches that are under way."""
        return self._busy

    @property
    def limit(self) -> int:
        """The requests at once that the host is given now."""
        return self.window.limit

    def start_at(self, limit: int) -> None:
        """Begins from the `limit` at which an earlier run ended, unless the user has fixed it."""
        self.window.start_at(limit)

    def pause_until(self, moment: float) -> None:
        self._paused_until = max(self._paused_until, moment)

    def take_back(self) -> None:
        """A batch has ended, in whatever way."""
        self._busy -= 1

    @property
    def gap(self) -> float:
        return max(self._least_gap, 1 / self.throttle.rate)

    def keep_delay(self, seconds: float) -> None:
        if seconds:
            self._least_gap = max(self._least_gap, seconds)
            self.window = Window(1)

    def wait(self, now: float) -> float:
        """Seconds until the next batch may start; infinite while it has to wait for another to end."""
        limit = 1 if self._renders and self.gap else self.window.limit
        return math.inf if self.busy >= limit else self.pause(now)

    def pause(self, now: float) -> float:
        return max(0.0, self._lent_at + self.gap - now, self._paused_until - now)

    def batch_size(self, queued: int) -> int:
        """Large enough to make messages cheap, small enough to keep all slots busy and to react in time."""
        if self.gap:
            return 1
        in_time = int(self._batch_seconds / self._page_seconds)
        return max(1, min(LARGEST_BATCH, in_time, queued // (2 * self.window.limit), self._answers // 16))

    def lend(self, now: float) -> None:
        self._busy += 1
        due = self._lent_at + self.gap
        self._lent_at = due if 0 <= now - due < 0.002 else now  # timers fire late; that must not add up

    def answered(self, seconds: float, waited: float, lent_at: float, now: float) -> None:
        self._answers += 1
        self._page_seconds += (seconds + 1e-4 - self._page_seconds) / 16
        self.window.answered(waited, lent_at, now)
        self.throttle.answered(now)

    def refused(self, lent_at: float, now: float) -> None:
        if self.throttle.refused(lent_at, now):
            self.window.shrink(now)
