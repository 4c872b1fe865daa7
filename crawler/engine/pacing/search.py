"""Chooses the requests at once for each round: climbs while nothing shows load, then stays near the capacity."""

from collections import deque

from crawler.engine.pacing.capacity import Capacity
from crawler.engine.pacing.rounds import Round, Timing

START = 4  # fewer than one browser opens
LEAST = 2  # so that one slow page never stops the crawl
CEILING = 64
QUICK_CEILING = 32  # where replies are quick our own CPU is the limit, and more connections only cost
OVER_CAPACITY = 1.24  # keeps the backend busy, while a request waits there about a third of its service time

GROWTH = 1.8  # for each round: a small host is never far overrun, and a large one is in full use within seconds
KNOWN_GROWTH = 3.0  # up to where an earlier run ended; the host may have become smaller since
FILLED = 0.8  # the share of its slots that a round uses on average, at the least, while URLs abound
STEEPEST_FALL = 0.4  # for each round, in case it was the pages that changed

LIKELY = 0.5  # the quantile of the capacity that sets the limit
FEW, ALL_BUT_SURE = 8, 0.999  # the first rounds, with up to so few requests, are short and mislead: this one applies
SUSPECTED = 0.15  # if load is as likely as this, the climb repeats its round before it goes on

LANDING = 30  # the climb stays here for a round: a small backend behind a cache shows by then
SMALL, DOUBT = 18, 0.01  # and for another, while a capacity under the first is likelier than the second
MOST_LANDINGS = 2

# A dip is a round with fewer requests. It measures the unloaded reply time again, which shows if the limit is right.
DIP = 0.58  # safely below the capacity, if the limit is about right
FIRST_DIP_AFTER, RAREST_DIPS = 2, 16  # rounds; the gap doubles, as each dip costs speed
STILL_FALLING = 0.88  # a limit that has fallen this far since a dip shows that the dip itself was loaded
MEMORY = 48  # rounds; at the ceiling there is a dip each time that the last is about to be forgotten

CHANGED = 15  # a surprise that chance seldom gives: the host or its pages have changed
SURPRISE_SPANS = (1, 3, 8)  # rounds; a large change shows in one, and a small one in several
RETREAT_ROUNDS = 3  # a change this soon after a retreat may be what caused it
NO_QUICKER = 0.1  # in the logarithm of the reply time


class Search:
    """`limit` is the best number of requests at once so far. `known` is where an earlier run ended."""

    def __init__(self) -> None:
        self.limit: float = START
        self.known = 0
        self._rounds: deque[Round] = deque(maxlen=MEMORY)
        self._starting = True
        self._since_dip, self._dip_after = 0, FIRST_DIP_AFTER
        self._limit_at_dip = 0.0

    def after(self, ended: Round) -> Round:
        """The round that is to follow."""
        self._rounds.append(ended)
        self._since_dip += 1
        timings = [each.timing() for each in self._rounds]
        capacity = Capacity(timings)
        if _has_changed(capacity, timings):
            return self._start_afresh(timings)
        ceiling = QUICK_CEILING if timings[-1].is_quick and self.limit <= QUICK_CEILING else CEILING
        wanted = OVER_CAPACITY * capacity.quantile(ALL_BUT_SURE if self._starting and self.limit <= FEW else LIKELY)
        reach = self._reach(timings)
        if self.limit < ceiling and wanted >= reach:
            return self._climb(min(reach, ceiling), capacity)
        return self._hold(wanted, ceiling)

    def _reach(self, timings: list[Timing]) -> float:
        """How far the next round may go. Slots that a short queue has left empty have proved nothing."""
        proved = min(self.limit, max(each.at_once for each in timings) / FILLED)
        return max(self.limit, GROWTH * proved, min(self.known, KNOWN_GROWTH * proved))

    def _climb(self, reach: float, capacity: Capacity) -> Round:
        first_look = sum(each.slots == round(self.limit) for each in self._rounds) == 1
        if first_look and self.limit > FEW and capacity.quantile(SUSPECTED) < self.limit / OVER_CAPACITY:
            return Round(round(self.limit))
        landings = sum(each.slots >= LANDING for each in self._rounds)
        if not landings or (landings < MOST_LANDINGS and capacity.quantile(DOUBT) < SMALL):
            reach = min(reach, LANDING)
        self.limit = max(self.limit, reach)
        return Round(round(self.limit))

    def _hold(self, wanted: float, ceiling: int) -> Round:
        self._starting = False
        self.limit = max(LEAST, STEEPEST_FALL * self.limit, min(wanted, ceiling))
        if self.limit < STILL_FALLING * self._limit_at_dip:
            self._dip_after = FIRST_DIP_AFTER
        if self._since_dip < (self._dip_after if self.limit < ceiling else MEMORY - 1):
            return Round(round(self.limit), careful=True)
        self._dip_after = min(2 * self._dip_after, RAREST_DIPS)
        return self._dip(self.limit)

    def _start_afresh(self, timings: list[Timing]) -> Round:
        """Forgets the rounds, the last included, since the change may have come in the middle of it."""
        latest = timings[-1]
        for earlier in timings[-1 - RETREAT_ROUNDS : -1]:
            if latest.overall.value > earlier.overall.value - NO_QUICKER:  # a retreat that did not help is undone
                self.limit = max(self.limit, earlier.at_once)
        self._rounds.clear()
        self._dip_after = FIRST_DIP_AFTER
        if self.limit == CEILING and latest.overall.value < timings[-2].overall.value:
            return Round(CEILING)
        return self._dip(min(self.limit, latest.at_once / FILLED))

    def _dip(self, level: float) -> Round:
        self._since_dip, self._limit_at_dip = 0, self.limit
        return Round(max(1, round(DIP * level)), careful=True)


def _has_changed(capacity: Capacity, timings: list[Timing]) -> bool:
    *earlier, latest = timings
    if not earlier or latest.at_once * FILLED > max(each.at_once for each in earlier):
        return False  # more requests than ever before can explain any slowness
    return any(capacity.surprise(span) > CHANGED for span in SURPRISE_SPANS if len(timings) >= 2 * span)
