"""Stop where nothing is new: the links of barren pages share a budget, which each find refills."""

from typing import NamedTuple

from crawler.judge.addresses import numbers_in, shape_of

FIRST_BUDGET = 300  # requests; a smaller set of barren pages is always crawled whole
REFILL = 10  # for each find, so a catalogue may have ten bare pages for each real one
LEAST_AFTER_A_FIND = 200
MOST_BUDGET = 5000  # a trap beside a large catalogue must not inherit all its credit
SMALLEST_ROUND = 32  # each round ends with an idle network
SCOUTING_ROUNDS = 36  # past the last find; a calendar is followed for three empty years
MOST_SHAPES = 6  # of URL whose greatest and least numbers are followed


class Waiting(NamedTuple):
    """A link that waits."""

    rank: int
    url: str


class Round(NamedTuple):
    """Which of an area's waiting links to request next."""

    nearest: int
    """So many of those with the fewest barren pages before them."""
    deepest: int
    """So many of those with the most: a catalogue pays only at its deepest level."""
    scouts: list[Waiting]
    """Those that go furthest forward or back, as a calendar's next month does."""


class Budget:
    """The budget of one area of a site."""

    def __init__(self) -> None:
        self._left = FIRST_BUDGET
        self._scouting_rounds = SCOUTING_ROUNDS
        self._deepest = 0  # barren steps that have been tried since the last find
        self._furthest: dict[tuple[str, int], list[int]] = {}  # by shape and direction
        self._scouts: dict[tuple[str, int], Waiting] = {}

    def note(self, link: Waiting) -> None:
        """Tells of a link that has begun to wait."""
        shape = shape_of(link.url)
        has_room = (shape, 1) in self._furthest or len(self._furthest) < 2 * MOST_SHAPES
        if not has_room or not (numbers := numbers_in(link.url)):
            return
        for direction in (1, -1):
            reach = [direction * number for number in numbers]
            if reach > self._furthest.get((shape, direction), []):
                self._furthest[shape, direction] = reach
                self._scouts[shape, direction] = link

    def refill(self) -> None:
        self._left = min(MOST_BUDGET, max(self._left + REFILL, LEAST_AFTER_A_FIND))
        self._scouting_rounds = SCOUTING_ROUNDS
        self._deepest = 0

    def next_round(self, waiting: int, deepest_waiting: int) -> Round:
        """Spends up to half of what is left, so that the links of this round's pages get their turn too."""
        requests = min(waiting, self._left, max(SMALLEST_ROUND, self._left // 2))
        self._left -= requests
        nearest, deepest, scouts = requests - requests // 2, requests // 2, []
        if self._scouting_rounds:
            self._scouting_rounds -= 1
            scouts = sorted(self._scouts.values())
            self._scouts.clear()
            if deepest_waiting > self._deepest:
                self._deepest = deepest_waiting
                deepest = max(deepest, 2)
        return Round(nearest, deepest, scouts)
