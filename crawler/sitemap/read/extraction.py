"""Turns the elements of a sitemap or a feed into entries, whatever their namespace, case and order."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from itertools import chain
from typing import Any

from crawler.dates import w3c_date
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.sitemap.read.elements import Element, Report, line_of


@lru_cache(maxsize=256)
def name_of(tag: str) -> str:
    return tag.rpartition("}")[2].lower()


@lru_cache(maxsize=256)
def number_of(text: str | None) -> float | None:
    try:
        number = float((text or "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def text_of(element: Element) -> str:
    return ("".join(map(str, element.itertext())) if len(element) else element.text or "").strip()


def entries_under(root: Element, line: int, record: str, report: Report) -> list[Entry]:
    """The entries of every `record` element under `root`, which starts at `line`."""
    entries: list[Entry] = []
    for child in root:
        name = name_of(child.tag)
        if name != record:
            if len(child):
                entries += entries_under(child, line, record, report)
            elif name == "loc":
                report(line_of(child, line), f"{text_of(child)} is not inside a <{record}>")
        elif found := feed_entries(child) if record in ("item", "entry") else sitemap_entries(child):
            entries += found
        else:
            report(line_of(child, line), f"a <{record}> has no URL")
    return entries


def sitemap_entries(record: Element) -> list[Entry]:
    """One entry, unless the element has no loc or several."""
    locs: list[str] = []
    images: list[str] = []
    alternates: list[Alternate] = []
    videos: list[Video] = []
    nested: list[Entry] = []
    lastmod = changefreq = priority = news = None
    for child in record:
        name = name_of(child.tag)
        if name == "loc":
            if (loc := text_of(child)) and child.prefix in (None, record.prefix):
                locs.append(loc)
        elif name == "lastmod":
            lastmod = text_of(child) or None
        elif name == "changefreq":
            changefreq = text_of(child).lower() or None
        elif name == "priority":
            priority = number_of(text_of(child))
        elif name == "image":
            images += [loc for part in child if name_of(part.tag) == "loc" and (loc := text_of(part))]
        elif name == "link":
            if (hreflang := child.get("hreflang")) and (href := child.get("href")):
                alternates.append(Alternate(hreflang.strip(), href.strip()))
        elif name == "video":
            videos.append(_video(child))
        elif name == "news":
            fields = _fields(child)
            news = News(*(fields.get(key, "") for key in ("name", "language", "publication_date", "title")))
        elif child.tag == record.tag:
            nested += sitemap_entries(child)
    if not locs and (bare := (record.text or "").strip()):
        locs.append(bare)
    rest = lastmod, changefreq, priority, tuple(images), tuple(alternates), tuple(videos), news
    return [Entry(locs[0], *rest)] if len(locs) == 1 and not nested else [Entry(loc, *rest) for loc in locs] + nested


def _fields(parent: Element) -> dict[str, str]:
    return {name_of(each.tag): text for each in chain(parent, *parent) if (text := text_of(each))}


def _video(video: Element) -> Video:
    fields = _fields(video)
    for child in video:
        for attribute in ("relationship", "info"):
            if value := child.get(attribute):
                fields[f"{name_of(child.tag)}_{attribute}"] = value.strip()
                fields.setdefault(name_of(child.tag), "")
    values: dict[str, Any] = {name: read(fields[name]) for name, read in _VIDEO_FIELDS.items() if name in fields}
    tags = tuple(text_of(child) for child in video if name_of(child.tag) == "tag")
    values |= {name: fields.get(name, "") for name in ("thumbnail_loc", "title", "description")}
    return Video(tags=tags, **values)


def _whole_number(text: str) -> int | None:
    return int(text) if re.fullmatch(r"[+-]?[0-9]{1,40}", text) else None


def _yes_or_no(text: str) -> bool | None:
    return {"yes": True, "no": False}.get(text.lower())


_VIDEO_FIELDS: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("content_loc", "player_loc", "publication_date", "expiration_date"), str),
    **dict.fromkeys(("restriction", "restriction_relationship", "platform", "platform_relationship"), str),
    **dict.fromkeys(("uploader", "uploader_info"), str),
    **dict.fromkeys(("duration", "view_count"), _whole_number),
    **dict.fromkeys(("family_friendly", "requires_subscription", "live"), _yes_or_no),
    "rating": number_of,
}


def feed_entries(record: Element) -> list[Entry]:
    fields: dict[str, str] = {}
    for child in record:
        name = name_of(child.tag)
        if name == "link" and child.get("rel", "alternate") != "alternate":
            continue
        if value := (child.get("href", "").strip() if name == "link" else "") or text_of(child):
            fields.setdefault(name, value)
    identifier = fields.get("guid") or fields.get("id", "")
    loc = fields.get("link") or (identifier if identifier.startswith(("http://", "https://")) else None)
    dates = (w3c_date(fields[key]) for key in ("updated", "modified", "pubdate", "date", "published") if key in fields)
    return [Entry(loc, next(filter(None, dates), None))] if loc else []
