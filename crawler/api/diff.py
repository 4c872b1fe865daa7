"""Comparing two sitemaps."""

import logging
import pickle
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing
from functools import lru_cache
from os.path import isfile
from pathlib import Path
from typing import Any

from crawler.api.read import complete_blocks
from crawler.api.source import Source, url_of
from crawler.blocking import iterate
from crawler.errors import UsageError
from crawler.options.read import ReadOptions
from crawler.sitemap.changes import Change, change_between, identity_of
from crawler.sitemap.entry import Entry
from crawler.sitemap.read.local import local_documents
from crawler.sitemap.read.parser import parse_document
from crawler.spill.database import rows_of, scratch_database
from crawler.urls import same_site

log = logging.getLogger("crawler")

# Of the entries for one URL, max() picks the same whatever their order.
_DIFFERENT = "SELECT loc, max(old), max(new) FROM entries GROUP BY loc HAVING max(old) IS NOT max(new) ORDER BY loc"


def diff(old: Source, new: Source, **options: Any) -> Iterator[Change]:
    """What was added, removed and changed, in order of URL. Sources and options are those of `read`.

    If either source cannot be read in full, SitemapError comes before any change.
    """
    blocks = iterate(diff_blocks(old, new, ReadOptions.of(options)), "diff")
    return (change for block in blocks for change in block)


async def diff_async(old: Source, new: Source, **options: Any) -> AsyncIterator[Change]:
    """Like `diff`, for `async for`."""
    async with aclosing(diff_blocks(old, new, ReadOptions.of(options))) as blocks:
        async for block in blocks:
            for change in block:
                yield change


async def diff_blocks(old: Source, new: Source, options: ReadOptions) -> AsyncGenerator[list[Change]]:
    _refuse_unclear(old, new, options)
    if options.follow and (shared := _shared_shards(old, new)):
        log.warning(
            "Both indexes name the one file %s, so no change in it can show. To keep a sitemap, copy its whole folder.",
            min(shared),
        )
    with scratch_database("CREATE TABLE entries (loc, old, new)") as database:
        for column, source in (("old", old), ("new", new)):
            async with aclosing(complete_blocks(source, options)) as blocks:
                async for block in blocks:
                    database.executemany(f"INSERT INTO entries (loc, {column}) VALUES (?, ?)", map(_row, block))
        async for rows in rows_of(database, _DIFFERENT):
            changes = (change_between(_entry(loc, before), _entry(loc, after)) for loc, before, after in rows)
            yield list(filter(None, changes))


def _refuse_unclear(old: Source, new: Source, options: ReadOptions) -> None:
    if old == new == "-":
        raise UsageError("only one of the two sources can be standard input")
    one, other = url_of(old), url_of(new)
    two_sites = one and other and not (same_site(one, other) or same_site(other, one))
    if two_sites and options.has_credentials:
        raise UsageError(
            "the sources are on two sites, and --auth, --header and --cookie would go to both:"
            " write https://USER:PASSWORD@HOST, or save one with `crawler read` first"
        )


def _shared_shards(old: Source, new: Source) -> set[str]:
    """Of two indexes in one folder, such as an index and a copy made of it before the next run."""
    one, other = (Path(source).absolute() for source in (old, new))
    if one == other or one.parent != other.parent or not (isfile(one) and isfile(other)):  # noqa: PTH113
        return set()
    indexes = [next(local_documents(path, log.debug)) for path in (one, other)]
    for index in indexes:
        next(parse_document(index, log.debug), None)
    return {loc.rpartition("/")[2] for loc in set(indexes[0].children) & set(indexes[1].children)}


def _row(entry: Entry) -> tuple[str, str | bytes]:
    """The URL's identity and the rest. Most entries need no pickle, which is slow."""
    loc = identity_of(entry.loc)
    if loc != entry.loc or entry.images or entry.alternates or entry.videos or entry.news:
        return loc, pickle.dumps(entry)
    return loc, f"{entry.lastmod or ''}\1{entry.changefreq or ''}\1{_spelled(entry.priority)}"


@lru_cache(maxsize=256)
def _spelled(priority: float | None) -> str:
    return "" if priority is None else str(priority)


def _entry(loc: str, stored: str | bytes | None) -> Entry | None:
    if not isinstance(stored, str):
        return pickle.loads(stored) if stored else None
    lastmod, changefreq, priority = stored.split("\1")  # XML cannot hold this character
    return Entry(loc, lastmod or None, changefreq or None, float(priority) if priority else None)
