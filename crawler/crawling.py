"""The library's calls that crawl."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Callable, Iterable
from contextlib import aclosing, suppress
from dataclasses import replace
from os import PathLike
from typing import Any

from crawler.blocking import run
from crawler.engine.coordinator import Plan
from crawler.engine.run import run_crawl
from crawler.events import Events, Extension, Failed, Listed, PageCrawled, PageEvent, Skipped
from crawler.options.connection import ConnectionOptions
from crawler.options.crawl import CrawlOptions
from crawler.planning import Source, plan_for
from crawler.publishing import ReportExtension, SitemapExtension
from crawler.results import Page, Summary
from crawler.rules.scope import Scope
from crawler.urls import normalize

_PAGES_AHEAD = 64


def crawl(source: Source, output: str | PathLike[str] = "sitemap", **options: Any) -> Summary:
    """Crawls a URL, a build folder or an HTML file, and publishes its sitemap.

    The options are the fields of CrawlOptions. Raises CrawlFailed if nothing was published, UsageError for bad input.
    """
    return run(crawl_async(source, output, **options))


async def crawl_async(source: Source, output: str | PathLike[str] = "sitemap", **options: Any) -> Summary:
    """`crawl`, for a running event loop."""
    plan, settings = plan_for(source, CrawlOptions.of({"output": output, **options}))
    sitemap = SitemapExtension(settings)
    plan.previous = sitemap.previous
    return await run_crawl(plan, _extended(settings, sitemap))


def pages(source: Source, **options: Any) -> AsyncGenerator[Page, None]:
    """Each HTML page of a crawl, listed or not. Writes no sitemap. Leaving the loop ends the crawl."""
    plan, settings = plan_for(source, CrawlOptions.of({"output": "-", **options}))
    return _stream(plan, settings, (PageCrawled,))


async def visit_each(
    urls: AsyncIterable[str] | Iterable[str], options: ConnectionOptions
) -> AsyncGenerator[Page, None]:
    """The verdict on each of these URLs, at a crawl's pace. No link is followed."""

    async def normalized() -> AsyncIterator[list[str]]:
        if isinstance(urls, AsyncIterable):
            async for url in urls:
                yield [normalize(url)]
        else:
            for url in urls:
                yield [normalize(url)]

    blocks = normalized()
    if not (first := await anext(blocks, None)):
        return

    async def seeds(scope: Scope, is_seen: Callable[[str], bool]) -> AsyncIterator[list[str]]:
        yield first
        async for block in blocks:
            yield block

    settings = CrawlOptions.sharing(options)
    async with aclosing(_stream(Plan(first[0], [seeds], exact=True), settings, (Listed, Skipped, Failed))) as stream:
        async for page in stream:
            yield page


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


async def _stream(plan: Plan, options: CrawlOptions, kinds: tuple[type[PageEvent], ...]) -> AsyncGenerator[Page, None]:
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
