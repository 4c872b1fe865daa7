"""Finds a host's rate limit from its refusals, such as 429."""

import math
from collections import deque
from typing import NamedTuple

FIRST_RATE = 10.0  # requests a second after the first refusal, unless the host has already answered more
LEAST_RATE = 0.2  # limits by the minute are seldom stricter than this
CUT = 0.88  # what a refusal leaves of the rate: the limit is usually just below
DEEP_CUT = 0.7  # the most that is cut on top of that, when the last cut was not nearly enough
FAST_GROWTH = 0.08  # for each answer, until a second refusal shows where the limit is
SLOW_GROWTH = 2e-5  # times the answers since the last cut: undoes a cut in about 110 answers, so 1% are refused
UNUSED = 8  # a rate this many times what the host has answered holds nothing back, and is lifted
RECENT_SECONDS = 10

# Some hosts refuse a share of requests at any speed. Slowing down for those would only stall the crawl.
CUTS_AS_EVIDENCE = 15
EARLY_CUTS = (2, 7)  # the span to compare with; before it, answers from before the first cut were still arriving
FAR_SLOWER = 0.6  # a true limit would have been met well above this share of the earlier rate
SHARE_WEIGHT = 0.02  # the share of refusals is a moving average over about 50 requests
TOLERANCE_DECAY = 0.9995  # for each answer, so that a true limit is noticed again within a few thousand
MOST_HEADROOM, LEAST_HEADROOM = 0.2, 0.03  # tolerated above the share that was seen, which varies by chance


class Cut(NamedTuple):
    """When the rate was cut, and how many answers had come by then."""

    at: float
    answers: int


class Throttle:
    """Requests a second: unlimited until the host refuses one, then just under what it takes."""

    def __init__(self) -> None:
        self.rate = math.inf
        self._answers = 0
        self._second = -1
        self._answers_by_second: deque[int] = deque(maxlen=RECENT_SECONDS)
        self._cuts: deque[Cut] = deque(maxlen=CUTS_AS_EVIDENCE)
        self._last_cut = Cut(-math.inf, 0)
        self._growing_fast = False
        self._refused_share = self._tolerated_share = 0.0

    def answered(self, count: int, now: float) -> None:
        self._answers += count
        if int(now) != self._second:
            self._second = int(now)
            self._answers_by_second.append(0)
        self._answers_by_second[-1] += count
        self._refused_share *= (1 - SHARE_WEIGHT) ** count
        self._tolerated_share *= TOLERANCE_DECAY**count
        if self.rate < math.inf:
            self._grow(count)

    def refused(self, lent_at: float, now: float) -> bool:
        """Cuts the rate, unless the refusal tells nothing new. Returns whether it did."""
        self._refused_share += (1 - self._refused_share) * SHARE_WEIGHT
        if lent_at < self._last_cut.at or self._refused_share < self._tolerated_share:
            return False
        self._cut(now)
        if self._cuts_do_not_help():
            self._tolerate_refusals()
        return True

    @property
    def _answers_since_cut(self) -> int:
        return self._answers - self._last_cut.answers

    def _best_second(self, among_last: int = RECENT_SECONDS) -> int:
        return max(list(self._answers_by_second)[-among_last:], default=0)

    def _grow(self, answers: int) -> None:
        growth = FAST_GROWTH if self._growing_fast else SLOW_GROWTH * self._answers_since_cut
        self.rate *= (1 + growth) ** answers
        if self.rate > UNUSED * max(FIRST_RATE, self._best_second()):
            self.rate = math.inf

    def _cut(self, now: float) -> None:
        is_first = self.rate == math.inf
        if is_first:
            self.rate = max(FIRST_RATE, self._best_second())
        elif self._answers_since_cut <= 1:
            answered_lately = self._best_second(among_last=2)
            self.rate = max(self.rate * DEEP_CUT, min(self.rate, answered_lately))
        self.rate = max(self.rate * CUT, LEAST_RATE)
        self._growing_fast = is_first
        self._last_cut = Cut(now, self._answers)
        self._cuts.append(self._last_cut)

    def _cuts_do_not_help(self) -> bool:
        """True if the host still answers some and refuses some, at far below a rate that it has sustained."""
        if len(self._cuts) < CUTS_AS_EVIDENCE:
            return False
        start, end = (self._cuts[index] for index in EARLY_CUTS)
        answered_then = end.answers - start.answers - 1  # one may have been under way already
        allowed_now = self.rate * (end.at - start.at)
        return allowed_now < FAR_SLOWER * answered_then and self._answers > end.answers

    def _tolerate_refusals(self) -> None:
        refusals, answers = len(self._cuts), self._answers - self._cuts[0].answers
        share = refusals / (refusals + answers)
        self._tolerated_share = share + min(share, MOST_HEADROOM) + LEAST_HEADROOM
        self.rate = max(self.rate, FIRST_RATE)
        self._growing_fast = True
        self._cuts.clear()
