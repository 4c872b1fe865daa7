"""A record's values, as people and programs give them, turned into those of an entry. Bad ones raise ValueError."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import MISSING, fields
from typing import Any

from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.sitemap.records.columns import squeezed
from crawler.sitemap.records.files import PADDING
from crawler.sitemap.records.typed_dates import sitemap_date
from crawler.sitemap.validity import shown, url_faults
from crawler.sitemap.write.markup import ILLEGAL_IN_XML
from crawler.urls import normalize

_NOTHING = frozenset({"", "-", "--", "\u2013", "\u2014", "\\n", "#n/a", "n/a", "na", "nan", "nat", "none", "null"})
_SWITCHES = {"yes": True, "true": True, "1": True, "no": False, "false": False, "0": False}
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s?(%?)", re.IGNORECASE).fullmatch
_BETWEEN_URLS = re.compile(r"[\s,;|]+(?=https?://)")
_PART_NAMES = {"tag": "tags", "publicationname": "name", "publicationlanguage": "language"}


def is_missing(value: object) -> bool:
    """Empty, or what a database or data frame exports for no value."""
    return value is None or (
        not isinstance(value, list | tuple | dict) and str(value).strip(PADDING).lower() in _NOTHING
    )


def page_url(name: str, value: object) -> str:
    """The URL in the same spelling as a crawl gives it."""
    url = _string(name, value)
    if not url:
        raise ValueError(f"{name} is missing")
    if re.search(r"[\x00-\x1f]", url):  # a browser drops tabs and line breaks, which would join two values
        raise ValueError(f"{name} {shown(url)} holds a tab, a line break or a control character")
    try:
        return normalize(url)
    except ValueError:
        raise ValueError(f"{name} {shown(url)} is not an absolute http or https URL") from None


def number(name: str, value: object) -> float:
    found = _NUMBER(str(value).strip(PADDING))
    if found is None:
        raise ValueError(f"{name} {shown(value)} is not a number")
    plain = float(found[1].replace(",", "."))
    return round(plain / 100, 12) if found[2] else plain


def add_extensions(entry: Entry, given: Iterable[tuple[str, str, Any]], date_order: str | None) -> None:
    """`given` holds each field's name, the part of it (or nothing for the whole) and the value."""
    parts: dict[str, dict[str, Any]] = {"video": {}, "news": {}}
    for field, part, value in given:
        if part and field in parts:
            if value is not None and value != "":
                parts[field][part] = value
        elif is_missing(value):
            continue
        elif field in ("image", "images"):
            entry.images += tuple(map(_image, _several(field, value, _BETWEEN_URLS.split)))
        elif field in ("hreflang", "alternates"):
            entry.alternates += _alternates({part: value} if part else _unpacked(field, value))
        elif field == "videos":
            entry.videos += tuple(_record(Video, each, date_order) for each in _several(field, value))
        else:
            entry.news = _record(News, _unpacked(field, value), date_order)
    if not all(map(is_missing, parts["video"].values())):
        entry.videos += (_record(Video, parts["video"], date_order),)
    if not all(map(is_missing, parts["news"].values())):
        entry.news = _record(News, parts["news"], date_order)


def _string(name: str, value: object) -> str:
    if isinstance(value, list | tuple | dict | bytes):
        raise ValueError(f"{name} {shown(value)} is not text")
    text = "" if value is None else str(value).strip(PADDING)
    if not text.isascii() and re.search("[\ud800-\udfff]", text):
        raise ValueError(f"{name} {shown(text)} is not UTF-8; save the file as UTF-8 (in Excel: CSV UTF-8)")
    return text


def _whole(name: str, value: object) -> int:
    text = _string(name, value)
    # 1.200 and 1,200 are thousands in some places and fractions in others.
    if re.fullmatch(r"\d{1,19}(\.00?)?|\d(\.\d+)?[eE]\+?\d\d?", text) and float(text).is_integer():
        return int(text if text.isdecimal() else float(text))
    raise ValueError(f"{name} {shown(value)} is not a whole number in plain digits")


def _media_url(name: str, value: object) -> str:
    url = _string(name, value)
    return page_url(name, url) if url_faults(name, url) else url  # often signed: respelled only if need be


def _unpacked(name: str, value: Any) -> Any:
    """A table's cell holds a list or a record as JSON."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return json.loads(value)
    except ValueError, RecursionError:
        raise ValueError(f"{name} {shown(value)} is not valid JSON") from None


def _several(name: str, value: Any, split: Callable[[str], list[str]] | None = None) -> Iterable[Any]:
    value = _unpacked(name, value)
    if isinstance(value, str) and split:
        return split(value.strip(PADDING))
    return value if isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping) else [value]


def _image(value: Any) -> str:
    return _media_url("image", value.get("loc", value.get("url")) if isinstance(value, Mapping) else value)


def _alternates(value: Any) -> tuple[Alternate, ...]:
    links = []
    for each in value.items() if isinstance(value, Mapping) and "href" not in value else _several("alternates", value):
        match each:
            case Alternate(code, href) | {"hreflang": code, "href": href} | [code, href]:
                links.append(Alternate(_string("hreflang", code).replace("_", "-"), page_url("hreflang href", href)))
            case _:
                raise ValueError(f"alternate {shown(each)} needs a hreflang and an href")
    return tuple(links)


def _record[T: (Video, News)](kind: type[T], value: Any, date_order: str | None) -> T:
    label, names = kind.__name__.lower(), {squeezed(each.name): each.name for each in fields(kind)}
    if isinstance(value, kind):
        value = {name: getattr(value, name) for name in names.values()}
    if not isinstance(value, Mapping):
        raise ValueError(f"{label} {shown(value)} is not a record with a title and the other fields")
    # Required parts start empty, so that the rules name those that stay so.
    made: dict[str, Any] = {each.name: "" for each in fields(kind) if each.default is MISSING}
    for key, given in value.items():
        name = names.get(_PART_NAMES.get(squeezed(key), squeezed(key)))
        if name is None:
            raise ValueError(f"{label} has no field {shown(key)}; it has {', '.join(names.values())}")
        if (part := _part(f"{label} {name}", given, date_order)) is not None:
            made[name] = part
    return kind(**made)


def _part(label: str, value: Any, date_order: str | None) -> Any:
    name = label.partition(" ")[2]
    if name in ("title", "description", "name", "uploader", "language", "restriction"):  # "None" and NA mean something
        text = re.sub(ILLEGAL_IN_XML, "", _string(label, value)).strip()
        return (text.lower() if name == "language" else text) or None
    if is_missing(value):
        return None
    if name.endswith(("_loc", "_info")):
        return _media_url(label, value)
    if name.endswith("_date"):
        return sitemap_date(label, value, date_order)
    if name in ("duration", "view_count"):
        return _whole(label, value)
    if name == "rating":
        return number(label, value)
    if name == "tags":
        return tuple(filter(None, (_string(label, tag) for tag in _several(label, value, re.compile("[,;|]").split))))
    if name in ("family_friendly", "requires_subscription", "live"):
        if (switch := _SWITCHES.get(_string(label, value).lower())) is None:
            raise ValueError(f"{label} {shown(value)} is neither yes nor no")
        return switch
    return _string(label, value).lower()
