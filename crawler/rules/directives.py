"""The small languages of headers and meta tags: robots rules, refresh and Link."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from crawler.dates import parse_moment

_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")
_RULE = re.compile(r"([\w-]+)\s*(:?)")
_RULE_VALUE = re.compile(r"\s*[^\s,;]*")
_EXPIRY = re.compile(r"\s*((?:[a-z]+,)?[^,;]*)")
_REFRESH = re.compile(r"\s*(?=[\d.])(\d*)[\d.]*(?:$|(?=[;,\s])\s*[;,]?\s*(?:url\s*=\s*)?(.*))", re.I | re.S | re.A)
_LINK = re.compile(r'<([^<>]*)>((?:[^,"]|"[^"]*")*)')
_PARAMETER = re.compile(r';\s*([\w*-]+)\s*=\s*(?:"([^"]*)"|([^;\s]*))')


@lru_cache(maxsize=256)
def words(value: str) -> frozenset[str]:
    return frozenset(value.lower().replace(",", " ").split())


@lru_cache(maxsize=8)
def product_token(user_agent: str) -> str:
    """The name that robots rules address us by: `foobot` in both `FooBot/1` and `Mozilla/5 (compatible; FooBot/1)`."""
    found = re.search(r"compatible; *([A-Za-z][\w-]*)", user_agent) or re.search(r"([A-Za-z][\w-]*)", user_agent)
    return found[1].lower() if found else "crawler"


def robots_rules(lines: Iterable[str], token: str, now: float) -> set[str]:
    """The rules that bind us, from meta tags and X-Robots-Tag lines. `none` and expiry are spelled out."""
    rules: set[str] = set()
    for line in map(str.lower, lines):
        at, addressed = 0, True
        while found := _RULE.search(line, at):
            name, at = found[1], found.end()
            if found[2] and name not in _RULES_WITH_VALUES:
                addressed = name in (token, "robots")
            elif found[2]:
                value = (_EXPIRY if name == "unavailable_after" else _RULE_VALUE).match(line, at)
                assert value is not None
                at = value.end()
                expiry = parse_moment(value[0]) if name == "unavailable_after" else None
                if addressed and expiry and expiry.timestamp() <= now:
                    rules.add("noindex")
            elif addressed:
                rules.update(("noindex", "nofollow") if name == "none" else (name,))
    return rules


def parse_refresh(values: Iterable[str]) -> tuple[bool, str] | None:
    """Whether the first valid refresh is instant, and its URL. None if it only reloads the page."""
    for value in values:
        if found := _REFRESH.match(value):
            url = found[2] or ""
            if url.startswith(("'", '"')):
                url = url[1:].partition(url[0])[0]
            return (not found[1].strip("0"), url) if url.strip() else None
    return None


def header_links(lines: Iterable[str]) -> Iterator[tuple[str, frozenset[str], str | None]]:
    """Target, relations and hreflang of each Link that names a canonical, a language version or a neighbour."""
    for line in lines:
        for target, rest in _LINK.findall(line):
            parameters = {name.lower(): quoted or bare for name, quoted, bare in reversed(_PARAMETER.findall(rest))}
            relations, hreflang = words(parameters.get("rel", "")), parameters.get("hreflang")
            if "anchor" not in parameters and (hreflang or not relations.isdisjoint(("canonical", "next", "prev"))):
                yield target, relations, hreflang
