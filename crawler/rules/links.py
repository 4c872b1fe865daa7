"""From a page's hrefs to the URLs they mean. Most hrefs repeat, so most are looked up, not resolved.

This runs for every link of every page. `map` and `filterfalse` keep the loops over known hrefs out of Python.
"""

import re
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from crawler.rules.parameters import ParameterFilter, has_session_in_path
from crawler.urls import UNRESERVED, origin_of, resolve, target_of, without_password

INVALID = "invalid:"  # marks an href that is no URL, so that it can be reported like one
_IGNORED = "-"  # stands for an href that leads to no web page
_CDN_FOLDER = "/cdn-cgi/"  # Cloudflare adds links to it, and answers them in the site's place

# Together these hold a cache to some megabytes.
_CACHED_HREFS = 40_000
_CACHED_QUERIES = 2000
_CACHED_LENGTH = 300

# An href that needs no parser: an optional root or climb, then plain characters. Dot segments are checked apart.
_PLAIN = re.compile(rf"(/|(?:\.\./)*+)((?!\.)[{UNRESERVED}][{UNRESERVED}/]*+)").fullmatch
_BLANK_BEFORE_HASH = re.compile(r"#(?<=[\x00- ]#)").search
_SAME_ON_EVERY_PAGE = re.compile(r"/|https?://").match
_SAME_IN_A_FOLDER = re.compile(r"(?!https?:)[\w.%]", re.IGNORECASE).match
_ANY_PAGE = "http://example.com/"

_Table = dict[str, str]  # from href to URL


class _Place:
    """A page's address, with the hrefs whose meaning is known throughout its site and in its folder."""

    __slots__ = ("base", "folder", "in_folder", "on_site", "origin")

    def __init__(self, base: str, tables: dict[str, _Table]) -> None:
        self.base = base
        self.origin = origin_of(base)
        self.folder = base[: base.partition("?")[0].rindex("/") + 1]
        self.on_site = tables.setdefault(self.origin, {})
        self.in_folder = tables.setdefault(self.folder, {})

    def above(self, levels: int) -> str:
        """The folder so many levels up, or the root."""
        return self.origin + self.folder[len(self.origin) : -1].rsplit("/", levels)[0] + "/"

    def unknown(self, hrefs: Iterable[str]) -> list[str]:
        return [*filterfalse(self.in_folder.__contains__, filterfalse(self.on_site.__contains__, hrefs))]

    def look_up(self, hrefs: Collection[str], learned: _Table) -> Iterable[Any]:
        """The URL of each href. Each table's answer is the default of the next."""
        in_folder = map(self.in_folder.get, hrefs)
        on_site = map(self.on_site.get, hrefs, in_folder, strict=True)
        return map(learned.get, hrefs, on_site, strict=True)

    def table_for(self, href: str) -> _Table | None:
        """None if `href` may mean something else on the next page."""
        depends_on_fragment = href[-1] <= " "
        depends_on_encoding = "?" in href and not href.isascii()
        if depends_on_fragment or depends_on_encoding:
            return None
        if _SAME_ON_EVERY_PAGE(href):
            return self.on_site
        return self.in_folder if _SAME_IN_A_FOLDER(href) else None


class _Cache:
    """The tables of every site and folder. When it is full, it starts again."""

    def __init__(self) -> None:
        self._tables: dict[str, _Table] = {}
        self.size = 0

    def place_of(self, base: str) -> _Place:
        if self.size + 2 * len(self._tables) > _CACHED_HREFS:  # an empty table weighs as much as two hrefs
            self.clear()
        return _Place(base, self._tables)

    def clear(self) -> None:
        self._tables.clear()
        self.size = 0


