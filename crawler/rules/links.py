"""From a page's hrefs to the URLs they mean. Most hrefs repeat, so most are looked up, not resolved."""

import re
from collections.abc import Iterable
from fnmatch import translate
from itertools import filterfalse
from typing import Any
from urllib.parse import unquote

from crawler.urls import origin_of, resolve, without_password

INVALID = "invalid:"  # marks an href that is no URL, so that it can be reported like one
_NOT_WEB = "-"
_CACHE_SIZE = 40_000
_CACHED_LENGTH = 300

_TRACKING = (
    "utm_* gclid gclsrc gbraid wbraid dclid gad_source gad_campaignid srsltid fbclid msclkid yclid twclid ttclid "
    "igshid li_fat_id mc_cid mc_eid _ga _gl _hsenc _hsmi __hstc __hssc __hsfp mkt_tok mtm_* pk_campaign pk_kwd "
    "phpsessid jsessionid aspsessionid* cfid cftoken oscsid zenid"
).split()
# These names also mean "story id" or "session of a conference": only a long random value makes them a session id.
_MAYBE_SESSION = re.compile(
    r"(?i)(?:sid|sess(?:ion)?(?:_?id)?)=(?=.*\d)(?=.*[a-z])[a-z0-9]{20,}"
    r"|sess(?:ion)?_?id=[0-9a-f-]{36}"  # a UUID
    r"|sess(?:ion)?_?id=(?-i:(?=(?>.*?[A-Z]){4})(?=.*\d)(?!.*[a-z]{4}[-_][A-Za-z]{4}))[\w-]{20,64}"  # base64, no slug
    r"|s=[0-9a-f]{32}"  # vBulletin
).fullmatch
_SESSION_AMONG_SEMICOLONS = re.compile(r"(?i);(?:jsessionid|phpsessid)=[^;&]*|(?<![^&])phpsessid=[^;&]*;")
_PATH_SESSION = re.compile(r"(?i);(?:jsessionid|phpsessid)=[^/?;]*|/\(S\([a-z0-9]{24}\)\)")
# An href that needs no parser: an optional climb or root, then plain characters. Dot segments are checked apart.
_PLAIN = re.compile(r"(/|(?:\.\./)*+)([A-Za-z0-9_~-][A-Za-z0-9_~./-]*+)").fullmatch
_ENDS_IN_A_BLANK = re.compile(r"#(?<=[\x00- ]#)").search
_SAME_ON_EVERY_PAGE = re.compile(r"/|https?://").match
_SAME_IN_A_FOLDER = re.compile(r"(?!https?:)[\w.%]", re.IGNORECASE).match


class LinkResolver:
    def __init__(self, drop_params: Iterable[str] = (), drop_query: bool = False) -> None:
        names = ["*"] if drop_query else [*_TRACKING, *drop_params]
        globs = (translate(name.replace("[", "[[]")) for name in names)
        self._is_dropped = re.compile("|".join(globs), re.IGNORECASE).match
        self._known: dict[str, dict[str, str]] = {}  # by origin, and by folder
        self._room = _CACHE_SIZE

    def resolve_page(
        self, base: str, hrefs: list[str], encoding: str = "utf-8", only_new: bool = False
    ) -> tuple[Iterable[str], Iterable[str]]:
        """Each http(s) URL once, in the page's order; and some of them, which include all that no earlier call gave.

        `only_new` leaves the first empty, which is quicker.
        """
        if self._room < 0:
            self.forget()
        origin, folder = origin_of(base), base[: base.partition("?")[0].rindex("/") + 1]
        on_site, in_folder = self._cache(origin), self._cache(folder)
        heads = {href.partition("#")[0]: None for href in hrefs}
        unknown = [*filterfalse(in_folder.__contains__, filterfalse(on_site.__contains__, heads))]
        if _ENDS_IN_A_BLANK("#".join(unknown) + "#"):  # which counts only if a fragment follows
            unknown = [*(heads := {href[: href.find("#") + 1] or href: None for href in hrefs})]
        learned = self._learn(base, origin, folder, unknown, encoding) if unknown else {}
        every = () if only_new else map(learned.get, heads, map(on_site.get, heads, map(in_folder.get, heads)))
        return _web_urls(every), _web_urls(learned.values())

    def forget(self) -> None:
        self._known.clear()
        self._room = _CACHE_SIZE

    def resolve(self, base: str, href: str, encoding: str = "utf-8") -> str | None:
        """None unless it is an http(s) URL."""
        url = self._resolve_or_mark(base, href, encoding)
        return url if url.startswith("http") else None

    def clean(self, url: str) -> str:
        """Without tracking parameters, session ids, and the parameters that the user drops."""
        path, _, query = url.partition("?")
        if ";" in path or "(" in path:
            path = resolve(path, _PATH_SESSION.sub("", path)) or path
        if ";" in query:
            query = _SESSION_AMONG_SEMICOLONS.sub("", query)
        kept = [
            pair
            for pair in query.split("&")
            if not self._is_dropped(unquote(pair.partition("=")[0])) and not _MAYBE_SESSION(pair)
        ]
        return f"{path}?{'&'.join(kept)}" if any(kept) else path

    def _cache(self, place: str) -> dict[str, str]:
        if place not in self._known:
            self._known[place] = {}
            self._room -= 2
        return self._known[place]

    def _learn(self, base: str, origin: str, folder: str, hrefs: list[str], encoding: str) -> dict[str, str]:
        on_site, in_folder, learned = self._known[origin], self._known[folder], {}
        plain_base = not ((";" in base or "(" in base) and _PATH_SESSION.search(base))
        cache: dict[str, str] | None
        for href in hrefs:
            if plain_base and (plain := _PLAIN(href)) and "/." not in (path := plain[2]):
                if not (climb := plain[1]):
                    url, cache = folder + path, in_folder
                elif climb == "/":
                    url, cache = origin + href, on_site
                else:
                    above = folder[len(origin) : -1].rsplit("/", len(climb) // 3)[0]
                    url, cache = f"{origin}{above}/{path}", in_folder
            elif not href:
                url, cache = base if plain_base and "?" not in base else self.clean(base), None
            else:
                url = self._resolve_or_mark(base, href, encoding)
                cache = on_site if _SAME_ON_EVERY_PAGE(href) else in_folder if _SAME_IN_A_FOLDER(href) else None
                if href[-1] <= " " or ("?" in href and not href.isascii()):  # the latter depends on the encoding
                    cache = None
            if cache is not None and len(url) < _CACHED_LENGTH > len(href):
                cache[href] = url
                self._room -= 1
            learned[href] = url
        return learned

    def _resolve_or_mark(self, base: str, href: str, encoding: str) -> str:
        try:
            url = resolve(base, href, encoding)
        except ValueError:
            return INVALID + " ".join(without_password(href)[:200].split())
        return _NOT_WEB if url is None else self.clean(url)


def _web_urls(urls: Iterable[Any]) -> Iterable[str]:
    distinct = dict.fromkeys(urls)
    distinct.pop(_NOT_WEB, None)
    return distinct
