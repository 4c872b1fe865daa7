"""Checking a sitemap against the protocol, Google's extensions and, if asked, the live site."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from typing import TYPE_CHECKING, Any

from crawler.api.read import documents_of
from crawler.api.source import Source, url_of, with_login_of
from crawler.blocking import iterate
from crawler.options.read import CheckOptions
from crawler.results import Page, Reason
from crawler.sitemap.check.finding import Finding

if TYPE_CHECKING:
    from crawler.sitemap.check.ledger import Ledger


def check(source: Source, **options: Any) -> Iterator[Finding]:
    """Every fault of a sitemap; none if it is valid. Sources are those of `read`, options those of CheckOptions."""
    blocks = iterate(Check(source, CheckOptions.of(options)).blocks())
    return (finding for block in blocks for finding in block)


async def check_async(source: Source, **options: Any) -> AsyncIterator[Finding]:
    """Like `check`, for `async for`."""
    async with aclosing(Check(source, CheckOptions.of(options)).blocks()) as blocks:
        async for block in blocks:
            for finding in block:
                yield finding


class Check:
    """One run, with its counts."""

    def __init__(self, source: Source, options: CheckOptions) -> None:
        self._source, self._options = source, with_login_of(source, options)
        self._url = url_of(source)
        self.files = self.urls = 0

    async def blocks(self) -> AsyncGenerator[list[Finding], None]:
        from crawler.sitemap.check.inspection import Inspection
        from crawler.sitemap.check.ledger import TABLES, Ledger
        from crawler.spill.database import scratch_database

        options, site = self._options, None
        problems: list[str] = []
        with scratch_database(TABLES) as database:
            ledger = Ledger(database)
            async with aclosing(documents_of(self._source, options, problems.append)) as documents:
                async for document in documents:
                    if options.sitemap_url and not document.depth:
                        document.url, document.vouched_for = _address(options.sitemap_url), None
                    inspection = Inspection(document, ledger, options.follow, site)
                    for findings in inspection.findings():
                        yield findings
                        await asyncio.sleep(0)  # the caller's other tasks get their turn
                    self.files, self.urls, site = self.files + 1, self.urls + inspection.urls, inspection.site
            yield [Finding(file, None, "unreadable", text) for file, _, text in (p.partition(": ") for p in problems)]
            async for findings in ledger.findings():
                yield findings
            if options.live:
                async with aclosing(self._visit(ledger, self._url or options.sitemap_url or f"{site}/")) as visits:
                    async for finding in visits:
                        yield [finding]

    async def _visit(self, ledger: "Ledger", home: str) -> AsyncGenerator[Finding, None]:
        from crawler.api.crawl import visit_each

        options = self._options
        for origin, first in await ledger.origins():
            if not options.allows(home, first):
                fault = f"the URLs of {origin}, another site, were not fetched; name it with --host"
                yield ledger.finding_at(first, "live", fault)
                continue
            async with aclosing(visit_each(ledger.urls_of(origin), options, home)) as pages:
                async for page in pages:
                    if page.reason not in (None, Reason.NOT_HTML):
                        yield ledger.finding_at(page.url, "live", f"{page.url} {_fault_of(page)}")


def _address(url: str) -> str:
    """--sitemap-url may name the file or, as for `crawl` and `build`, its folder."""
    return url if url.endswith("/") or "." in url.rpartition("/")[2] else url + "/"


def _fault_of(page: Page) -> str:
    match page.reason:
        case Reason.REDIRECT:
            return f"redirects to {page.target}"
        case Reason.NOINDEX:
            return "is marked noindex"
        case Reason.CANONICAL:
            return f"names {page.target} as its canonical"
        case Reason.ROBOTS:
            return "is banned by robots.txt"
        case Reason.BROKEN if page.status:
            return f"answers with HTTP {page.status}"
        case Reason.MISSING_BODY:
            return "answers with a blank page"
    return f"could not be read: {page.detail or page.reason}"