class LinkResolver:
    """Turns hrefs into clean, normalized URLs. An href that is no URL comes back with the prefix INVALID."""

    def __init__(
        self, drop_params: Iterable[str] = (), drop_query: bool = False, keep_params: Iterable[str] = ()
    ) -> None:
        self.clean = ParameterFilter(drop_params, drop_query, keep_params).clean
        """A URL without tracking parameters, session ids, and the parameters that the user drops."""
        self._resolved = _Cache()
        self._reported = _Cache()  # only hrefs that `unreported_links_of` has answered
        self._query_of = lru_cache(_CACHED_QUERIES)(self._resolve_query)

    def links_of(self, base: str, hrefs: list[str], encoding: str = "utf-8") -> list[str]:
        """Each http(s) link of the page at `base` once, in the page's order."""
        place = self._resolved.place_of(base)
        distinct, unknown = _sift(hrefs, place)
        learned = self._learn(unknown, encoding, place, self._resolved)
        return _distinct_links(place.look_up(distinct, learned))

    def unreported_links_of(self, base: str, hrefs: list[str], encoding: str = "utf-8") -> list[str]:
        """Like `links_of`, and quicker: it leaves out most links that it has given before.

        A link with a query to another path of the site is given each time, since it matters which pages have it.
        """
        place = self._reported.place_of(base)
        _, unreported = _sift(hrefs, place)
        if not unreported:
            return []
        each_time = [href for href in unreported if "?" in href and _leads_to_another_path(href, place)]
        if not each_time:
            return _distinct_links(self._learn(unreported, encoding, place, self._reported).values())
        only_once = list(filterfalse(set(each_time).__contains__, unreported))
        learned = self._learn(only_once, encoding, place, self._reported)
        place = self._resolved.place_of(base)
        learned |= self._learn(place.unknown(each_time), encoding, place, self._resolved)
        return _distinct_links(place.look_up(unreported, learned))

    def forget(self) -> None:
        """Makes every link unreported again, for when a result of `unreported_links_of` was lost."""
        self._reported.clear()

    def resolve(self, base: str, href: str, encoding: str = "utf-8") -> str | None:
        """None unless it is an http(s) URL."""
        url = self._parse(base, href, encoding)
        return url if url.startswith("http") else None

    def _learn(self, hrefs: list[str], encoding: str, place: _Place, cache: _Cache) -> _Table:
        """Resolves `hrefs`, and enters in the tables of `place` those that will mean the same on other pages."""
        learned: _Table = {}
        base = place.base
        has_shortcuts = not has_session_in_path(base)
        starts = {"": (place.folder, place.in_folder), "/": (place.origin + "/", place.on_site)}  # by climb
        table: _Table | None
        for href in hrefs:
            plain = has_shortcuts and _PLAIN(href)
            if plain and "/." not in (path := plain[2]):
                climb = plain[1]
                if climb not in starts:
                    starts[climb] = place.above(climb.count("/")), place.in_folder
                start, table = starts[climb]
                url = start + path
            elif not href:
                url, table = self.clean(base), None
            elif has_shortcuts and href[0] == "?" and href.isprintable() and len(href) < _CACHED_LENGTH:
                url, table = base.partition("?")[0] + self._query_of(href, encoding), None
            else:
                url, table = self._parse(base, href, encoding), place.table_for(href)
            if _CDN_FOLDER in url and url.startswith("http") and target_of(url).startswith(_CDN_FOLDER):
                url = _IGNORED
            if table is not None and len(href) < _CACHED_LENGTH and len(url) < _CACHED_LENGTH:
                table[href] = url
                cache.size += 1
            learned[href] = url
        return learned

    def _resolve_query(self, href: str, encoding: str) -> str:
        """What an href such as `?sort=price` adds to the path of any page."""
        return self._parse(_ANY_PAGE, href, encoding).removeprefix(_ANY_PAGE)

    def _parse(self, base: str, href: str, encoding: str) -> str:
        try:
            url = resolve(base, href, encoding)
        except ValueError:
            return INVALID + " ".join(without_password(href)[:200].split())
        return _IGNORED if url is None else self.clean(url)


def _leads_to_another_path(href: str, place: _Place) -> bool:
    """Of the same site. In doubt it is True."""
    if href.startswith(("https://", "http://")) and not href.startswith(place.origin):
        return False
    path, own_path = href.partition("?")[0], place.base.partition("?")[0]
    return own_path not in (path, place.origin + path, place.folder + path)


def _sift(hrefs: list[str], place: _Place) -> tuple[Collection[str], list[str]]:
    """The distinct hrefs without their fragments, and those of them that `place` does not know."""
    distinct = {href.partition("#")[0] if "#" in href else href: None for href in hrefs}
    unknown = place.unknown(distinct)
    if _BLANK_BEFORE_HASH("#".join(unknown) + "#"):
        # A final blank is trimmed, but one before a fragment is part of the URL: here the `#` has to stay.
        distinct = {"".join(href.partition("#")[:2]): None for href in hrefs}
        unknown = place.unknown(distinct)
    return distinct, unknown


def _distinct_links(urls: Iterable[str]) -> list[str]:
    distinct = dict.fromkeys(urls)
    distinct.pop(_IGNORED, None)
    return [*distinct]
