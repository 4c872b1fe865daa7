"""The rules of the XML schemas for sitemaps and Google's extensions: what may stand where, and how it is spelled.

What the values mean is judged in validity.py. So is the absence of a video's or an article's required fields.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import cast

from crawler.sitemap.read.elements import Element
from crawler.sitemap.validity import MAX_VIDEO_DESCRIPTION, MAX_VIDEO_TITLE, date_faults, shown, url_faults

SITEMAP = "http://www.sitemaps.org/schemas/sitemap/0.9"
BLANKS = " \t\n\r"
_SCHEMA_HINTS = "{http://www.w3.org/2001/XMLSchema-instance}"

Fault = tuple[Element, str]
Spelling = Callable[[str, str], list[str]]  # from a name and its text to faults


def _anything(name: str, text: str) -> list[str]:
    return []


def _like(pattern: str, expected: str) -> Spelling:
    match = re.compile(pattern, re.DOTALL).fullmatch
    return lambda name, text: [] if match(text) else [f"{name} {shown(text)} is not {expected}"]


def _word(*words: str) -> Spelling:
    return _like("|".join(words), f"one of {', '.join(words)}")


def _trimmed(spelling: Spelling) -> Spelling:
    return lambda name, text: spelling(name, text.strip(BLANKS))


def _fits_with_blanks(most: int) -> Spelling:
    fault = f"has more than {most:,} characters, counting the blanks around it"
    return lambda name, text: [f"{name} {fault}"] if len(text.strip()) <= most < len(text) else []


@dataclass(frozen=True)
class Rule:
    """What the schema asks of one element."""

    text: Spelling = _anything
    children: Mapping[str, Rule] | None = None
    """In their order. None for an element that holds text."""
    attributes: Mapping[str, Spelling] = field(default_factory=dict)
    needs: tuple[str, ...] = ()
    """The children, and after an @ the attributes, that it must have."""
    repeats: bool = False
    extensible: bool = False


_FILLED = _trimmed(_like(r"\S(.*\S)?", "filled in, with nothing but spaces around it"))
_DECIMAL = _trimmed(_like(r"[+-]?([0-9]{1,9}(\.[0-9]*)?|\.[0-9]+)", "a decimal number such as 0.5"))
_WHOLE = _trimmed(_like(r"\+?[0-9]{1,40}", "a whole number"))
_COUNTING = Rule(_trimmed(_like(r"\+?0*[1-9][0-9]*", "a whole number from 1 up")))
_YES_NO = _word("yes", "no", "Yes", "No", "YES", "NO")
_URL = _trimmed(url_faults)
_TEXT, _VALUE = Rule(), Rule(_FILLED)
_UNPADDED = _like(r"(\S(.*\S)?)?", "free of blanks at its ends")
_LIST = Rule(_UNPADDED, attributes={"relationship": _UNPADDED}, needs=("@relationship",))
_GENRE = "(PressRelease|Satire|Blog|OpEd|Opinion|UserGenerated)"
_SECONDS = _trimmed(_like(r"\+?0*(1?[0-9]{1,4}|2[0-7][0-9]{3}|28[0-7][0-9]{2}|28800)", "from 0 to 28,800"))

_IMAGE = Rule(
    children={"loc": _VALUE, "caption": _TEXT, "geo_location": _TEXT, "title": _TEXT, "license": Rule(_URL)},
    needs=("loc",),
    repeats=True,
)
_NEWS = Rule(
    children={
        "publication": Rule(children={"name": _TEXT, "language": Rule(_UNPADDED)}),
        "access": Rule(_word("Subscription", "Registration")),
        "genres": Rule(_like(rf"{_GENRE}(, *{_GENRE})*", "a list of genres such as PressRelease, Blog")),
        "publication_date": _VALUE,
        "title": _TEXT,
        "keywords": _TEXT,
        "stock_tickers": Rule(
            _like(r"([^\W_]+:[^\W_]+(, *[^\W_]+:[^\W_]+){0,4})?", "up to five tickers such as NASDAQ:AMAT")
        ),
    }
)
_TV_SHOW = Rule(
    children={
        "show_title": _TEXT,
        "video_type": Rule(_word("full", "preview", "clip", "interview", "news", "other")),
        "episode_title": _TEXT,
        "season_number": _COUNTING,
        "episode_number": _COUNTING,
        "premier_date": Rule(_trimmed(date_faults)),
    },
    needs=("show_title", "video_type"),
)
_PRICE_ATTRIBUTES = {
    "currency": _like("[A-Z]{3}", "a currency code such as EUR"),
    "type": _word("purchase", "rent", "PURCHASE", "RENT"),
    "resolution": _word("sd", "hd", "SD", "HD"),
}
_ID_TYPE = _word("tms:series", "tms:program", "rovi:series", "rovi:program", "freebase", "url")
_VIDEO = Rule(
    children={
        "thumbnail_loc": _TEXT,
        "title": Rule(_fits_with_blanks(MAX_VIDEO_TITLE)),
        "description": Rule(_fits_with_blanks(MAX_VIDEO_DESCRIPTION)),
        "content_loc": _TEXT,
        "player_loc": Rule(attributes={"allow_embed": _YES_NO, "autoplay": _anything}),
        "duration": Rule(_WHOLE),
        "expiration_date": _VALUE,
        "rating": Rule(_DECIMAL),
        "content_segment_loc": Rule(_URL, attributes={"duration": _SECONDS}, repeats=True),
        "view_count": Rule(_WHOLE),
        "publication_date": _VALUE,
        "tag": Rule(repeats=True),
        "category": Rule(_like(".{0,256}", "at most 256 characters long")),
        "family_friendly": Rule(_YES_NO),
        "restriction": _LIST,
        "gallery_loc": Rule(_URL, attributes={"title": _anything}),
        "price": Rule(attributes=_PRICE_ATTRIBUTES, repeats=True),
        "requires_subscription": Rule(_YES_NO),
        "uploader": Rule(attributes={"info": _anything}),
        "tvshow": _TV_SHOW,
        "platform": _LIST,
        "live": Rule(_YES_NO),
        "id": Rule(attributes={"type": _ID_TYPE}, needs=("@type",), repeats=True),
    },
    repeats=True,
)
_LINK = Rule(
    _like("", "empty"),
    attributes={"rel": _word("alternate"), "href": _FILLED, "hreflang": _FILLED, "media": _FILLED}
    | dict.fromkeys(("type", "title"), _anything),
    needs=("@rel", "@href"),
    repeats=True,
)
_EXTENSIONS = {
    "{http://www.google.com/schemas/sitemap-image/1.1}image": _IMAGE,
    "{http://www.google.com/schemas/sitemap-video/1.1}video": _VIDEO,
    "{http://www.google.com/schemas/sitemap-news/0.9}news": _NEWS,
    "{http://www.w3.org/1999/xhtml}link": _LINK,
}
_KNOWN_NAMESPACE = re.compile(r"sitemap-image|sitemap-video|sitemap-news|1999/xhtml|schemas/sitemap/").search

_DATED = {"loc": _VALUE, "lastmod": _VALUE}
_HINTS = {"changefreq": Rule(_like("[a-z]+", "one word in small letters")), "priority": Rule(_DECIMAL)}
_RECORDS = {
    "urlset": ("url", Rule(children=_DATED | _HINTS, needs=("loc",), extensible=True)),
    "sitemapindex": ("sitemap", Rule(children=_DATED, needs=("loc",), extensible=True)),
}


def declares_usual_prefixes(opening: str, text: str) -> bool:
    """Whether the root's start tag gives image: and xhtml: their right namespaces, as far as `text` uses them."""
    declarations = {
        "<image:": 'xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"',
        "<xhtml:": 'xmlns:xhtml="http://www.w3.org/1999/xhtml"',
    }
    return all(declaration in opening or use not in text for use, declaration in declarations.items())


