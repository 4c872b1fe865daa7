"""Turns the elements of a sitemap or a feed into entries, forgiving their case and order."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from crawler.dates import w3c_date
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.sitemap.read.elements import Element, Report, line_of
from crawler.sitemap.read.namespaces import name_by_prefix, name_of, own_name


@lru_cache(maxsize=256)
def number_of(text: str | None) -> float | None:
    try:
        number = float((text or "").replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def text_of(element: Element) -> str:
    text = "".join(map(str, element.itertext())) if len(element) else element.text
    return text.strip() if text else ""


def entries_under(root: Element, line: int, record: str, report: Report) -> list[Entry]:
    """The entries of every `record` element under `root`, which starts at `line`."""
    entries: list[Entry] = []
    entries_of = feed_entries if record in ("item", "entry") else sitemap_entries
    for child in root:
        name = name_of(child.tag)
        if child.prefix and record in ("url", "sitemap") and not own_name(child.tag, root.tag):
            continue
        if name != record:
            if len(child):
                entries += entries_under(child, line, record, report)
            elif name == "loc":
                report(line_of(child, line), f"{text_of(child)} is not inside a <{record}>")
        elif found := entries_of(child):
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
    record_tag = record.tag
    for child in record:
        tag = child.tag
        name = own_name(tag, record_tag) or name_by_prefix(tag, child.prefix)
        if name == "loc":
            if loc := text_of(child):
                locs.append(loc)
        elif name == "lastmod":
            lastmod = text_of(child) or None
        elif name == "changefreq":
            changefreq = text_of(child).lower() or None
        elif name == "priority":
            priority = number_of(text_of(child))
        elif name == "image":
            images += [loc for part in child if own_name(part.tag, tag) == "loc" and (loc := text_of(part))]
        elif name == "link":
            if (hreflang := child.get("hreflang")) and (href := child.get("href")):
                alternates.append(Alternate(hreflang.strip(), href.strip()))
        elif name == "video":
            videos.append(_video(child))
        elif name == "news":
            fields = _fields(child)
            news = News(*(fields.get(key, "") for key in ("name", "language", "publication_date", "title")))
        elif tag == record_tag:
            nested += sitemap_entries(child)
    if not locs and (bare := (record.text or "").strip()):
        locs.append(bare)
    rest = lastmod, changefreq, priority, tuple(images), tuple(alternates), tuple(videos), news
    return [Entry(loc, *rest) for loc in locs] + nested


def _fields(parent: Element) -> dict[str, str]:
    """The texts of an extension's children and their descendants, by name."""
    fields, parent_tag = {}, parent.tag
    for child in parent:
        if name := own_name(child.tag, parent_tag):
            if text := text_of(child):
                fields[name] = text
            if len(child):
                fields = _fields(child) | fields
    return fields


def _video(video: Element) -> Video:
    fields = _fields(video)
    for child in video:
        for attribute in ("relationship", "info"):
            if value := child.get(attribute):
                fields[f"{name_of(child.tag)}_{attribute}"] = value.strip()
                fields.setdefault(name_of(child.tag), "")
    values: dict[str, Any] = {name: read(fields[name]) for name, read in _VIDEO_FIELDS.items() if name in fields}
    tags = tuple(text_of(child) for child in video if own_name(child.tag, video.tag) == "tag")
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
