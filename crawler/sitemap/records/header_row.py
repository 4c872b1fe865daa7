"""Finding a table's header row, its delimiter and its column of URLs."""

import csv
import re
from itertools import pairwise
from typing import NamedTuple

from crawler.sitemap.records.columns import is_field, known_names, squeezed
from crawler.sitemap.validity import shown

is_url = re.compile(r"\s*\"?https?://", re.IGNORECASE).match

_DELIMITERS = ",;\t|"
_LONGEST_ROW = 10_000  # characters of a line that are looked at
_IS_HEADING = re.compile(r"[^\W\d][^/]*").fullmatch
_NAMES_URLS = re.compile(r"(?:pages|urls|links)$").search
_NAMES_OLD_URLS = re.compile(r"old|from|source|original|legacy|redirectfrom").match


class Header(NamedTuple):
    """A table's header row."""

    line: int  # 0 if there is none
    delimiter: str
    names: list[str]
    url_column: int | None = None
    """The place of the URLs, if no name tells it."""


def known_header(head: list[str]) -> Header | None:
    """Of the rows above the first record, the one that names most fields. Others are titles and notes."""
    best, most = None, (0, 0)
    for number, line in enumerate(head, 1):
        if _holds_url(line):
            if best or is_url(line):
                break
            continue
        least = 2 if line.startswith("#") else 1  # "# URLs" is a comment
        for delimiter in _DELIMITERS:
            names = _cells(line, delimiter)
            known = known_names(names)
            if known >= least and (known, len(names)) > most:
                best, most = Header(number, delimiter, names), (known, len(names))
    return best


def header_above_urls(head: list[str], is_table: bool, prefer_old_urls: bool) -> Header | None:
    """The row above the first URL, for a table whose column of URLs has a name that we do not know.

    Unless it `is_table` for sure, a lone heading must look like one, or a bad first line would pass for it.
    """
    filled = [(number, line) for number, line in enumerate(head, 1) if re.search(r"\w", line)]
    for (number, line), (_, below) in pairwise(filled):
        if is_url(line):
            break
        if _holds_url(line) or line.lstrip().startswith("#") or not _holds_url(below):
            continue
        delimiter = max(_DELIMITERS, key=lambda each: len(_cells(line, each)))
        names, row = _cells(line, delimiter), _cells(below, delimiter)
        pairs = enumerate(zip(names, row, strict=False))
        places = [place for place, (name, cell) in pairs if is_url(cell) and _IS_HEADING(name.strip())]
        places = [place for place in places if not is_field(names[place])]
        if len(places) > 1 and prefer_old_urls:
            places = [place for place in places if _NAMES_OLD_URLS(squeezed(names[place]))] or places
        if len(places) > 1:
            choices = " and ".join(shown(names[place]) for place in places)
            raise ValueError(f"line {number}: the columns {choices} hold URLs; rename the right one to url")
        if places and (is_table or len(names) > 1 or _NAMES_URLS(squeezed(line))):
            return Header(number, delimiter, names, places[0])
    return None


def single_column(first: str) -> Header:
    """For a table without a header, whose `first` row must be one URL alone."""
    outside_quotes = re.sub('"[^"]*"', "", first)
    delimiter = next((each for each in "\t;" if each in outside_quotes), ",")
    if any(cell.strip() for cell in _cells(first, delimiter)[1:]):
        raise ValueError(
            f"no header row names a loc or url column above {shown(first)}; "
            "add one, such as loc,lastmod, or use --input-format text if each line is one URL"
        )
    return Header(0, delimiter, ["loc"])


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line[:_LONGEST_ROW]], delimiter=delimiter, skipinitialspace=True), [])


def _holds_url(line: str) -> bool:
    return any(is_url(cell) for delimiter in _DELIMITERS for cell in _cells(line, delimiter))
