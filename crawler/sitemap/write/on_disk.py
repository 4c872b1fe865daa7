"""The sitemap that is on the disk before a run replaces it.

Files in our own layout are read without an XML parser, which is quicker to run and to import.
"""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from itertools import islice
from pathlib import Path

from crawler.errors import SitemapError
from crawler.sitemap.entry import Entry
from crawler.sitemap.limits import MAX_BYTES
from crawler.sitemap.spelling import spelling_of
from crawler.sitemap.write.markup import DATED_INDEX_START, INDEX_START, URLSET_START, locs_in
from crawler.spill.packed_set import PackedSet
lazy from crawler.sitemap.read.local import read_local  # loads lxml

_READ_BYTES = 1 << 17  # small enough to stay in the processor's cache
_PARSED_AT_ONCE = 1_000
_DAMAGE = (OSError, EOFError, UnicodeError, zlib.error)
_INDEX_LINES = re.compile(r"^<sitemap><loc>[^<]*/([\w.-]+)</loc>(?:<lastmod>([^<]+))?", re.MULTILINE).findall


class _OtherLayout(Exception):
    """Another tool wrote or changed this file."""


def entries_in(path: Path) -> Iterator[Entry]:
    """What is whole of the sitemap at `path`, if there is one."""
    if path.is_file():
        with suppress(OSError, SitemapError):
            yield from read_local(path, lambda problem: None)


def loc_blocks(path: Path) -> Iterator[list[str]]:
    """The URLs of the sitemap at `path`, each once and in our own spelling, whichever tool wrote it."""
    if not path.is_file():
        return
    shards = shards_of(path)
    files = [path] if shards is None else [path.with_name(name) for name in shards]
    given = 0
    try:
        for file in files:
            for locs in _own_loc_blocks(file):
                given += len(locs)
                yield locs
    except _OtherLayout:
        rest = islice(_parsed_locs(path), given, None)
        while locs := list(islice(rest, _PARSED_AT_ONCE)):
            yield locs


def shards_of(index: Path) -> dict[str, str | None] | None:
    """The files that an index names, each with the time of its last change if that is known.

    None unless it is an index in our own layout.
    """
    with suppress(*_DAMAGE), index.open("rb") as file:
        start = file.read(len(DATED_INDEX_START))
        if start.startswith((INDEX_START, DATED_INDEX_START)):
            text = (start + file.read(MAX_BYTES)).decode()
            lines = _INDEX_LINES(text)
            if len(lines) == text.count("<loc>"):
                has_true_dates = start == DATED_INDEX_START
                return {name: date if date and has_true_dates else None for name, date in lines}
    return None


def is_own_urlset(path: Path) -> bool:
    with suppress(*_DAMAGE), _open(path) as file:
        return file.read(len(URLSET_START)) == URLSET_START
    return False


def _open(path: Path) -> BufferedIOBase:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _own_loc_blocks(path: Path) -> Iterator[list[str]]:
    try:
        with _open(path) as file:
            if file.read(len(URLSET_START)) != URLSET_START:
                raise _OtherLayout
            while text := (file.read(_READ_BYTES) + file.readline(MAX_BYTES)).decode():
                locs = locs_in(text)
                lines = text.count("\n") - text.endswith("</urlset>\n")
                has_comment = "!" in text and "<!" in text  # the search for one character is far quicker
                if len(locs) != lines or has_comment or not text.endswith("\n"):
                    raise _OtherLayout
                yield locs
    except _DAMAGE:
        raise _OtherLayout from None  # the parser saves what is whole, and looks for a shard in folders too


def _parsed_locs(path: Path) -> Iterator[str]:
    seen = PackedSet()
    for entry in entries_in(path):
        loc = spelling_of(entry.loc)
        if loc and seen.add(loc):  # what is no URL cannot be lost
            yield loc
