"""From a user's records to valid, unique entries of one site."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from crawler.errors import SitemapError
from crawler.options.build import BuildOptions
from crawler.sitemap.entry import Entry
from crawler.sitemap.limits import MIN_LENGTH
from crawler.sitemap.records.columns import CORE, SPELLINGS, Columns
from crawler.sitemap.records.files import PADDING, RecordBlock
from crawler.sitemap.records.typed_dates import AmbiguousDate, sitemap_date
from crawler.sitemap.records.values import add_extensions, is_missing, number, page_url
from crawler.sitemap.spelling import NORMAL_TEXT
from crawler.sitemap.validity import faults, shown
from crawler.spill.packed_set import PackedSet
from crawler.urls import MAX_LENGTH, origin_of

# Most values are in their final form already. This pattern accepts only such dates, at a fraction of the cost.
_FINAL_DATE = re.compile(
    r"[12]\d\d\d-(?!02-29|02-3|0[469]-31|11-31)(?:0[1-9]|1[012])-(?:0[1-9]|[12]\d|3[01])"
    r"(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d))?",
    re.ASCII,
).fullmatch
_MOST_IGNORED = 20


class Intake:
    """Turns blocks of records into entries, and counts what it leaves out. `source` names their file, if any."""

    def __init__(self, options: BuildOptions, source: str | None, on_problem: Callable[[str], None] | None) -> None:
        self.duplicates = self.skipped = 0
        self.not_indexable = Counter[str]()
        """Records left out on the word of a column, by its name."""
        self.ignored: list[str] = []
        self.guessed_column: str | None = None
        self._options, self._source, self._on_problem = options, source, on_problem
        self._origin = ""
        self._is_final: Callable[[str], object] = lambda url: False
        self._columns_of = lru_cache(maxsize=256)(lambda keys: self._noting_ignored(Columns(keys)))
        self._seen = PackedSet()

    def entries(self, block: RecordBlock) -> list[Entry]:
        columns = block.columns and self._noting_ignored(block.columns)
        entries, is_new = [], self._seen.add
        for position, record in zip(block.numbers, block.records, strict=True):
            try:
                entry = self._from_row(record, columns) if columns else self._from_record(record)
            except ValueError as error:
                self._refuse(f"{block.unit} {position}", error)
                continue
            if entry is None:
                continue
            if is_new(entry.loc):
                entries.append(entry)
            else:
                self.duplicates += 1
        return entries

    def _from_record(self, record: Any) -> Entry | None:
        if isinstance(record, str):
            if self._is_final(record) and "/." not in record and MIN_LENGTH <= len(record) <= MAX_LENGTH:
                return Entry(record)
            return None if _is_blank_or_comment(record) else self._entry(record)
        if type(record) is dict or isinstance(record, Mapping):
            return self._from_values([*record.values(), None], self._columns_of(tuple(record)))
        if isinstance(record, Entry):
            given = None
            if record.images or record.alternates or record.videos or record.news:
                given = [(field, "", getattr(record, field)) for field in SPELLINGS if field not in CORE]
            return self._entry(record.loc, record.lastmod, record.changefreq, record.priority, given)
        if isinstance(record, ValueError):
            raise record
        raise ValueError(f"{shown(record)} is neither a URL nor a record with a loc")

    def _from_row(self, row: list[Any], columns: Columns) -> Entry | None:
        return self._from_values(row, columns) if _complete(row, columns) else None

    def _from_values(self, values: list[Any], columns: Columns) -> Entry | None:
        for name, place, objects_to in columns.objections:
            if objects_to(str(values[place]).strip(PADDING)):
                self.not_indexable[name] += 1
                return None
        loc, lastmod, changefreq, priority = columns.core(values)
        given = columns.extensions and [(field, part, values[place]) for field, part, place in columns.extensions]
        return self._entry(loc, lastmod, changefreq, priority, given)

    def _entry(
        self, loc: Any, lastmod: Any = None, changefreq: Any = None, priority: Any = None, extensions: Any = None
    ) -> Entry:
        final = type(loc) is str and self._is_final(loc) and "/." not in loc and MIN_LENGTH <= len(loc) <= MAX_LENGTH
        if not final:
            loc = page_url("loc", loc)
        if lastmod is not None and not (type(lastmod) is str and _FINAL_DATE(lastmod)):
            lastmod = None if is_missing(lastmod) else sitemap_date("lastmod", lastmod, self._options.date_order)
        try:
            changefreq, priority = _hints(changefreq, priority)
        except TypeError:
            raise ValueError("changefreq and priority must be single values") from None
        entry = Entry(loc, lastmod, changefreq, priority)
        if extensions:
            add_extensions(entry, extensions, self._options.date_order)
        if extensions or not final:
            _require_valid(entry)
            self._require_one_site(loc)
        return entry

    def _require_one_site(self, loc: str) -> None:
        if not self._origin:
            self._origin = origin_of(loc)
            self._is_final = re.compile(f"{re.escape(self._origin)}/{NORMAL_TEXT}").fullmatch
        elif origin_of(loc) != self._origin:
            raise ValueError(
                f"{shown(loc)} is not on {self._origin} like the first URL, and a sitemap covers one scheme and host"
            )

    def _refuse(self, place: str, error: ValueError) -> None:
        problem = f"{self._source}, {place}: {error}" if self._source else f"{place}: {error}"
        if isinstance(error, AmbiguousDate):
            raise SitemapError(problem) from None
        if not self._options.skip_invalid:
            raise SitemapError(f"{problem} (--skip-invalid leaves such records out)") from None
        self.skipped += 1
        if self._on_problem:
            self._on_problem(problem)

    def _noting_ignored(self, columns: Columns) -> Columns:
        self.ignored = list(dict.fromkeys(self.ignored + columns.ignored))[:_MOST_IGNORED]
        self.guessed_column = columns.guessed_name
        return columns


def url_of_record(record: Any, columns: Columns | None) -> str | None:
    """The URL alone, whatever the other fields hold. None for a blank line or a comment."""
    if isinstance(record, ValueError):
        raise record
    if columns:
        return page_url("the URL", columns.core(record)[0]) if _complete(record, columns) else None
    if isinstance(record, dict):
        return page_url("the URL", Columns(list(record)).core([*record.values(), None])[0])
    return None if _is_blank_or_comment(str(record)) else page_url("the URL", record)


def _is_blank_or_comment(line: str) -> bool:
    return line.strip(PADDING)[:1] in ("", "#")


def _complete(row: list[Any], columns: Columns) -> bool:
    """Pads a table's row for `columns`. False if it is blank or a comment."""
    if len(row) != columns.width or not row[0].startswith("http"):
        if _is_blank_or_comment("".join(row)) and not any(cell.startswith("http") for cell in row):
            return False
        if "".join(row[columns.width :]).strip(PADDING):
            raise ValueError(f"it has more than the {columns.width} cells of the header; quote any cell with a comma")
        row += [None] * (columns.width - len(row))
    row.append(None)
    return True


@lru_cache(maxsize=4096, typed=True)
def _hints(changefreq: Any, priority: Any) -> tuple[str | None, float | None]:
    changefreq = None if is_missing(changefreq) else str(changefreq).strip(PADDING).lower()
    priority = None if is_missing(priority) else number("priority", priority)
    _require_valid(Entry("https://example.com/", None, changefreq, priority))
    return changefreq, priority


def _require_valid(entry: Entry) -> None:
    if found := faults(entry):
        raise ValueError("; ".join(found[:3]))
