"""Entries as XML. Each is one line, so that the writer can count, cut and sort them as text."""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache

from crawler.sitemap.entry import Entry, News, Video

HintsOf = Callable[[Entry], tuple[str | None, float | None]]

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"'

# A stream cannot know which extensions are still to come, so the root declares them all.
URLSET_START = (
    f"{_DECLARATION}<urlset {_NAMESPACE}"
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:video="http://www.google.com/schemas/sitemap-video/1.1"'
    ' xmlns:news="http://www.google.com/schemas/sitemap-news/0.9"'
    ' xmlns:xhtml="http://www.w3.org/1999/xhtml">\n'
).encode()
URLSET_END = b"</urlset>\n"
INDEX_START = f"{_DECLARATION}<sitemapindex {_NAMESPACE}>\n".encode()
# Only the dates of an index that says this are carried over. Others may be those of each shard's newest entry.
DATED_INDEX_START = INDEX_START.replace(b"\n", b"\n<!-- Each lastmod is when that file last changed. -->\n", 1)
NEWS_TAG = "<news:news>"

ILLEGAL_IN_XML = "[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]"
_LOCS = re.compile("<url><loc>([^<]*)").findall


def escape(text: str) -> str:
    """`text` as XML character data on one line, without the characters that XML cannot hold."""
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    text = text.replace("'", "&apos;").replace('"', "&quot;")
    if text.isprintable():
        return text
    return re.sub(ILLEGAL_IN_XML, "", text).replace("\n", "&#10;").replace("\r", "&#13;")


def url_lines(entries: Sequence[Entry], hints_of: HintsOf | None = None) -> list[str]:
    """`hints_of` gives the changefreq and priority to write instead of the entry's own."""
    locs = _escape_all([entry.loc for entry in entries])
    dates = _escape_all([entry.lastmod or "" for entry in entries])
    lines = []
    for entry, loc, date in zip(entries, locs, dates, strict=True):
        if hints_of:
            tail = _hints(*hints_of(entry))
        elif entry.changefreq or entry.priority is not None:
            tail = _hints(entry.changefreq, entry.priority)
        else:
            tail = ""
        if entry.images or entry.alternates or entry.videos or entry.news:
            tail += _extensions(entry)
        if date:
            lines.append(f"<url><loc>{loc}</loc><lastmod>{date}</lastmod>{tail}</url>\n")
        else:
            lines.append(f"<url><loc>{loc}</loc>{tail}</url>\n")
    return lines


def locs_in(lines: str) -> list[str]:
    """The URLs of what `url_lines` made."""
    locs = _LOCS(lines)
    if locs and "&" in lines:  # a valid URL holds no other character that XML escapes
        return " ".join(locs).replace("&apos;", "'").replace("&amp;", "&").split(" ")
    return locs


def index_document(shards: Sequence[tuple[str, str | None]]) -> bytes:
    """The index of these URLs, each with the time of its last change if that is known."""
    start = DATED_INDEX_START if any(date for _, date in shards) else INDEX_START
    lines = (f"<sitemap>{_element('loc', url)}{_element('lastmod', date)}</sitemap>\n" for url, date in shards)
    return start + "".join(lines).encode() + b"</sitemapindex>\n"


def _escape_all(texts: list[str]) -> list[str]:
    # One pass over a block costs a fraction of one call for each. Valid URLs and dates hold no spaces.
    joined = " ".join(texts)
    escaped = escape(joined)
    if escaped == joined:
        return texts
    parts = escaped.split(" ")
    return parts if len(parts) == len(texts) else list(map(escape, texts))


def _element(tag: str, value: str | float | None, attribute: str = "", attribute_value: str | None = None) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        value = "yes" if value else "no"
    elif isinstance(value, float):
        value = _decimal(value)
    attributes = f' {attribute}="{escape(attribute_value)}"' if attribute_value else ""
    return f"<{tag}{attributes}>{escape(str(value))}</{tag}>"


def _decimal(number: float) -> str:
    text = repr(abs(number))
    return f"{number:.18f}".rstrip("0").ljust(3, "0") if "e" in text else text  # the schema has no exponents


@lru_cache(maxsize=1024)
def _hints(changefreq: str | None, priority: float | None) -> str:
    return _element("changefreq", changefreq) + _element("priority", None if priority is None else float(priority))


def _extensions(entry: Entry) -> str:
    parts = [
        f'<xhtml:link rel="alternate" hreflang="{escape(link.hreflang)}" href="{escape(link.href)}"/>'
        for link in entry.alternates
    ]
    parts += [f"<image:image><image:loc>{escape(url)}</image:loc></image:image>" for url in entry.images]
    parts += map(_video, entry.videos)
    return "".join(parts) + (_news(entry.news) if entry.news else "")


def _video(video: Video) -> str:
    children = (  # in the schema's order
        _element("video:thumbnail_loc", video.thumbnail_loc),
        _element("video:title", video.title),
        _element("video:description", video.description),
        _element("video:content_loc", video.content_loc),
        _element("video:player_loc", video.player_loc),
        _element("video:duration", video.duration),
        _element("video:expiration_date", video.expiration_date),
        _element("video:rating", video.rating),
        _element("video:view_count", video.view_count),
        _element("video:publication_date", video.publication_date),
        *(_element("video:tag", tag) for tag in video.tags),
        _element("video:family_friendly", video.family_friendly),
        _element("video:restriction", video.restriction, "relationship", video.restriction_relationship),
        _element("video:requires_subscription", video.requires_subscription),
        _element("video:uploader", video.uploader, "info", video.uploader_info),
        _element("video:platform", video.platform, "relationship", video.platform_relationship),
        _element("video:live", video.live),
    )
    return f"<video:video>{''.join(children)}</video:video>"


def _news(news: News) -> str:
    publication = _element("news:name", news.name) + _element("news:language", news.language)
    article = _element("news:publication_date", news.publication_date) + _element("news:title", news.title)
    return f"{NEWS_TAG}<news:publication>{publication}</news:publication>{article}</news:news>"
