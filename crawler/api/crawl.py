"""The library's async calls that crawl."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from crawler.api import fail_on
from crawler.api.report_extension import ReportExtension
from crawler.api.sitemap_extension import SitemapExtension
from crawler.api.source import Source
from crawler.api.starting_points import plan_for
from crawler.engine.plan import Plan
from crawler.engine.run import run_crawl
from crawler.events import Events, Extension, Failed, Listed, PageCrawled, PageEvent, Skipped
from crawler.options.connection import ConnectionOptions
from crawler.options.crawl import NOT_WITHOUT_A_SITEMAP, CrawlOptions
from crawler.results import Page, Summary
from crawler.rules.scope import Scope
from crawler.urls import normalize

_PAGES_AHEAD = 64


async def crawl_async(source: Source, output: str | PathLike[str] = "sitemap", **options: Any) -> Summary:
    """`crawler.crawl`, for a running event loop."""
    plan, settings = plan_for(source, CrawlOptions.of({"output": output, **options}))
    fail_on.check_names(settings.fail_on)
    sitemap = SitemapExtension(settings)
    plan.previous = sitemap.previous
    summary = await run_crawl(plan, _extended(settings, sitemap))
    fail_on.enforce(settings.fail_on, summary)
    return summary


def pages(source: Source, **options: Any) -> AsyncGenerator[Page]:
    """Each HTML page of a crawl, listed or not. Writes no sitemap. Leaving the loop ends the crawl."""
    return pages_with(source, CrawlOptions.of(options, without=NOT_WITHOUT_A_SITEMAP))


def pages_with(source: Source, options: CrawlOptions) -> AsyncGenerator[Page]:
    """`pages`, for options that have been checked."""
    plan, settings = plan_for(source, options)
    return _stream(plan, settings, (PageCrawled,))


def visit_each(urls: Iterable[str], options: ConnectionOptions, site: str) -> AsyncGenerator[Page]:
    """The verdict on each of these URLs, at a crawl's pace. No link is followed. Credentials are for `site`."""

    async def seeds(scope: Scope, is_seen: Callable[[str], bool]) -> AsyncIterator[list[str]]:
        for url in urls:
            yield [normalize(url)]

    return _stream(Plan(site, [seeds], exact=True), CrawlOptions.sharing(options), (Listed, Skipped, Failed))


def _extended(options: CrawlOptions, own: Extension) -> CrawlOptions:
    reports = [ReportExtension(options)] if options.report else []
    return replace(options, extensions=[own, *reports, *options.extensions])


class _Channel:
    """An extension that hands pages to a reader, and makes the crawl wait when the reader is slow."""

    def __init__(self, kinds: tuple[type[PageEvent], ...]) -> None:
        self._kinds = kinds
        self.queue = asyncio.Queue[Page | None](_PAGES_AHEAD)

    def attach(self, events: Events) -> None:
        for kind in self._kinds:
            events.on(kind, lambda event: self.queue.put(event.page))

    def wake_reader(self, _: object) -> None:
        if self.queue.empty():
            self.queue.put_nowait(None)


async def _stream(plan: Plan, options: CrawlOptions, kinds: tuple[type[PageEvent], ...]) -> AsyncGenerator[Page]:
    channel = _Channel(kinds)
    crawling = asyncio.create_task(run_crawl(plan, _extended(options, channel), must_list=False))
    crawling.add_done_callback(channel.wake_reader)
    try:
        while not (crawling.done() and channel.queue.empty()):
            if page := await channel.queue.get():
                yield page
        await crawling
    finally:
        if not crawling.done():
            crawling.cancel()
            with suppress(asyncio.CancelledError):
                await crawling
