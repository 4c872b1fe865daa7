"""Which stored pages a run may take on trust, without a request: the rules of --revisit and --max-time."""

from crawler.options.crawl import CrawlOptions
from crawler.reasons import BROKEN_LINKS
from crawler.spill.seen import Seen
from crawler.state.file import StateFile
from crawler.state.rows import Row

# Bits of `Row.changes`. A page that has changed is requested on the next two nights, and so for as long as it goes on.
_CHANGED_LATELY = 0b11
_SMALL_SET = 200_000  # URLs that a set holds in its quick form


class Schedule:
    """Spreads the requests for a site over several runs.

    Under --revisit N, each run requests the hubs, the pages that have changed lately, the broken links, and one in N
    of the rest.

    Under --max-time, a lap is the series of runs that it takes to request every page once. Pages that have been seen in
    this lap are postponed. If time is left at the end of it, they begin the next lap.
    """

    def __init__(self, file: StateFile, options: CrawlOptions) -> None:
        self._file, self._revisit = file, options.revisit
        self._run = file.runs.run
        self._lap_since = file.runs.lap_since if options.max_time else 0
        self._longest_unseen = Seen(_SMALL_SET)
        for url in file.longest_unseen(self._revisit, _CHANGED_LATELY) if self._revisit else ():
            self._longest_unseen.add(url)
        self.skipped_parameters = frozenset(file.runs.skipped_parameters.splitlines() if self._revisit else ())
        """The sets of parameters that get only spot checks, and no new sample."""
        self._postponed = Seen(_SMALL_SET)
        self._has_postponed = self._ran_out_of_time = False

    def may_trust(self, url: str, row: Row) -> bool:
        if self._revisit and not self._is_due(url, row, self._revisit):
            return True
        if self._lap_since and row.seen >= self._lap_since:
            self._postponed.add(url)
            self._has_postponed = True
            return True
        return False

    def note_out_of_time(self) -> None:
        self._ran_out_of_time = True

    def begin_next_lap(self) -> Seen | None:
        """The postponed pages, if this run has requested all others."""
        if self._ran_out_of_time or not self._has_postponed:
            return None
        self._lap_since = self._run
        return self._postponed

    def open_lap(self) -> int:
        """The run in which the lap began that the next run must go on with, or 0."""
        return (self._lap_since or self._run) if self._ran_out_of_time else 0

    def _is_due(self, url: str, row: Row, revisit: int) -> bool:
        if row.facts.reason in BROKEN_LINKS:  # if it works again it is new, as when a list grows by a page
            return True
        is_overdue = self._run - row.seen >= revisit
        has_changed_lately = bool(row.changes & _CHANGED_LATELY)
        return is_overdue or has_changed_lately or url in self._longest_unseen or self._file.is_hub(url)
