"""The parts of a URL that never name a page: tracking parameters, session ids, and what the user drops."""

import re
from collections.abc import Callable, Iterable
from fnmatch import translate
from urllib.parse import unquote

from crawler.urls import resolve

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


class ParameterFilter:
    """Takes them out of URLs. Names may hold `*`, and a name in `keep_params` is never dropped."""

    def __init__(self, drop_params: Iterable[str], drop_query: bool, keep_params: Iterable[str]) -> None:
        self._is_dropped = name_matcher(["*"] if drop_query else [*_TRACKING, *drop_params])
        self._is_kept = name_matcher(keep_params)

    def clean(self, url: str) -> str:
        path, _, query = url.partition("?")
        if has_session_in_path(path):
            path = resolve(path, _PATH_SESSION.sub("", path)) or path
        if not query:
            return path
        if ";" in query:
            query = _SESSION_AMONG_SEMICOLONS.sub("", query)
        kept = [pair for pair in query.split("&") if self._keeps(pair)]
        return f"{path}?{'&'.join(kept)}" if any(kept) else path

    def _keeps(self, pair: str) -> bool:
        name = unquote(pair.partition("=")[0])
        if self._is_dropped(name) or _MAYBE_SESSION(pair):
            return bool(self._is_kept(name))
        return True


def has_session_in_path(url: str) -> bool:
    return (";" in url or "(" in url) and _PATH_SESSION.search(url) is not None


def name_matcher(globs: Iterable[str]) -> Callable[[str], object]:
    """Tests a parameter's name against names that may hold `*`."""
    expressions = [translate(glob.replace("[", "[[]")) for glob in globs]  # as in `filter[colour]`
    return re.compile("|".join(expressions) or "(?!)", re.IGNORECASE).match
