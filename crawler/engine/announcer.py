"""Tells everyone who needs to know about each URL: the summary, the state file and the handlers."""

from typing import TYPE_CHECKING

from crawler import events as on
from crawler.engine.counters import Counters
from crawler.engine.previous import PreviousSitemap
from crawler.judge.addresses import Addresses, is_pager
from crawler.judge.jobs import Job, Role
from crawler.judge.novelty import Finding
from crawler.judge.patterns import GROUPED, pattern_of
from crawler.judge.records import Record
from crawler.judge.verdicts import Verdicts
from crawler.results import FAILURES, Page, Reason
from crawler.spill.seen import Seen
from crawler.worker.messages import Visit

if TYPE_CHECKING:
    from crawler.state.store import State

_WITH_OWN_EVENT = {Reason.MISSING_BODY: on.MissingBody, Reason.NOT_HTML: on.WrongContentType}


class Announcer:
    """Emits `PageCrawled` as pages are read, and one of `Listed`, `Skipped` and `Failed` once a verdict is final."""

    def __init__(
        self,
        events: on.Events,
        counters: Counters,
        verdicts: Verdicts,
        addresses: Addresses,
        previous: PreviousSitemap,
        state: "State | None",
    ) -> None:
        self._events, self._counters, self._verdicts = events, counters, verdicts
        self._addresses, self._previous, self._state = addresses, previous, state
        self._wants_crawled = on.PageCrawled in events.handlers or on.LinkFound in events.handlers
        self._told_crawled = Seen()

    def count_requests(self, urls: list[str], visits: list[Visit]) -> None:
        self._counters.count_requests(urls, visits)

    def visited(self, job: Job, record: Record, finding: Finding) -> None:
        if job[1].role is Role.FIRST:
            self._counters.count_answer(record)
            if record.lastmod:
                self._verdicts.deploy_time.add(record.lastmod)
        if self._wants_crawled and record.size and not _is_in_doubt(record, finding):
            self._tell_crawled(self._verdicts.provisional(record))

    def conclude(self, page: Page, record: Record | None = None) -> None:
        """Gives out a URL's final verdict. A URL that was never queued has no record."""
        emit, reason = self._events.emit, page.reason
        if self._wants_crawled and page.size:
            self._tell_crawled(page)
        if reason in GROUPED:
            assert reason
            pattern = pattern_of(page.url, reason, page.target, self._addresses)
            page.pattern = self._counters.count_in_pattern(pattern, page)
        self._counters.count_verdict(page, record)
        self._previous.note(page)
        if self._state and record:
            self._state.conclude(page, record.digest, is_pager(page.url))
        if reason is None:
            emit(on.Listed, page)
            return
        if reason in _WITH_OWN_EVENT:
            emit(_WITH_OWN_EVENT[reason], page)
        emit(on.Failed if reason in FAILURES else on.Skipped, page)

    def _tell_crawled(self, page: Page) -> None:
        if page.url not in self._told_crawled:
            self._told_crawled.add(page.url)
            self._events.emit(on.PageCrawled, page)
            for link in page.links if on.LinkFound in self._events.handlers else ():
                self._events.emit(on.LinkFound, page, link)


def _is_in_doubt(record: Record, finding: Finding) -> bool:
    """Whether its verdict is likely to depend on other pages."""
    is_index_file = "/index." in record.url.lower() or "/default." in record.url.lower()
    names_another = record.target not in (None, record.url)
    if finding.is_dead_end or (names_another and record.reason is None):
        return True
    return finding.is_barren if "?" in record.url else is_index_file
