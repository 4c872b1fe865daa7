"""From a user's records to valid, unique entries of one site."""

import re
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
from crawler.sitemap.validity import faults, shown
from crawler.spill.packed_set import PackedSet
from crawler.urls import MAX_LENGTH, RIGHT_ESCAPE, origin_of

# Most values are in their final form already. These patterns accept only such values, at a fraction of the cost.
_PLAIN = r"[A-Za-z0-9\-._~!$&()*+,;=:@/?]*+"
_FINAL_TARGET = rf"/{_PLAIN}(?:%(?:{RIGHT_ESCAPE}){_PLAIN})*+"
_FINAL_DATE = re.compile(
    r"[12]\d\d\d-(?!02-29|02-3|0[469]-31|11-31)(?:0[1-9]|1[012])-(?:0[1-9]|[12]\d|3[01])"
    r"(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:0\d|1[0-3]):[0-5]\d))?",
    re.ASCII,
).fullmatch
_MOST_IGNORED = 20


class Intake:
    """`place` is how a message names a record, without its number."""

    def __init__(self, options: BuildOptions, place: str, on_problem: Callable[[str], None] | None) -> None:
        self.duplicates = self.skipped = 0
        self.ignored: list[str] = []
        self._options, self._place, self._on_problem = options, place, on_problem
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
                self._refuse(position, error)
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
            return None if record.strip(PADDING)[:1] in "#" else self._entry(record)  # blank, or a comment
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
        if len(row) != columns.width or not row[0].startswith("http"):
            text = "".join(row).strip(PADDING)
            if not text or (text.startswith("#") and not any(cell.startswith("http") for cell in row)):
                return None
            if "".join(row[columns.width :]).strip(PADDING):
                raise ValueError(
                    f"it has more than the {columns.width} cells of the header; quote any cell with a comma"
                )
            row += [None] * (columns.width - len(row))
        row.append(None)
        return self._from_values(row, columns)

    def _from_values(self, values: list[Any], columns: Columns) -> Entry:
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
            self._is_final = re.compile(re.escape(self._origin) + _FINAL_TARGET).fullmatch
        elif origin_of(loc) != self._origin:
            raise ValueError(
                f"{shown(loc)} is not on {self._origin} like the first URL, and a sitemap covers one scheme and host"
            )

    def _refuse(self, position: int, error: ValueError) -> None:
        problem = f"{self._place} {position}: {error}"
        if isinstance(error, AmbiguousDate):
            raise SitemapError(problem) from None
        if not self._options.skip_invalid:
            raise SitemapError(f"{problem} (--skip-invalid leaves such records out)") from None
        self.skipped += 1
        if self._on_problem:
            self._on_problem(problem)

    def _noting_ignored(self, columns: Columns) -> Columns:
        self.ignored = list(dict.fromkeys(self.ignored + columns.ignored))[:_MOST_IGNORED]
        return columns


@lru_cache(maxsize=4096, typed=True)
def _hints(changefreq: Any, priority: Any) -> tuple[str | None, float | None]:
    changefreq = None if is_missing(changefreq) else str(changefreq).strip(PADDING).lower()
    priority = None if is_missing(priority) else number("priority", priority)
    _require_valid(Entry("https://example.com/", None, changefreq, priority))
    return changefreq, priority


def _require_valid(entry: Entry) -> None:
    if found := faults(entry):
        raise ValueError("; ".join(found[:3]))
