"""The extensions that write a crawl's results: the sitemap, and the reports."""

import asyncio
from collections.abc import Awaitable, Iterator
from dataclasses import replace
from pathlib import Path

from crawler.errors import OutputError, UsageError
from crawler.events import Events, Failed, Finished, Finishing, Listed, PageEvent, Skipped, Started
from crawler.options.crawl import CrawlOptions
from crawler.options.output import is_single_file
from crawler.sitemap.entry import Entry
from crawler.sitemap.write.writer import SitemapWriter
from crawler.urls import origin_of

_BLOCK, _BLOCKS_IN_CHANNEL = 500, 8
_OTHER_HOSTS = "hosts"  # the folder, in the output folder, for their sitemaps


class SitemapExtension:
    """Listed pages go through a bounded channel to one writer task. Each origin gets its own sitemap."""

    def __init__(self, options: CrawlOptions) -> None:
        self._has_other_hosts = bool(options.subdomains or options.host or options.any_scheme)
        if self._has_other_hosts and is_single_file(options.output):
            raise UsageError("each host needs its own sitemap: with --subdomains, --host or --any-scheme, -o a folder")
        self._options = options
        self._main = SitemapWriter(options)
        self._others: dict[str, SitemapWriter] = {}
        self._block: list[Entry] = []
        self._channel = asyncio.Queue[list[Entry]](_BLOCKS_IN_CHANNEL)

    def attach(self, events: Events) -> None:
        self._events = events
        events.on(Started, self._open)
        events.on(Listed, self._take, reads_links=False)
        events.on(Finishing, self._publish)

    def previous(self) -> Iterator[Entry]:
        from crawler.sitemap.validity import faults

        for writer in (self._main, *self._earlier_hosts()):
            # Another tool may have written it.
            yield from (Entry(entry.loc) if faults(entry) else entry for entry in writer.previous())

    async def _open(self, event: Started) -> None:
        self._summary = event.summary
        await self._events.resources.enter_async_context(self._main)
        self._events.run_beside(self._write())

    def _take(self, event: Listed) -> Awaitable[None] | None:
        assert event.page.entry
        self._block.append(event.page.entry)
        return self._send() if len(self._block) >= _BLOCK else None

    async def _send(self) -> None:
        block, self._block = self._block, []
        await self._channel.put(block)

    async def _write(self) -> None:
        while True:
            block = await self._channel.get()
            if self._has_other_hosts:
                by_origin: dict[str, list[Entry]] = {}
                for entry in block:
                    by_origin.setdefault(origin_of(entry.loc), []).append(entry)
                for origin, entries in by_origin.items():
                    await (await self._writer_for(origin)).write(entries)
            else:
                await self._main.write(block)
            self._channel.task_done()

    async def _writer_for(self, origin: str) -> SitemapWriter:
        if origin == origin_of(self._summary.scope):
            return self._main
        if origin not in self._others:
            name = origin.replace("://", "_").replace(":", "_")
            self._others[origin] = self._other_writer(Path(self._options.output, _OTHER_HOSTS, name))
            self._others[origin].base_url = origin + "/"
            await self._events.resources.enter_async_context(self._others[origin])
        return self._others[origin]

    def _other_writer(self, folder: Path) -> SitemapWriter:
        return SitemapWriter(replace(self._options, output=folder, sitemap_url=None))

    def _earlier_hosts(self) -> list[SitemapWriter]:
        folders = Path(self._options.output, _OTHER_HOSTS).glob("http*") if self._has_other_hosts else ()
        return [self._other_writer(folder) for folder in folders]

    async def _publish(self, event: Finishing) -> None:
        await self._send()
        await self._channel.join()
        self._main.base_url = event.summary.scope
        writers = [self._main, *self._others.values()]
        for writer in writers:
            try:
                await writer.finish()
            except OutputError as error:
                raise (OutputError(f"{writer.base_url}: {error}") if self._others else error) from None
        for writer in writers:
            published = writer.publish()
            event.summary.files += published.files
            event.summary.sitemap_urls += [published.url] if published.url else []


class ReportExtension:
    def __init__(self, options: CrawlOptions) -> None:
        from crawler.report import Report

        self._report = Report(options.report)

    def attach(self, events: Events) -> None:
        events.resources.enter_context(self._report)
        for kind in (Listed, Skipped, Failed):
            events.on(kind, self._add)
        events.on(Finished, lambda event: self._report.finish(event.summary))

    def _add(self, event: PageEvent) -> None:
        self._report.add(event.page)
