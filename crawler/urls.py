"""One spelling for each URL: resolved as a browser does, then made valid under RFC 3986."""

import re
import sys
from collections.abc import Callable, Iterable
from fnmatch import translate
from urllib.parse import quote, unquote

from ada_url import join_url

MAX_LENGTH = 2047  # the sitemap protocol wants fewer than 2,048 characters

# The characters of RFC 3986, spelled for the inside of a regular expression's [...].
UNRESERVED = r"A-Za-z0-9\-._~"
PATH_PUNCTUATION = "!$&'()*+,;=:@/"
URL_CHARACTERS = f"{UNRESERVED}{PATH_PUNCTUATION}?"  # all that a path or query may hold unescaped
RIGHT_ESCAPE = "[0189A-F][0-9A-F]|2[0-9A-CF]|3[A-F]|40|5[B-E]|60|7[B-DF]"  # upper case, and of nothing unreserved
_NEEDS_WORK = re.compile(rf"[^{URL_CHARACTERS}](?:(?<!%)|(?!{RIGHT_ESCAPE})(?:[0-9A-Fa-f]{{2}})?)")
_UNRESERVED = re.compile(f"[{UNRESERVED}]").fullmatch
# DNS allows 63 characters between dots and 253 in all. Beyond that, resolvers raise where they should fail.
_HOST_NAME = r"(?![^:]{254})(?:[a-z0-9\-_~]{1,63}+(?:\.|(?=:|\Z)))++"
_VALID_ORIGIN = re.compile(rf"https?://(?:{_HOST_NAME}|\[[0-9a-f:.]+\])(?::\d+)?").fullmatch
_OWN_SCHEME = re.compile(r"[\x00-\x20]*(?!https?:)[a-z][a-z0-9+.\-]*:", re.IGNORECASE).match
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")

# Stands for a URL in a set: 64 bits, also where Python's hash has only 32.
fingerprint: Callable[[str], int] = hash
if sys.hash_info.width < 64:
    fingerprint = lambda url: hash(url) << 32 | hash(url[::-1]) & 0xFFFFFFFF  # noqa: E731


def resolve(base: str, href: str, encoding: str = "utf-8") -> str | None:
    """The one spelling of `href` on a page at `base`, without fragment or user name.

    None if it is not http(s); ValueError if it is no URL at all.
    """
    if _OWN_SCHEME(href):
        return None
    if "?" in href and not href.isascii() and not encoding.startswith("utf"):
        path, _, query = href.partition("?")
        href = f"{path}?{_NOT_ASCII.sub(lambda run: _legacy_escape(run[0], encoding), query)}"
    url = join_url(base, href).partition("#")[0]
    if not url.startswith(("http://", "https://")):
        return None
    origin = origin_of(url)
    rest = url[len(origin) :]
    if "@" in origin:
        origin = f"{origin.partition('//')[0]}//{origin.rpartition('@')[2]}"
    if not _VALID_ORIGIN(origin):
        raise ValueError("invalid host")
    return origin + respell(rest)


def respell(text: str) -> str:
    """A path or query with all escaped that must be, nothing unreserved escaped, and escapes in upper case."""
    return _NEEDS_WORK.sub(_respell_one, text)


def normalize(url: str) -> str:
    """The one spelling of an absolute http(s) URL; ValueError for anything else."""
    normal = resolve(url, url) if url.lstrip()[:8].lower().startswith(("http://", "https://")) else None
    if normal is None:
        raise ValueError("not an absolute http or https URL")
    return normal


def origin_of(url: str) -> str:
    """Scheme, host and port of a normalized URL."""
    return url[: url.index("/", 8)]


def authority_of(url: str) -> str:
    """Host and port of a normalized URL, or of an origin."""
    return url.split("/", 3)[2]


def target_of(url: str) -> str:
    """Path and query of a normalized URL."""
    return url[url.index("/", 8) :]


def split_origin(origin: str) -> tuple[str, str, str]:
    """Scheme, host and `:port`; the last is empty for the scheme's usual port."""
    scheme, _, authority = origin.partition("://")
    host = authority if authority.endswith("]") else authority.rsplit(":", 1)[0]
    return scheme, host, authority[len(host) :]


def same_site(url: str, other: str) -> bool:
    """True if `other` is on the site of `url`, give or take `www.` and a move up to https."""
    scheme, host, port = split_origin(origin_of(url))
    other_scheme, other_host, other_port = split_origin(origin_of(other))
    if host.removeprefix("www.") != other_host.removeprefix("www."):
        return False
    return port == other_port if scheme == other_scheme else other_scheme == "https"


def escape_header(value: str) -> str:
    """Percent-encodes the raw bytes that a header may hold, in whatever encoding."""
    return _NOT_ASCII.sub(lambda run: quote(run[0], errors="surrogateescape"), value)


def resolve_header(base: str, value: str) -> str | None:
    """Like `resolve`, for a header. None if it is no http(s) URL."""
    try:
        return resolve(base, escape_header(value))
    except ValueError:
        return None


def without_password(text: str) -> str:
    """`text` with the user name and password of any URL in it removed, for messages."""
    end = text.rfind("@") + 1  # searching beyond it would take quadratic time
    # What follows a colon and is no port is a password, even with a raw slash or blank in it.
    return re.sub(r"(?s)(^|//)(?:[^/\s:\[]*:(?!\d+/|//).*|[^/\s]*)@", r"\1", text[:end]) + text[end:]


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Tests a normalized URL's path and query against globs. Only `*` is special, and it crosses slashes."""
    literal = (re.sub(r"[?\[]", r"[\g<0>]", unquote(glob)) for glob in globs)
    match = re.compile("|".join(map(translate, literal)) or "(?!)").match
    return lambda url: match(unquote(target_of(url))) is not None


def _respell_one(found: re.Match[str]) -> str:
    text = found[0]
    if len(text) < 3:
        return quote(text, safe="")
    character = chr(int(text[1:], 16))
    return character if _UNRESERVED(character) else text.upper()


def _legacy_escape(text: str, encoding: str) -> str:
    # Browsers send a query in the page's own encoding, and what it lacks as an escaped character reference.
    return quote(text.encode(encoding, "xmlcharrefreplace"), safe="")
