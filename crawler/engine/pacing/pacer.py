"""When a host's next batch may start, and how large it may be."""

import math

from crawler.engine.pacing.throttle import Throttle
from crawler.engine.pacing.window import Window

LARGEST_BATCH = 128  # beyond this, the messages between processes cost nothing worth saving
BATCH_SECONDS = 0.2  # the window learns only from finished batches
FIXED_BATCH_SECONDS = 0.45  # a fixed one need not learn, and each batch ends with an idle connection
DISTANT = 0.015  # seconds for a reply; beyond it messages are few anyway, and batches would blur the window's rounds
BATCHES_PER_SLOT = 2  # the queue is shared out so that no slot is left with the last long batch
NEARBY, SLOTS_NEARBY = 0.002, 6  # where a reply takes so few seconds, so many busy slots keep our processors busy
ANSWERS_PER_URL = 16  # a batch grows by one URL for so many answers: the first few say little about the host
PAGE_WEIGHT = 1 / 16  # the times for a page are moving averages over about 16
LEAST_PAGE_SECONDS = 1e-4  # a client of the user's own may answer in no time
TIMER_LATENESS = 0.002


class Pacer:
    """One host's pace. A batch is URLs that are fetched one after the other, on one slot of the window.

    With `renders`, a page is many requests and keeps the gap between them itself, so a gap allows one page at once.
    """

    def __init__(self, concurrency: int | None, rate: float | None, renders: bool = False) -> None:
        self._renders = renders
        self._window, self._throttle = Window(concurrency), Throttle()
        self._busy = 0
        self._paused_until = 0.0
        self._least_gap = 1 / rate if rate else 0.0
        self._lent_at = -math.inf
        self._batch_seconds = FIXED_BATCH_SECONDS if concurrency else BATCH_SECONDS
        self._page_seconds = self._batch_seconds
        self._waited = 0.0
        self._answers = 0

    @property
    def busy(self) -> int:
        """Batches that are under way."""
        return self._busy

    @property
    def limit(self) -> int:
        """The requests at once that the host is given. For moments it gets fewer, to see if that is quicker."""
        return self._window.limit

    @property
    def gap(self) -> float:
        """The least seconds from one request to the next."""
        return max(self._least_gap, 1 / self._throttle.rate)

    def start_at(self, limit: int) -> None:
        """Climbs faster up to the `limit` at which an earlier run ended, unless the user has fixed it."""
        self._window.start_at(limit)

    def keep_delay(self, seconds: float) -> None:
        """Obeys a Crawl-delay: one request at a time, so many seconds apart."""
        if seconds:
            self._least_gap = max(self._least_gap, seconds)
            self._window = Window(1)

    def pause_until(self, moment: float) -> None:
        self._paused_until = max(self._paused_until, moment)

    def wait(self, now: float) -> float:
        """Seconds until the next batch may start; infinite while it has to wait for another to end."""
        slots = 1 if self._renders and self.gap else self._window.slots
        return math.inf if self._busy >= slots else self.pause(now)

    def pause(self, now: float) -> float:
        """Like `wait`, for a request that needs no slot."""
        return max(0.0, self._lent_at + self.gap - now, self._paused_until - now)

    def batch_size(self, queued: int) -> int:
        """Large enough to make messages cheap, small enough to keep all slots busy and to react in time."""
        if self.gap or (self._waited > DISTANT and not self._window.fixed):
            return 1
        in_time = int(self._batch_seconds / (self._page_seconds + LEAST_PAGE_SECONDS))
        slots_to_fill = min(self.limit, SLOTS_NEARBY) if self._waited < NEARBY else self.limit
        fair_share = queued // (BATCHES_PER_SLOT * slots_to_fill)
        return max(1, min(LARGEST_BATCH, in_time, fair_share, self._answers // ANSWERS_PER_URL))

    def lend(self, now: float) -> None:
        """A batch starts."""
        self._busy += 1
        self._window.lent(self._busy, now)
        due = self._lent_at + self.gap
        self._lent_at = due if 0 <= now - due < TIMER_LATENESS else now  # late timers must not add up

    def take_back(self) -> None:
        """A batch has ended, in whatever way."""
        self._busy -= 1

    def answered(self, seconds: list[float], waited: list[float], lent_at: float, now: float) -> None:
        """What each URL of the batch lent at `lent_at` took, and how much of that was spent waiting for the host."""
        self._answers += len(waited)
        self._page_seconds = _moving_average(self._page_seconds, seconds)
        self._waited = _moving_average(self._waited, waited)
        self._window.answered(waited, lent_at, now)
        self._throttle.answered(len(waited), now)

    def refused(self, lent_at: float, now: float) -> None:
        """The host has refused a request in a way that may mean too many."""
        if self._throttle.refused(lent_at, now):
            self._window.shrink()


def _moving_average(average: float, times: list[float]) -> float:
    for time in times:
        average += (time - average) * PAGE_WEIGHT
    return average
