"""The sitemap that is on the disk before a run replaces it."""

import gzip
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from crawler.errors import SitemapError
from crawler.sitemap.entry import Entry
from crawler.sitemap.write.markup import INDEX_START, URLSET_START
from crawler.sitemap.write.shard import MAX_BYTES


def entries_in(path: Path) -> Iterator[Entry]:
    """What is whole of the sitemap at `path`, if there is one."""
    if path.is_file():
        from crawler.sitemap.read.local import read_local

        with suppress(OSError, SitemapError):
            yield from read_local(path, lambda problem: None)


def count_in(path: Path) -> int:
    """The number of URLs in the sitemap at `path`. Files in our own layout need no XML parser."""
    with suppress(OSError, EOFError, ValueError, zlib.error):
        with path.open("rb") as file:
            index = file.read(MAX_BYTES) if file.read(len(INDEX_START)) == INDEX_START else None
        if index is None:
            return _count_own(path)
        names = re.findall(r"^<sitemap><loc>[^<]*/([\w.-]+)</loc>", index.decode(), re.MULTILINE)
        if len(names) == index.count(b"<loc>"):
            return sum(_count_own(path.with_name(name)) for name in names)
    return sum(1 for _ in entries_in(path))


def leftover_shards(folder: Path, name: str, current: list[str]) -> list[Path]:
    """Shards of this name that the new index does not list, the last first."""
    pattern = re.compile(re.escape(name) + r"-([1-9][0-9]*)\.xml(?:\.gz)?")
    shards = sorted((int(found[1]), path) for path in folder.iterdir() if (found := pattern.fullmatch(path.name)))
    leftovers, highest = [], 999
    for number, path in shards:
        if number > highest + 1:  # far from any run of shards, such as sitemap-2024.xml: somebody's own file
            break
        highest = max(highest, number)
        if path.name not in current and path.is_file() and not _is_index(path):
            leftovers.append(path)
    return leftovers[::-1]


def _is_index(path: Path) -> bool:
    # The index of `--name sitemap-2` is named like a shard of `sitemap`.
    with path.open("rb") as file:
        return b"<sitemapindex" in file.read(1024)


def _count_own(path: Path) -> int:
    """ValueError if we did not write this file."""
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        if file.read(len(URLSET_START)) != URLSET_START:
            raise ValueError
        count = 0
        while block := file.read(1 << 18) + file.readline(MAX_BYTES):
            count += block.count(b"</url>")
    return count
