"""What a crawl said, kept on disk until the reports are written."""

from collections.abc import Iterator
from io import RawIOBase
from typing import Any, NamedTuple

from crawler.reasons import FAILURES, Reason
from crawler.report.holders import Holders
from crawler.results import Page
from crawler.spill.disk_list import DiskList

_OUTCOME_AND_REASON = {None: ("listed", "")} | {
    reason: ("failed" if reason in FAILURES else "skipped", reason.value) for reason in Reason
}


class Row(NamedTuple):
    """One URL. The fields are those of `Page`, as plain values."""

    url: str
    outcome: str
    reason: str
    detail: str = ""
    status: int | None = None
    source: str | None = None
    depth: int | None = None
    target: str | None = None
    title: str = ""
    size: int = 0
    milliseconds: float | None = None
    lastmod: str | None = None
    finding: str = ""
    """An audit's finding or note."""
    pattern: str = ""
    found_in: str = ""
    kept: bool = False
    checksum: int = 0


class Logbook:
    """The rows of one crawl or audit, and the pages that hold its bad links."""

    def __init__(self, file: RawIOBase, holders: Holders, audit: bool) -> None:
        self.audit, self.holders = audit, holders
        self._rows = DiskList(file)

    def add(self, page: Page, finding: str) -> None:
        url, entry = page.url, page.entry
        outcome, reason = _OUTCOME_AND_REASON[None if entry else page.reason]
        milliseconds = round(page.seconds * 10_000) / 10 if page.seconds else None
        # A bare tuple in the order of Row, because DiskList takes only plain values.
        row = (
            url, outcome, reason, page.detail, page.status, page.source, page.depth, page.target, page.title,
            page.size, milliseconds, entry and entry.lastmod, finding and str(finding), page.pattern, page.found_in,
            page.kept, page.checksum,
        )  # fmt: skip
        self._rows.append(row, 200 + len(url) + len(page.title))
        self.holders.add(page)

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """The rows as bare tuples, which is quicker."""
        return iter(self._rows)

    def rows(self) -> Iterator[Row]:
        return map(Row._make, self._rows)
