"""Telling endless sets of URLs from merely large ones."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from crawler.urls import target_of

CHAIN_LIMIT = 200  # pages in a row with the same text before a chain is cut
CHAIN_WARM_UP = 3  # links in a chain before its text is worth a look
FILTER_ALLOWANCE = 500  # recombined filter URLs that one path may have
_MOST_PATHS, _MOST_VALUES = 2000, 2000

_MONTHS = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?"
_DAYS = "mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun"
# Only Latin letters go with a number: in scripts without spaces, the rest of its "word" is a sentence.
_VARYING = re.compile(
    rf"(?i)(?<![a-z\d])(?:[a-z]*+\d[a-z\d]*|(?:{_MONTHS}|nov(?:ember)?|dec(?:ember)?|(?:{_DAYS})(?:day)?)\b)"
)
_MASKS_IN_A_ROW = re.compile(r"-?#(?:\W*#)*")
_YEAR = re.compile(
    r"(?i)(?:[/=](?=(?:\d{4}[-/]\d\d?|(?:19|20)\d\d(?:0[1-9]|1[012])[0-3]\d)(?!\d))|\b(?:year|y)=)(\d{1,4})"
)
_PAGING = re.compile(r"(?i)p|pg|paged?|page_?(?:no|num|number)|start|offset|from|skip").fullmatch
_LIST_SEPARATOR = re.compile(r",|%2C|%7C")
_NUMBER = re.compile(r"(?:-?\d+)+")


def mask(text: str) -> str:
    """`text` with every number and date replaced by `#`."""
    return " ".join(_MASKS_IN_A_ROW.sub("#", _VARYING.sub("#", text)).split())


class Trail(NamedTuple):
    """What the pages on the way to a URL had in common."""

    checksum: int = 0
    echoes: int = 0  # pages in a row with the same bytes, each a folder deeper
    score: int = 0
    texts: tuple[int, ...] = ()  # enough to see through twelve month names in any language

    @property
    def wants_text(self) -> bool:
        return self.score >= CHAIN_WARM_UP


@dataclass
class _Filters:
    values: set[str] = field(default_factory=set)
    name_sets: set[tuple[str, ...]] = field(default_factory=set)
    recombined: int = 0


class Traps:
    def __init__(self, year: int) -> None:
        self._likely_years = range(1990, year + 6)
        self._filters: dict[str, _Filters] = {}

    def extend(
        self, trail: Trail, url: str, source: str, checksum: int, text: int | None, new: list[str], stands_in: bool
    ) -> Trail:
        """The trail for the `new` links of the page at `url`, which `stands_in` if `source` redirected to it."""
        echoes = trail.echoes + 1 if checksum == trail.checksum and url.count("/") > source.count("/") else 0
        weight = self._chain_weight(url, new) or (stands_in and self._chain_weight(source, new))
        if not weight:
            return Trail(checksum, echoes)
        if text is None or not trail.wants_text:
            return Trail(checksum, echoes, min(trail.score + 1, CHAIN_WARM_UP))
        if text in trail.texts:
            return Trail(checksum, echoes, trail.score + weight, trail.texts)
        return Trail(checksum, echoes, max(trail.score - 2, CHAIN_WARM_UP), (text, *trail.texts[:13]))

    def pattern(self, url: str, source: str, trail: Trail) -> str | None:
        """The pattern of the trap that `url`, found on `source`, is part of."""
        if trail.score >= CHAIN_LIMIT:
            return _NUMBER.sub("*", target_of(url))
        path, _, query = url.partition("?")
        if trail.echoes >= 2 and url.startswith(folder := source[: source.rindex("/") + 1]):
            return target_of(folder).rsplit("/", trail.echoes + 1)[0] + "/* (the same page in ever deeper folders)"
        if query and source.startswith(path + "?") and self._recombines(path, query, source.partition("?")[2]):
            return target_of(path) + "?*"
        segments = path.split("/")
        return _repeating(segments[3:]) if len(segments) - len(set(segments)) > 1 else None

    def _chain_weight(self, url: str, new: list[str]) -> int:
        """How much this page counts as a link of a chain; 0 if it leads anywhere else."""
        if len(new) <= 4 and _NUMBER.search(url, root := url.index("/", 8)):
            shape = mask(url[root:])
            if all(mask(link[root:]) == shape for link in new):
                return 1
        # Far from today, a calendar's links to its own days are no sign of content.
        year = _YEAR.search(url, url.index("/", 8))
        return 8 if year and int(year[1]) not in self._likely_years and all(map(_YEAR.search, new)) else 0

    def _recombines(self, path: str, query: str, source_query: str) -> bool:
        chosen = _choices(query)
        if len(chosen) < 2 or chosen == _choices(source_query):
            return False
        if path not in self._filters and len(self._filters) >= _MOST_PATHS:
            del self._filters[next(iter(self._filters))]
        filters = self._filters.setdefault(path, _Filters())
        if not filters.values.issuperset(chosen):
            if len(filters.values) < _MOST_VALUES:
                filters.values.update(chosen)
            return False
        if len(chosen) < 3:
            return False
        filters.recombined += 1
        names = tuple(choice.partition("=")[0] for choice in chosen)
        takes_subsets = len(names) - len(set(names)) > 1  # f=a,b,c
        ever_more = takes_subsets or len(filters.name_sets) >= 8
        if not ever_more:
            filters.name_sets.add(names)
        return ever_more and filters.recombined > FILTER_ALLOWANCE


def _choices(query: str) -> list[str]:
    """Each `name=value` of a query, with lists taken apart and paging left out."""
    pairs = (pair.partition("=") for pair in query.split("&"))
    return [
        f"{name}={value}" for name, _, values in pairs if not _PAGING(name) for value in _LIST_SEPARATOR.split(values)
    ]


def _repeating(segments: list[str]) -> str | None:
    for end in range(3, len(segments) + 1):
        for length in range(1, min(end // 3, 8) + 1):
            run = segments[end - length : end]
            times = 5 if "".join(run).isdigit() else 3  # /2011/11/11/11 is a date
            if segments[max(0, end - length * times) : end] == run * times:
                return "/".join(["", *segments[: end - length * (times - 1)], "*"])
    # Two relative links can alternate for ever without repeating a run three times.
    name, count = Counter(segments).most_common(1)[0]
    return f"*/{name}/*/{name}/*" if count > 4 and not name.isdigit() else None
