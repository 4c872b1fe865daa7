"""Enters what happens to each URL in the summary, in the account of the previous sitemap and in the state file."""

from crawler.engine.counters import Counters
from crawler.engine.previous import PreviousSitemap
from crawler.judge.addresses import Addresses, is_pager
from crawler.judge.patterns import GROUPED, pattern_of
from crawler.judge.records import Record
from crawler.results import Page
lazy from crawler.state.store import State


class Bookkeeper:
    """The one who writes things down, and decides nothing."""

    def __init__(
        self, counters: Counters, addresses: Addresses, previous: PreviousSitemap, state: State | None
    ) -> None:
        self._counters, self._addresses, self._previous, self._state = counters, addresses, previous, state
        self.note_requests, self.note_answer = counters.count_requests, counters.count_answer

    def note_verdict(self, page: Page, record: Record | None) -> None:
        if page.reason and page.reason in GROUPED:
            pattern = pattern_of(page.url, page.reason, page.target, self._addresses)
            page.pattern = self._counters.count_in_pattern(pattern, page)
        self._counters.count_verdict(page, record)
        self._previous.note(page)
        if self._state and record:
            self._state.conclude(page, record.digest, is_pager(page.url))
