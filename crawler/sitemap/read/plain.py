"""The quick way through blocks that hold only the protocol's fields, images and hreflang links, as most do.

It accepts only text that can mean one thing to an XML parser. Any other block goes to lxml, at a third of the speed.
"""

import re
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

from crawler.sitemap.entry import Alternate, Entry
from crawler.sitemap.read.blocks import Block
from crawler.sitemap.read.extraction import number_of

_BLANKS = r"[ \t\n]*+"
_GAP = r"[ \t\n]++"
_URL = r'[^\x00-\x20"<>]++'
_WORDS = r"[^\x00-\x08\x0b-\x1f<>]*+"
_LOC = rf"<url>{_BLANKS}<loc>({_URL})</loc>{_BLANKS}"
_FIELDS = (
    rf"(?:<lastmod>([0-9TZ:.+-]++)</lastmod>{_BLANKS})?+"
    rf"(?:<changefreq>([a-z]++)</changefreq>{_BLANKS})?+"
    rf"(?:<priority>([0-9.]++)</priority>{_BLANKS})?+"
)
_LINK = rf'<xhtml:link{_GAP}rel="alternate"{_GAP}hreflang="[A-Za-z0-9_-]++"{_GAP}href="{_URL}"{_BLANKS}/>{_BLANKS}'
_LABEL = rf"(?:<image:title>{_WORDS}</image:title>|<image:caption>{_WORDS}</image:caption>){_BLANKS}"
_IMAGE = rf"<image:image>{_BLANKS}<image:loc>{_URL}</image:loc>{_BLANKS}(?:{_LABEL})*+</image:image>{_BLANKS}"
_EXTENSIONS = rf"((?:{_LINK}|{_IMAGE})*+)"

_split_plain = re.compile(rf"{_LOC}{_FIELDS}</url>{_BLANKS}").split
_ENTRY = re.compile(rf"{_LOC}{_EXTENSIONS}{_FIELDS}{_EXTENSIONS}</url>{_BLANKS}")
_images_in = re.compile(r"<image:loc>([^<]++)").findall
_links_in = re.compile(rf'hreflang="([^"]++)"{_GAP}href="([^"]++)').findall
_split_at_cdata = re.compile(r"><!\[CDATA\[([^<>&\]]*+)]]></").split  # WordPress plug-ins wrap every value
_other_reference = re.compile(r"&(?!amp;|apos;)").search
_odd_character = re.compile(r"[^\S\x00-\x7f]|[\ud800-\udfff\ufffe\uffff]").search  # a blank, or illegal in XML
_link_in_label = re.compile(r'<image:[tc][^<]*hreflang="').search

# The language versions of a page name the same alternates, and mostly stand together.
_alternate = lru_cache(maxsize=256)(Alternate)


class PlainColumns(NamedTuple):
    """The entries of a block, field by field and as written."""

    locs: list[str]
    lastmods: list[str | None]
    changefreqs: list[str | None]
    priorities: list[str | None]
    extensions: list[str] | None = None
    """The markup of each entry's images and links. None if no entry has any."""
    in_schema_order: bool = True
    """False if the order of the elements needs a closer look."""

    def entries(self) -> list[Entry]:
        fields = self.locs, self.lastmods, self.changefreqs, map(number_of, self.priorities)
        if self.extensions is None:
            return list(map(Entry, *fields, strict=True))
        images = map(tuple, map(_images_in, self.extensions))
        alternates = [tuple(starmap(_alternate, links)) for links in map(_links_in, self.extensions)]
        return list(map(Entry, *fields, images, alternates, strict=True))


def plain_columns(block: Block) -> PlainColumns | None:
    """None if the block needs an XML parser."""
    text = block.text.lstrip(" \t\n")
    if block.layout.root != "urlset" or block.first or block.last:
        return None
    if not text.isascii() and _odd_character(text):
        return None
    if "[" in text:
        text = _without_needless_cdata(text)
    if "&" in text:
        if _other_reference(text):
            return None
        text = text.replace("&apos;", "'").replace("&amp;", "&")
    if not _ENTRY.match(text):  # most entries are like the first, and a split that fails is slow
        return None
    # Splitting gives what stands before each entry, which must be nothing, and then the entry's groups.
    if "<image:" in text or "<xhtml:" in text:
        return _extended_columns(text)
    parts = _split_plain(text)
    strays, locs, lastmods, changefreqs, priorities = (parts[column::5] for column in range(5))
    return None if any(strays) else PlainColumns(locs, lastmods, changefreqs, priorities)


def _without_needless_cdata(text: str) -> str:
    parts = _split_at_cdata(text)
    parts[1::2] = [f">{value}</" for value in parts[1::2]]
    return "".join(parts)


def _extended_columns(text: str) -> PlainColumns | None:
    has_labels = "<image:title>" in text or "<image:caption>" in text
    parts = _ENTRY.split(text)
    strays, locs, early, lastmods, changefreqs, priorities, late = (parts[column::7] for column in range(7))
    if any(strays) or (has_labels and _link_in_label(text)):
        return None
    rows = zip(early, lastmods, changefreqs, priorities, strict=True)
    has_late_fields = any(markup and any(fields) for markup, *fields in rows)
    extensions = list(map(str.__add__, early, late, strict=True))
    return PlainColumns(locs, lastmods, changefreqs, priorities, extensions, not (has_labels or has_late_fields))
