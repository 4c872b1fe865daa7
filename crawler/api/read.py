"""Reading any sitemap's entries."""

import asyncio
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from pathlib import Path
from typing import Any

from crawler.api.source import Source, url_of, with_login_of
from crawler.blocking import iterate
from crawler.errors import SitemapError
from crawler.options.read import ReadOptions
from crawler.sitemap.entry import Entry
from crawler.sitemap.read.document import Document, OnProblem
from crawler.sitemap.read.local import local_documents
from crawler.sitemap.read.parser import parse_document
lazy from crawler.api.site_sitemaps import PublishedSitemaps  # loads aiohttp

PROBLEMS_NAMED = 5


def read(source: Source, **options: Any) -> Iterator[Entry]:
    """The entries of a sitemap: a URL, a site, a file, a folder or "-". `options` are those of ReadOptions.

    If a part is cut off or cannot be read, every whole entry still comes, and then SitemapError.
    """
    blocks = iterate(complete_blocks(source, ReadOptions.of(options)), "read")
    return (entry for block in blocks for entry in block)


async def read_async(source: Source, **options: Any) -> AsyncIterator[Entry]:
    """Like `read`, for `async for`."""
    async with aclosing(complete_blocks(source, ReadOptions.of(options))) as blocks:
        async for block in blocks:
            for entry in block:
                yield entry


async def read_blocks(source: Source, options: ReadOptions, on_problem: OnProblem) -> AsyncGenerator[list[Entry]]:
    """Entries in lists of a few hundred. Whatever cannot be read, even the source itself, is told to `on_problem`."""
    async with aclosing(documents_of(source, options, on_problem)) as documents:
        async for document in documents:
            for block in parse_document(document, on_problem, options.follow):
                yield block
                await asyncio.sleep(0)  # the caller's other tasks get their turn


async def complete_blocks(source: Source, options: ReadOptions) -> AsyncGenerator[list[Entry]]:
    """Like `read_blocks`, but problems end in a SitemapError."""
    problems: list[str] = []
    async with aclosing(read_blocks(source, options, problems.append)) as blocks:
        async for block in blocks:
            yield block
    if problems:
        more = len(problems) - PROBLEMS_NAMED
        raise SitemapError("; ".join(problems[:PROBLEMS_NAMED]) + (f"; and {more:,} more" if more > 0 else ""))


async def documents_of(
    source: Source, options: ReadOptions, on_problem: OnProblem, cross_submission: bool = False
) -> AsyncGenerator[Document]:
    """The source's documents, then the `children` that the caller finds in each.

    With `cross_submission`, a site's robots.txt may name a sitemap on another host, as the protocol allows.
    """
    if url := url_of(source):
        sitemaps = PublishedSitemaps(url, with_login_of(source, options), on_problem, cross_submission)
        async with aclosing(sitemaps.documents()) as found:
            async for document in found:
                yield document
    elif source == "-":
        yield (piped := Document("stdin", lambda: open(sys.stdin.fileno(), "rb", closefd=False)))  # noqa: SIM115
        if piped.children:
            on_problem("stdin: an index from a pipe is not followed; name its file or URL, or use --no-follow")
    else:
        path = Path(source)
        for document in local_documents(path / "sitemap.xml" if path.is_dir() else path, on_problem):
            yield document
