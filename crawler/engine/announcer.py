"""Tells the handlers of each page that was read, as early as is safe."""

from crawler.events import Events, LinkFound, PageCrawled
from crawler.judge.judge import Judge
from crawler.judge.novelty import Finding
from crawler.judge.records import Record
from crawler.results import Page
from crawler.spill.seen import Seen


class Announcer:
    """The source of `PageCrawled` and `LinkFound`. A page that is in doubt is told only with its verdict."""

    def __init__(self, events: Events, judge: Judge) -> None:
        self._events, self._judge = events, judge
        self.has_listeners = PageCrawled in events.handlers or LinkFound in events.handlers
        self._told = Seen()

    def tell_unless_in_doubt(self, record: Record, finding: Finding) -> None:
        if record.size and not _is_in_doubt(record, finding):
            self.tell(self._judge.provisional(record))

    def tell(self, page: Page) -> None:
        """Does nothing unless it is an HTML page that has not been told yet."""
        if page.size and page.url not in self._told:
            self._told.add(page.url)
            self._events.emit(PageCrawled, page)
            for link in page.links if LinkFound in self._events.handlers else ():
                self._events.emit(LinkFound, page, link)


def _is_in_doubt(record: Record, finding: Finding) -> bool:
    """Whether its verdict is likely to depend on other pages."""
    is_index_file = "/index." in record.url.lower() or "/default." in record.url.lower()
    names_another = record.target not in (None, record.url)
    if finding.is_dead_end or (names_another and record.reason is None):
        return True
    return finding.is_barren if "?" in record.url else is_index_file