def root_faults(root: Element, kind: str, first: bool) -> Iterator[Fault]:
    """Faults in one block of a file. After a wrong namespace, the rest is judged as if that were the right one."""
    namespace = _namespace(root)
    record, rule = _RECORDS[kind]
    if first:
        if root.tag != f"{{{SITEMAP}}}{kind}":
            yield root, f'the root element must be <{kind} xmlns="{SITEMAP}">'
        yield from _attribute_faults(root, _TEXT)
    yield from _stray_text(root)
    started = not first
    for child in root:
        if child.tag == namespace + record:
            started = True
            yield from _faults(child, rule)
        elif started or _namespace(child) in (namespace, ""):
            yield child, f"{_tag(child)} is not allowed here; expected <{record}>"
        else:
            yield from _extension_faults(child)


def _faults(element: Element, rule: Rule) -> Iterator[Fault]:
    if rule.attributes or element.keys():
        yield from _attribute_faults(element, rule)
    if rule.children is not None:
        yield from _stray_text(element)
        yield from _sequence_faults(element, rule, rule.children)
    elif len(element):
        yield element[0], f"{_tag(element[0])} is not allowed inside {_tag(element)}"
    elif rule.text is not _anything:
        for fault in rule.text("", element.text or ""):
            yield element, _tag(element) + fault


