"""Parsing and querying, at a cost that broken markup cannot make quadratic."""

import re
import threading
from collections import Counter

from selectolax.lexbor import LexborCSSSelector, LexborDocumentOptions, LexborHTMLParser, LexborNode

_SMALL_PAGE = 6000  # too short to cost more than a fraction of a second
_WINDOW, _STRIDE = 192, 6000  # the sample is this many characters in every so many, about 3% of a page
_MOST_UNCLOSED = 200  # of one element; no honest page nests that deep
_TAG = re.compile(r"<\\?(/?[a-z][\w:-]*+)(?=[\s/>])")
_NO_EVENTS = LexborDocumentOptions.WO_EVENTS.value
# These close themselves, or decide what counts as a link or a head.
_LEFT_ALONE = frozenset(
    (
        "a area base body br col dd dt embed frame head hr html iframe img input li link meta noscript option p param "
        "path script source style td template textarea th title tr track wbr"
    ).split()
)


class _PerThread(threading.local):
    """A selector engine for each thread, since one cannot be shared."""

    def __init__(self) -> None:
        # Each tree would make its own, for a fifth of a small page's parse.
        self.selector = LexborCSSSelector()  # type: ignore[no-untyped-call]


_per_thread = _PerThread()


def parse(html: str, as_utf8: bytes | None = None) -> LexborHTMLParser:
    """`as_utf8` is the same text as bytes. It saves the parser from encoding it, which is a tenth of its time."""
    flat = flatten(html)
    return LexborHTMLParser(as_utf8 if as_utf8 and flat is html else flat, options=_NO_EVENTS)


def select(query: str, under: LexborNode | None) -> list[LexborNode]:
    return _per_thread.selector.find(query, under) if under else []


def select_first(query: str, under: LexborNode | None) -> LexborNode | None:
    found = _per_thread.selector.find_first(query, under) if under else []  # type: ignore[attr-defined]
    return found[0] if found else None


def hrefs_of(nodes: list[LexborNode], or_else: str | None = None) -> list[str]:
    """Those that are not empty. For a node that has no `href`, the attribute `or_else` counts."""
    hrefs = []
    for node in nodes:
        try:
            href = node.attrs["href"]  # quicker than `get`
        except KeyError:
            href = or_else and node.attrs.get(or_else)
        if href:
            hrefs.append(href)
    return hrefs


def flatten(html: str) -> str:
    """`html`, with any element that is left open hundreds of times made a void one. Links and text survive."""
    if len(html) < _SMALL_PAGE:
        return html
    # Counting every tag would cost more than parsing, so a sample decides whether to look.
    sample = "".join([html[at : at + _WINDOW] for at in range(_STRIDE // 2, len(html), _STRIDE)])
    allowed = 6 + len(sample) // 300  # a window often cuts an element off from its end tag
    start_tags = sample.count("<") - sample.count("</")
    if start_tags <= allowed or not _unclosed(sample, allowed):
        return html
    for name in _unclosed(_without_scripts(html), _MOST_UNCLOSED):
        html = re.sub(rf"<(/?){re.escape(name)}(?=[\s/>])", r"<\1wbr", html, flags=re.IGNORECASE)
    return html


def _without_scripts(html: str) -> str:
    start, *rest = html.split("<script")
    return "".join([start, *(part.partition("</script")[2] for part in rest)])


def _unclosed(html: str, allowed: int) -> list[str]:
    """The elements that have over `allowed` more start tags than end tags."""
    tags = _TAG.findall(html.lower())
    if len(tags) <= allowed:
        return []
    counts = Counter(tags)
    return [
        name
        for name, count in counts.items()
        if count > allowed and name[0] != "/" and name not in _LEFT_ALONE and count - counts["/" + name] > allowed
    ]
