"""What the spelling of a URL suggests. It only tells which pages to compare; their content decides."""

import re
from functools import lru_cache
from urllib.parse import unquote

from crawler.options.crawl import CrawlOptions
from crawler.rules.masking import is_address
from crawler.rules.parameters import name_matcher
from crawler.urls import matcher, origin_of, target_of

Parameters = list[tuple[str, str]]

_PAGE_ENDINGS = frozenset("html htm xhtml shtml php asp aspx jsp cfm".split())
_INDEX_NAMES = ("index", "default")
_PAGING_NAME = r"p|pg|\w*page[a-z_]{0,7}|\w*(?:start|offset|skip)|from|seite|pagina|strona|sayfa"
_PAGING = re.compile(_PAGING_NAME, re.IGNORECASE).fullmatch
_PAGING_IN_PATH = re.compile(r"(?i)(?:/|[/-](?:comment-)?)(?:paged?|seite|pagina)[/-]?\d+(?:\.html?|/)?$")
_SEPARATOR = re.compile("[&;]")
_VALUE = re.compile("=[^&;]*")
_CACHED_SETS = 4096  # the set of one URL is asked for at each step of its way
_SLASHES = re.compile("//+")
_NUMBER = re.compile(r"-?\d+")
_TOKEN = re.compile(r"(?=[A-Za-z]*\d)[A-Za-z0-9]{6,}").search
_ESCAPES = re.compile("((?:%[0-9A-F]{2})+)")
_NUMBERED_NAME = re.compile(r"(?P<word>[a-z]*)[-_]?\d{1,4}").fullmatch
_VARYING = re.compile(r"[A-Za-z]*\d[A-Za-z0-9]*(?:-\d+)*")  # a number, a date or a token


def stem_of(url: str) -> str:
    """The path that is left of a URL without letter case, doubled or final slashes, an ending and an index file."""
    path = url.partition("?")[0].lower().rstrip("/")
    if path.find("//", 8) > 0:
        path = path[:8] + _SLASHES.sub("/", path[8:])
    rest, _, ending = path.rpartition(".")
    if ending not in _PAGE_ENDINGS:
        return path
    folder, _, name = rest.rpartition("/")
    return folder if name in _INDEX_NAMES else rest


def parameters_of(url: str) -> Parameters:
    """A part without `=`, as in `/wiki?FrontPage`, is a value without a name."""
    parts = (part.partition("=") for part in _SEPARATOR.split(url.partition("?")[2]) if part)
    return [(unquote(name), value) if equals else ("", name) for name, equals, value in parts]


def without_parameters(url: str, names: set[str]) -> str:
    path, _, query = url.partition("?")
    kept = [part for part in _SEPARATOR.split(query) if parameters_of(f"?{part}") and _name_of(part) not in names]
    return f"{path}?{'&'.join(kept)}" if kept else path


def has_return_address(parameters: Parameters) -> bool:
    return any(is_address(unquote(value)) for _, value in parameters)


def is_numbered(parameters: Parameters) -> bool:
    return all(value.isdecimal() for _, value in parameters)


def is_paging(name: str, value: str) -> bool:
    return value.isdecimal() and _PAGING(name) is not None


def first_page_of(url: str) -> str:
    """`url` without its page number, as in `?page=2` or `/page/2/`."""
    if "?" not in url:
        return _PAGING_IN_PATH.sub("/", url)
    paging = {name for name, value in parameters_of(url) if is_paging(name, value)}
    return without_parameters(url, paging) if paging else url


def is_pager(url: str) -> bool:
    """Whether `url` looks like a further page of a list."""
    return first_page_of(url) != url


def looks_generated(url: str) -> bool:
    """Whether its folders hold a token, or repeat as they do when relative links pile up."""
    folders = target_of(url).strip("/").split("/")[:-1]
    return len(set(folders)) < len(folders) or any(_TOKEN(unquote(folder)) for folder in folders)


def top_of(url: str) -> str:
    """The name of the top folder or file, with `*` for numbers and tokens."""
    return _with_stars(target_of(url).partition("?")[0].lstrip("/").partition("/")[0])


def area_of(url: str) -> str:
    """The origin and the top folder or file."""
    return f"{origin_of(url)}/{top_of(url)}"


def shape_of(url: str) -> str:
    """`url` with `*` for numbers and tokens."""
    return origin_of(url) + _with_stars(target_of(url)).replace("-*", "*")


def numbers_in(url: str) -> list[int]:
    """Ordered so that a later date or page gives a greater list: a year comes first."""
    target = re.sub(r"(?<=\w)-", " ", unquote(target_of(url)))
    return sorted((int(number[:20]) for number in _NUMBER.findall(target)), key=lambda number: abs(number) < 1000)


class Addresses:
    """Reads URLs under `--trust` and `--keep-param`. A kept parameter counts as a part of the path."""

    def __init__(self, options: CrawlOptions) -> None:
        self._trusted = matcher(options.trust) if options.trust else None
        self._kept = name_matcher(options.keep_param) if options.keep_param else None
        self._cached_set = lru_cache(_CACHED_SETS)(self._set_of)

    def is_trusted(self, url: str) -> bool:
        return self._trusted is not None and self._trusted(url)

    def parameters(self, url: str) -> Parameters:
        """Those that may make `url` a mere view of another page."""
        if "?" not in url:
            return []
        return [pair for pair in parameters_of(url) if not (self._kept and self._kept(pair[0]))]

    def stem(self, url: str) -> str:
        """Equal for all URLs that may be addresses or views of one page."""
        if self._kept is None or "?" not in url:
            return stem_of(url)
        kept = sorted(f"{name}={value}" for name, value in parameters_of(url) if self._kept(name))
        return f"{stem_of(url)}?{'&'.join(kept)}" if kept else stem_of(url)

    def list_of(self, url: str) -> str:
        """The stem, which `/shop/page/2` here shares with `/shop`."""
        path, mark, query = url.partition("?")
        return self.stem(first_page_of(path) + mark + query)

    def parameter_set(self, url: str) -> str | None:
        """The name of all URLs in this top folder with these parameters, such as `/shop/*?colour=&sort=`."""
        path, mark, query = url.partition("?")
        return self._cached_set(f"{path}?{_VALUE.sub('=', query)}") if mark else None

    def _set_of(self, url: str) -> str | None:
        names = sorted({_NUMBER.sub("*", name) for name, _ in self.parameters(url)})
        if not names:
            return None
        is_in_folder = "/" in target_of(url).partition("?")[0].strip("/")
        folder = area_of(url) if is_in_folder else origin_of(url)
        return f"{folder}/*?{'&'.join(f'{name}=' for name in names)}"


def without_last_number(stem: str) -> str:
    """`/shop` for `/shop/2` and `/shop/side-2`, which may be its further pages."""
    folder, _, name = stem.rpartition("/")
    is_in_folder = folder.count("/") > 2
    if "?" in stem or folder.count("/") < 2 or not (numbered := _NUMBERED_NAME(name)):
        return stem
    return without_last_number(folder) if is_in_folder else f"{folder}/{numbered['word']}"


def _with_stars(text: str) -> str:
    if "%" not in text:
        return _VARYING.sub("*", text)
    parts = _ESCAPES.split(text)  # the digits of an escape are no number
    return "".join(part if part.startswith("%") else _VARYING.sub("*", part) for part in parts)


def _name_of(part: str) -> str:
    return unquote(part.partition("=")[0]) if "=" in part else ""
