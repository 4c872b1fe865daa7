"""Counts over every row, for the HTML report's charts and tree. They stay exact when its table is cut."""

from array import array
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import heappush, heappushpop
from itertools import accumulate
from typing import Any

from crawler.reasons import Reason
from crawler.report.logbook import Logbook, Row

SLOWEST = 100
MAX_DEPTH = 10  # the chart's last bar holds this depth and all beyond
FOLDER_LEVELS = 4
MAX_FOLDERS = 5000  # on one level
TIME_STEPS = (2, 5, 10, 25, 50, 100, 250, 500, 1000, 2500)  # milliseconds

_OUTCOMES = {"listed": 0, "skipped": 1, "failed": 2}
_NOT_OF_THE_SITE = {Reason.OTHER_SITE, Reason.INVALID_URL, Reason.TOO_LONG}
_BODY_BUCKETS = 256


class Totals:
    """The figures behind the charts. Depths and folders are counted as [listed, skipped, failed]."""

    def __init__(self, logbook: Logbook) -> None:
        self.reasons: Counter[str] = Counter()
        self.findings: Counter[str] = Counter()
        """An audit's findings and notes."""
        self._depths = [[0, 0, 0] for _ in range(MAX_DEPTH + 1)]
        self._times: Counter[float] = Counter()  # by milliseconds, which have one decimal
        self._levels: list[dict[str, list[int]]] = [{} for _ in range(FOLDER_LEVELS + 1)]
        self._slowest: list[tuple[float, str]] = []
        # Eight bytes a page, in buckets, so that only one bucket at a time is ever a set of objects.
        self._bodies: defaultdict[int, array[int]] = defaultdict(lambda: array("q"))
        for row in logbook.rows():
            self._count(row)
        self.slowest = {url for _, url in self._slowest}
        self.repeated = {body for bucket in self._bodies.values() for body, n in Counter(bucket).items() if n > 1}
        """The `body_of` values that several pages share."""
        for row in logbook.rows():  # again, because a folder's own page may come before anything in the folder
            for level, folder in _folders(row):
                if counts := self._levels[level].get(folder):
                    counts[_OUTCOMES[row.outcome]] += 1

    def charts(self) -> dict[str, Any]:
        bars = [0] * (len(TIME_STEPS) + 1)
        for milliseconds, count in self._times.items():
            bars[bisect_right(TIME_STEPS, milliseconds)] += count
        return {
            "reasons": self.reasons.most_common(),
            "depths": self._depths,
            "times": bars,
            "timeSteps": TIME_STEPS,
            "medianTime": self._time_within(0.5),
            "slowTime": self._time_within(0.9),
            "folders": [[folder, *counts] for level in self._levels for folder, counts in level.items()],
        }

    def _time_within(self, share: float) -> float | None:
        """The response time that this share of the chart's URLs did not exceed."""
        times = sorted(self._times)
        totals = list(accumulate(self._times[time] for time in times))
        return times[bisect_left(totals, totals[-1] * share)] if times else None

    def _count(self, row: Row) -> None:
        self.reasons[row.reason] += 1
        if row.finding:
            self.findings[row.finding] += 1
        # A URL that only a sitemap or a folder gave is no number of links from the start.
        if row.reason not in _NOT_OF_THE_SITE and row.found_in in ("", "start"):
            self._depths[min(row.depth or 0, MAX_DEPTH)][_OUTCOMES[row.outcome]] += 1
        if row.status and row.milliseconds is not None:
            self._times[row.milliseconds] += 1
            push = heappush if len(self._slowest) < SLOWEST else heappushpop
            push(self._slowest, (row.milliseconds, row.url))
        if body := body_of(row):
            self._bodies[body % _BODY_BUCKETS].append(body)
        for level, folder in _folders(row):
            known = self._levels[level]
            has_content = folder != row.url or level == 0
            if folder not in known and has_content and len(known) < MAX_FOLDERS:
                known[folder] = [0, 0, 0]


def body_of(row: Row) -> int:
    """Equal for listed pages with equal bytes; 0 for other rows."""
    return hash((row.checksum, row.size)) if row.checksum and row.outcome == "listed" else 0


def _folders(row: Row) -> Iterator[tuple[int, str]]:
    """The site's root, then each folder that the URL lies in."""
    if row.reason in _NOT_OF_THE_SITE:
        return
    path, end = row.url.partition("?")[0], len("https://")
    for level in range(FOLDER_LEVELS + 1):
        end = path.find("/", end) + 1
        if not end:
            return
        yield level, path[:end]
