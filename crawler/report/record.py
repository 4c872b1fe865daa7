"""What a crawl said, kept on disk until the reports are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from io import RawIOBase
from typing import Any, NamedTuple

from crawler.results import BROKEN_LINKS, FAILURES, Page, Reason
from crawler.spill.disk_list import DiskList

MAX_HOLDERS = 100  # pages named for one broken link; the rest are counted
MAX_TRACED = 100_000  # broken URLs whose holders are looked for; bounds memory

_TRACED_REASONS = BROKEN_LINKS | {Reason.UNREACHABLE}
_VERDICTS = {None: ("listed", "")} | {
    reason: ("failed" if reason in FAILURES else "skipped", reason.value) for reason in Reason
}


class Row(NamedTuple):
    url: str
    outcome: str
    reason: str
    detail: str
    status: int | None
    source: str | None
    depth: int
    target: str | None
    title: str
    size: int
    milliseconds: float | None
    lastmod: str | None
    finding: str
    checksum: int

    @property
    def kept(self) -> bool:
        """Listed on the word of an earlier run, though it fails now."""
        return self.outcome == "listed" and self.status not in (200, 304)


@dataclass(slots=True)
class Holders:
    """The pages that link to one broken URL."""

    total: int = 0
    pages: list[str] = field(default_factory=list)


class Record:
    def __init__(self, rows: RawIOBase, links: RawIOBase, redirects: RawIOBase, audit: bool) -> None:
        self.audit = audit
        self._rows, self._links, self._redirects = DiskList(rows), DiskList(links), DiskList(redirects)
        self._broken: list[str] = []
        self.renamed: tuple[str, str] | None = None  # one URL and its other address under --public-url

    def add(self, page: Page, finding: str) -> None:
        url, entry = page.url, page.entry
        outcome, reason = _VERDICTS[None if entry else page.reason]
        milliseconds = round(page.seconds * 10_000) / 10 if page.seconds else None
        row = (
            url, outcome, reason, page.detail, page.status, page.source, page.depth, page.target, page.title,
            page.size, milliseconds, entry and entry.lastmod, finding and str(finding), page.checksum,
        )  # fmt: skip
        self._rows.append(row, 200 + len(url) + len(page.title))
        if entry and entry.loc != url:
            self.renamed = url, entry.loc
        if page.link_lines:
            self._links.append((url, page.link_lines), 100 + len(page.link_lines))
        if reason == "redirect":
            self._redirects.append((url, page.target), 100 + len(url))
        elif reason in _TRACED_REASONS and len(self._broken) < MAX_TRACED:
            self._broken.append(url)

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        """The rows as bare tuples, which is quicker."""
        return iter(self._rows)

    def rows(self) -> Iterator[Row]:
        return map(Row._make, self._rows)

    @cached_property
    def holders(self) -> dict[str, Holders]:
        """For each broken URL, the pages that link to it, directly or through redirects."""
        holders = {url: Holders() for url in self._broken}
        if not holders:
            return holders
        ends = self._ends()
        doomed = set(ends)
        for page, link_lines in self._links:
            if links := doomed.intersection(link_lines.split("\n")):
                # A redirect is a step on the way, not a page where the link can be mended.
                for url in {ends[link] for link in links} - {ends.get(page)}:
                    found = holders[url]
                    found.total += 1
                    if found.total <= MAX_HOLDERS:
                        found.pages.append(page)
        return holders

    def _ends(self) -> dict[str, str]:
        """The broken URL that each doomed link ends at. One pass a hop, so that sound redirects stay on disk."""
        ends, known = {url: url for url in self._broken}, 0
        while known < len(ends):
            known = len(ends)
            for url, target in self._redirects:
                if target in ends:
                    ends[url] = ends[target]
        return ends
