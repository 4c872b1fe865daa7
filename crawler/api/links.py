"""The links of one page, or of a site."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from crawler.api.crawl import pages_with
from crawler.api.source import Source
from crawler.options.crawl import NOT_FOR_LINKS, CrawlOptions
from crawler.rules.links import INVALID
from crawler.spill.seen import Seen


async def links_async(source: Source, depth: int | None = 0, **options: Any) -> AsyncGenerator[str]:
    """`links`, for a running event loop."""
    async with aclosing(link_blocks(source, depth, options)) as blocks:
        async for block in blocks:
            for link in block:
                yield link


async def link_blocks(source: Source, depth: int | None, options: dict[str, Any]) -> AsyncGenerator[list[str]]:
    chosen = replace(CrawlOptions.of(options, without=NOT_FOR_LINKS), max_depth=depth)
    if depth == 0:
        chosen = replace(chosen, whole_site=True, ignore_canonical=True)
    seen = Seen()
    async with aclosing(pages_with(source, chosen)) as crawled:
        async for page in crawled:
            if new := [link for link in seen.unseen(page.links) if not link.startswith(INVALID)]:
                for link in new:
                    seen.add(link)
                yield new
