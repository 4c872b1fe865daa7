"""From a page's hrefs to the URLs they mean. Most hrefs repeat, so most are looked up, not resolved."""

import re
from collections.abc import Iterable
from fnmatch import translate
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
_MAYBE_SESSION = re.compile(r"(?i)(?:sid|sess(?:ion)?(?:_?id)?)=(?=.*\d)(?=.*[a-z])[a-z0-9]{20,}$").match
_PATH_SESSION = re.compile(r"(?i);(?:jsessionid|phpsessid)=[^/?;]*|/\(S\([a-z0-9]{24}\)\)")
# An href that needs no parser: an optional climb or root, then plain segments, none of them dots.
_PLAIN = re.compile(r"(/|(?:\.\./)*+)(?:[\w~-][\w.~-]*+/?)++", re.ASCII).fullmatch
_SAME_ON_EVERY_PAGE = re.compile(r"/|https?://").match
_SAME_IN_A_FOLDER = re.compile(r"(?!https?:)[\w.%]", re.IGNORECASE).match


class LinkResolver:
    def __init__(self, drop_params: Iterable[str] = (), drop_query: bool = False) -> None:
        names = ["*"] if drop_query else [*_TRACKING, *drop_params]
        globs = (translate(name.replace("[", "[[]")) for name in names)
        self._is_dropped = re.compile("|".join(globs), re.IGNORECASE).match
        self._known: dict[str, dict[str, str]] = {}  # by origin, and by folder
        self._room = _CACHE_SIZE

    def resolve_all(self, base: str, hrefs: Iterable[str], encoding: str = "utf-8") -> list[str]:
        """Each http(s) URL once, in the page's order."""
        if self._room < 0:
            self._known.clear()
            self._room = _CACHE_SIZE
        origin = origin_of(base)
        folder = base[: base.partition("?")[0].rindex("/") + 1]
        on_site = self._known.setdefault(origin, {})
        in_folder = self._known.setdefault(folder, {})
        plain_base = not _PATH_SESSION.search(folder)
        self._room -= not in_folder
        itself = self.clean(base) if "?" in base or not plain_base or ";" in base else base
        urls: dict[str, None] = {}
        for href in hrefs:
            if "#" in href:
                href = href.partition("#")[0]
                if not href:
                    urls[itself] = None
                    continue
                if href[-1] <= " ":  # these blanks are not at the end, so they count
                    href += "#"
            url = on_site.get(href) or in_folder.get(href)
            if url is None:
                if plain_base and (plain := _PLAIN(href)):
                    climb = plain[1]
                    if climb == "/":
                        url = origin + href
                    else:
                        above = folder[len(origin) : -1].rsplit("/", len(climb) // 3)[0]
                        url = f"{origin}{above}/{href[len(climb) :]}"
                    cache = on_site if climb == "/" else in_folder
                else:
                    url = self._resolve_or_mark(base, href, encoding)
                    cache = on_site if _SAME_ON_EVERY_PAGE(href) else in_folder if _SAME_IN_A_FOLDER(href) else {}
                    if "?" in href and not href.isascii():  # depends on the page's encoding
                        cache = {}
                if len(url) < _CACHED_LENGTH > len(href):
                    cache[href] = url
                    self._room -= 1
            urls[url] = None
        urls.pop(_NOT_WEB, None)
        return list(urls)

    def resolve(self, base: str, href: str, encoding: str = "utf-8") -> str | None:
        """None unless it is an http(s) URL."""
        url = self._resolve_or_mark(base, href, encoding)
        return url if url.startswith("http") else None

    def clean(self, url: str) -> str:
        """Without tracking parameters, session ids, and the parameters that the user drops."""
        path, _, query = url.partition("?")
        if ";" in path or "(" in path:
            path = resolve(path, _PATH_SESSION.sub("", path)) or path
        kept = [
            pair
            for pair in query.split("&")
            if not self._is_dropped(unquote(pair.partition("=")[0])) and not _MAYBE_SESSION(pair)
        ]
        return f"{path}?{'&'.join(kept)}" if any(kept) else path

    def _resolve_or_mark(self, base: str, href: str, encoding: str) -> str:
        try:
            url = resolve(base, href, encoding)
        except ValueError:
            return INVALID + " ".join(without_password(href)[:200].split())
        return _NOT_WEB if url is None else self.clean(url)
