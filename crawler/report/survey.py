"""Counts over every row, for the HTML report's charts and tree. They stay exact when its table is cut."""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heappush, heappushpop
from typing import Any

from crawler.report.record import Record, Row
from crawler.results import Reason

SLOWEST = 100
MAX_DEPTH = 10  # the chart's last bar holds this depth and all beyond
SECTION_LEVELS = 4
MAX_SECTIONS = 5000  # on one level
TIME_STEPS = (2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500)  # milliseconds

_OUTCOMES = {"listed": 0, "skipped": 1, "failed": 2}
_NOT_OF_THE_SITE = {Reason.OTHER_SITE, Reason.INVALID_URL, Reason.TOO_LONG}


class Survey:
    """Depths and sections are counted as [listed, skipped, failed]."""

    def __init__(self, record: Record) -> None:
        self.reasons: Counter[str] = Counter()
        self.findings: Counter[str] = Counter()
        self.depths = [[0, 0, 0] for _ in range(MAX_DEPTH + 1)]
        self.times = [0] * (len(TIME_STEPS) + 1)
        self._levels: list[dict[str, list[int]]] = [{} for _ in range(SECTION_LEVELS + 1)]
        self._slowest: list[tuple[float, str]] = []
        # Eight bytes a page, in buckets, so that only one bucket at a time is ever a set of objects.
        self._bodies: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        for row in record.rows():
            self._count(row)
        self.slowest = {url for _, url in self._slowest}
        self.repeated = {body for bucket in self._bodies.values() for body, n in Counter(bucket).items() if n > 1}
        for row in record.rows():  # again, because a section's own page may come before it is known to be one
            for level, folder in _folders(row):
                if counts := self._levels[level].get(folder):
                    counts[_OUTCOMES[row.outcome]] += 1

    def charts(self) -> dict[str, Any]:
        return {
            "reasons": self.reasons.most_common(),
            "findings": self.findings.most_common(),
            "depths": self.depths,
            "times": self.times,
            "timeSteps": TIME_STEPS,
            "sections": [[folder, *counts] for level in self._levels for folder, counts in level.items()],
        }

    def _count(self, row: Row) -> None:
        self.reasons[row.reason] += 1
        if row.finding:
            self.findings[row.finding] += 1
        if row.reason not in _NOT_OF_THE_SITE:
            self.depths[min(row.depth, MAX_DEPTH)][_OUTCOMES[row.outcome]] += 1
        if row.status and row.milliseconds is not None:
            self.times[bisect_right(TIME_STEPS, row.milliseconds)] += 1
            (heappush if len(self._slowest) < SLOWEST else heappushpop)(self._slowest, (row.milliseconds, row.url))
        if body := body_of(row):
            self._bodies[body & 255].append(body)
        for level, folder in _folders(row):
            sections = self._levels[level]
            if folder not in sections and (folder != row.url or not level) and len(sections) < MAX_SECTIONS:
                sections[folder] = [0, 0, 0]


def body_of(row: Row) -> int:
    """Equal for indexable pages with equal bytes; 0 for other rows."""
    indexable = row.outcome == "listed" or row.reason == "duplicate"
    return hash((row.checksum, row.size)) if row.checksum and indexable else 0


def _folders(row: Row) -> Iterator[tuple[int, str]]:
    """The site's root, then each folder that the URL lies in."""
    if row.reason not in _NOT_OF_THE_SITE:
        path, end = row.url.partition("?")[0], 8
        for level in range(SECTION_LEVELS + 1):
            if not (end := path.find("/", end) + 1):
                return
            yield level, path[:end]
