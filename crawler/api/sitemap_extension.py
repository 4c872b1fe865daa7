"""The extension that writes a crawl's sitemap."""

import asyncio
from collections.abc import Awaitable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from crawler.engine.previous import PreviousSitemap
from crawler.errors import UsageError
from crawler.events import Events, Finishing, Listed, Started
from crawler.options.crawl import CrawlOptions
from crawler.options.output import is_single_file
from crawler.reasons import Reason
from crawler.sitemap.entry import Entry
from crawler.sitemap.validity import faults
from crawler.sitemap.write.guard import GuardRefusal
from crawler.sitemap.write.writer import Published, SitemapWriter
from crawler.urls import origin_of

_BLOCK = 500  # entries in one message to the writer task
_BLOCKS_IN_CHANNEL = 8  # beyond these, the crawl waits for the disk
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
        self.previous = PreviousSitemap(self._previous_locs, self._previous_entries)
        self._block: list[Entry] = []
        self._channel = asyncio.Queue[list[Entry]](_BLOCKS_IN_CHANNEL)

    def attach(self, events: Events) -> None:
        self._events = events
        events.on(Started, self._open)
        events.on(Listed, self._take, reads_links=False)
        events.on(Finishing, self._publish)

    def _previous_locs(self) -> Iterator[str]:
        return chain.from_iterable(writer.previous_locs() for writer in (self._main, *self._earlier_hosts()))

    def _previous_entries(self) -> Iterator[Entry]:
        for writer in (self._main, *self._earlier_hosts()):
            # Another tool may have written it.
            yield from (Entry(entry.loc) if faults(entry) else entry for entry in writer.previous())

    async def _open(self, event: Started) -> None:
        self._summary = event.summary
        await self._events.resources.enter_async_context(self._main)
        self._events.run_beside(self._write())

    def _take(self, event: Listed) -> Awaitable[None] | None:
        assert event.page.entry
        if self._summary.error is not None:  # the writer task is gone, and only a report still listens
            return None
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
            self._others[origin] = self._other_writer(self._folder_of(origin))
            self._others[origin].base_url = origin + "/"
            await self._events.resources.enter_async_context(self._others[origin])
        return self._others[origin]

    def _other_writer(self, folder: Path) -> SitemapWriter:
        return SitemapWriter(replace(self._options, output=folder, sitemap_url=None))

    def _earlier_hosts(self) -> list[SitemapWriter]:
        folders = Path(self._options.output, _OTHER_HOSTS).glob("http*") if self._has_other_hosts else ()
        return [self._other_writer(folder) for folder in folders]

    async def _publish(self, event: Finishing) -> None:
        """Each host is guarded and published by itself. Only a refusal of the start URL's host fails the run."""
        await self._send()
        await self._channel.join()
        summary = event.summary
        self._main.base_url = summary.scope
        try:
            await self._main.finish(self.previous.is_excused)
        except GuardRefusal:
            await self._publish_other_hosts()
            raise
        summary.sections = self._publish_one(self._main).sections
        await self._publish_other_hosts()

    async def _publish_other_hosts(self) -> None:
        if self._has_other_hosts:
            self._note_emptied_hosts()
        for origin, writer in sorted(self._others.items()):
            if origin in self._summary.unpublished:  # it has had a bad night
                continue
            try:
                await writer.finish(self.previous.is_excused)
            except GuardRefusal as refusal:
                self._summary.unpublished.append(origin)
                self._summary.hints.append(f"For {origin}, {refusal}.")
            else:
                self._publish_one(writer)

    def _note_emptied_hosts(self) -> None:
        """A host of which nothing is listed has no new sitemap for the guard to refuse."""
        summary = self._summary
        removed = summary.removed or {}
        lost = (loc for reason, locs in removed.items() if reason != Reason.OTHER_SITE for loc in locs)
        origins = {origin_of(loc) for loc in lost if not self.previous.is_excused(loc)}
        for origin in sorted(origins - {origin_of(summary.scope), *self._others, *summary.unpublished}):
            if not self._folder_of(origin).is_dir():  # the start host's sitemap had these URLs
                continue
            summary.unpublished.append(origin)
            summary.hints.append(
                f"No page of {origin} can be listed, so its previous sitemap was kept. If that host is gone, "
                f"delete {self._folder_of(origin)}."
            )

    def _folder_of(self, origin: str) -> Path:
        return Path(self._options.output, _OTHER_HOSTS, origin.replace("://", "_").replace(":", "_"))

    def _publish_one(self, writer: SitemapWriter) -> Published:
        published = writer.publish()
        self._summary.files += published.files
        self._summary.sitemap_urls += [published.url] if published.url else []
        self._summary.hints += published.notes
        return published
