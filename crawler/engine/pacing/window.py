"""Requests at once: runs the rounds that the search asks for, and gives way when the host refuses requests."""

import math
from collections import deque

from crawler.engine.pacing.rounds import Round
from crawler.engine.pacing.search import CEILING, START, Search

AFTER_REFUSAL = 0.75  # the share of the window that is left
ANSWERS_TO_REGAIN = 2  # for each slot, before a window that a refusal has shrunk gets one more
OPEN_ROUNDS = 4  # a slow reply still counts for its own round, so many rounds later


class Window:
    """How many requests may be under way: the number that the user has `fixed`, or the one that the search finds."""

    def __init__(self, fixed: int | None) -> None:
        self.fixed = fixed
        self._most = fixed or CEILING
        self._tolerated = float(self._most)
        self._rounds: deque[Round] = deque(maxlen=OPEN_ROUNDS)  # the newest first
        self._connections = 0
        self._search = Search()
        self._rounds.append(Round(START))

    @property
    def limit(self) -> int:
        return min(self.fixed or round(self._search.limit), int(self._tolerated))

    @property
    def slots(self) -> int:
        """The limit, or less during a dip."""
        return min(self.fixed or self._rounds[0].slots, int(self._tolerated))

    def start_at(self, limit: int) -> None:
        self._search.known = limit

    def lent(self, busy: int, now: float) -> None:
        self._rounds[0].lent(busy, now, connects=busy > self._connections)
        self._connections = max(self._connections, busy)

    def answered(self, waited: list[float], lent_at: float, now: float) -> None:
        if self._tolerated < self._most:
            self._tolerated += len(waited) / (ANSWERS_TO_REGAIN * self._tolerated)
        if self.fixed:
            return
        for each in self._rounds:
            if lent_at >= each.began:
                each.answered(waited, lent_at, now)
                break
        if self._rounds[0].end_if_complete(now):
            self._rounds.appendleft(self._search.after(self._rounds[0]))

    def shrink(self) -> None:
        self._tolerated = max(1, math.floor(self.limit * AFTER_REFUSAL))
