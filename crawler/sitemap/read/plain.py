"""The quick way through blocks that hold only the protocol's four fields, as most large sitemaps do.

It accepts only text that can mean one thing to an XML parser. Any other block goes to lxml.
"""

import re
from typing import NamedTuple

from crawler.sitemap.read.blocks import Block

_BLANKS = r"[ \t\n]*+"
_URL = r"([!-;=?-~\xa1-\u167f\u1681-\u1fff\u3001-\ud7ff]++)"  # no <, >, blank or control character
_split = re.compile(
    rf"<url>{_BLANKS}<loc>{_URL}</loc>{_BLANKS}"
    rf"(?:<lastmod>([0-9TZ:.+-]++)</lastmod>{_BLANKS})?+"
    rf"(?:<changefreq>([a-z]++)</changefreq>{_BLANKS})?+"
    rf"(?:<priority>([0-9.]++)</priority>{_BLANKS})?+"
    rf"</url>{_BLANKS}"
).split
_other_reference = re.compile(r"&(?!amp;|apos;)").search


class PlainColumns(NamedTuple):
    locs: list[str]
    lastmods: list[str | None]
    changefreqs: list[str | None]
    priorities: list[str | None]


def plain_columns(block: Block) -> PlainColumns | None:
    text = block.text
    if block.layout.root != "urlset" or block.first or block.last:
        return None
    if "&" in text:
        if _other_reference(text):
            return None
        text = text.replace("&apos;", "'").replace("&amp;", "&")
    parts = _split(text.lstrip(" \t\n"))
    return None if any(parts[::5]) else PlainColumns(parts[1::5], parts[2::5], parts[3::5], parts[4::5])