def _sequence_faults(parent: Element, rule: Rule, children: Mapping[str, Rule]) -> Iterator[Fault]:
    namespace, order = _namespace(parent), list(children)
    seen: set[str] = set()
    furthest, ahead = -1, parent
    for child in parent:
        own = _namespace(child)
        name = child.tag[len(own) :]
        if own == namespace and name in children:
            place, repeats = order.index(name), children[name].repeats
            yield from _faults(child, children[name])
        elif rule.extensible and own not in (namespace, ""):
            name, place, repeats = child.tag, len(order), _EXTENSIONS.get(child.tag) is not _NEWS
            yield from _extension_faults(child)
        else:
            yield child, f"{_tag(child)} is not allowed inside {_tag(parent)}"
            continue
        if name in seen and not repeats:
            yield child, f"{_tag(parent)} may have only one {_tag(child)}"
        elif place < furthest:
            yield child, f"{_tag(child)} must come before {_tag(ahead)}"
        elif place > furthest:
            furthest, ahead = place, child
        seen.add(name)
    for name in rule.needs:
        if name not in seen:
            yield parent, f"{_tag(parent)} has no <{name}>"


def _extension_faults(element: Element) -> Iterator[Fault]:
    """The protocol lets anyone add elements of their own namespace; only the well-known ones can be judged."""
    if rule := _EXTENSIONS.get(element.tag):
        yield from _faults(element, rule)
    elif _KNOWN_NAMESPACE(namespace := _namespace(element)):
        right = [tag[1:].partition("}")[0] for tag in _EXTENSIONS if tag.endswith(element.tag[len(namespace) - 1 :])]
        advice = f"must have the namespace {right[0]}" if right else "is not allowed here"
        yield element, f"{_tag(element)} {advice}"


def _attribute_faults(element: Element, rule: Rule) -> Iterator[Fault]:
    for name, value in cast(list[tuple[str, str]], element.items()):
        if name in rule.attributes:
            for fault in rule.attributes[name](name, value):
                yield element, f"{_tag(element)} {fault}"
        elif name not in (f"{_SCHEMA_HINTS}schemaLocation", f"{_SCHEMA_HINTS}noNamespaceSchemaLocation"):
            yield element, f"{_tag(element)} may not have the attribute {name.rpartition('}')[2]}"
    for name in rule.needs:
        if name.startswith("@") and element.get(name[1:]) is None:
            yield element, f"{_tag(element)} lacks the attribute {name[1:]}"


def _stray_text(parent: Element) -> Iterator[Fault]:
    for element, text in ((parent, parent.text), *((child, child.tail) for child in parent)):
        if text and (stray := text.strip(BLANKS)):
            yield element, f"the text {shown(stray)} may not stand directly inside {_tag(parent)}"


def _namespace(element: Element) -> str:
    """In braces, or empty."""
    return element.tag[: element.tag.rfind("}") + 1]


def _tag(element: Element) -> str:
    name = element.tag.rpartition("}")[2]
    return f"<{element.prefix}:{name}>" if element.prefix else f"<{name}>"
