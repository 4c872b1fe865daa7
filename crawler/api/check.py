"""Checking a sitemap against the protocol, Google's extensions and, if asked, the live site."""

import asyncio
import logging
import sqlite3
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import aclosing
from typing import Any

from crawler.api.read import documents_of
from crawler.api.source import Source, url_of, with_login_of
from crawler.blocking import iterate
from crawler.options.read import CheckOptions
from crawler.sitemap.check.doubts import Doubts, is_private
from crawler.sitemap.check.finding import Finding
from crawler.sitemap.check.inspection import Inspection
from crawler.sitemap.check.ledger import TABLES, Ledger
from crawler.sitemap.check.url_list import ListInspection, is_url_list
from crawler.sitemap.read.document import Document, in_memory
from crawler.spill.database import scratch_database
lazy from crawler.api.live_check import LiveCheck  # loads the whole crawler

log = logging.getLogger("crawler")


def check(source: Source, **options: Any) -> Iterator[Finding]:
    """Every fault of a sitemap; none if it is valid. Sources are those of `read`, options those of CheckOptions."""
    blocks = iterate(Check(source, CheckOptions.of(options)).blocks(), "check")
    return (finding for block in blocks for finding in block)


async def check_async(source: Source, **options: Any) -> AsyncIterator[Finding]:
    """Like `check`, for `async for`."""
    async with aclosing(Check(source, CheckOptions.of(options)).blocks()) as blocks:
        async for block in blocks:
            for finding in block:
                yield finding


class Check:
    """One run, with its counts. `on_warning` hears, at the end, of what is valid but probably a mistake."""

    def __init__(self, source: Source, options: CheckOptions, on_warning: Callable[[str], None] = log.warning) -> None:
        self._source, self._options, self._on_warning = source, with_login_of(source, options), on_warning
        self._address = url_of(source) or options.sitemap_url
        self._doubts = Doubts(is_test_copy=is_private(self._address) if self._address else options.live)
        self._site: str | None = None  # the origin of the first entry, if the address is unknown
        self.files = self.urls = 0

    async def blocks(self) -> AsyncGenerator[list[Finding]]:
        problems: list[str] = []
        with scratch_database(TABLES) as database:
            ledger = Ledger(database)
            found = documents_of(self._source, self._options, problems.append, cross_submission=True)
            async with aclosing(found) as documents:
                async for document in documents:
                    for findings in self._inspect(document, ledger):
                        yield findings
                        await asyncio.sleep(0)  # the caller's other tasks get their turn
            yield list(map(_unreadable, problems))
            async for findings in ledger.findings():
                yield findings
            if self._options.live and self.urls:
                async with aclosing(self._live_findings(database, ledger)) as live:
                    async for finding in live:
                        yield [finding]
        for warning in self._doubts.warnings():
            self._on_warning(warning)

    def _inspect(self, document: Document, ledger: Ledger) -> Iterator[list[Finding]]:
        options = self._options
        if options.sitemap_url and not document.depth:
            document.url, document.vouched_for = _address(options.sitemap_url), None
        if options.live and self._source == "-":  # it is read twice: to see what it is, and to check it
            with document.open() as pipe:
                document.open = in_memory(pipe.read())
        inspection: Inspection | ListInspection
        if options.live and is_url_list(document):
            inspection = ListInspection(document, ledger)
        else:
            inspection = Inspection(document, ledger, self._doubts, options.follow, self._site)
        yield from inspection.findings()
        self.files += 1
        self.urls += inspection.urls
        self._site = inspection.site

    def _live_findings(self, database: sqlite3.Connection, ledger: Ledger) -> AsyncGenerator[Finding]:
        return LiveCheck(database, ledger, self._options, self._address or f"{self._site}/").findings()


def _unreadable(problem: str) -> Finding:
    file, _, message = problem.partition(": ")
    return Finding(file, None, "unreadable", message)


def _address(url: str) -> str:
    """--sitemap-url may name the file or, as for `crawl` and `build`, its folder."""
    return url if url.endswith("/") or "." in url.rpartition("/")[2] else url + "/"
