"""The CSV and JSON Lines reports."""

import csv
import json
import re
from collections.abc import Iterator
from typing import Any, TextIO

from crawler.report.record import Record, Row
from crawler.results import Summary

# What steers a terminal or reorders text, and what UTF-8 cannot hold.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RISKY_START = frozenset("=+-@ \uff1d\uff0b\uff0d\uff20")  # spreadsheets also take the full-width signs
_SHARED = Row._fields.index("finding")


def visible(text: str) -> str:
    """`text` with control characters shown as escapes."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def write_csv(file: TextIO, record: Record, summary: Summary) -> None:
    writer = csv.writer(file)
    writer.writerow(_columns(record))
    writer.writerows(_cells(record))


def write_jsonl(file: TextIO, record: Record, summary: Summary) -> None:
    columns, holders = _columns(record), record.holders
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    for row in record.tuples():
        found = holders.get(row[0])
        values = (*row[:_SHARED], found and found.total, found and found.pages, row[_SHARED])
        fields = dict(zip(columns, values, strict=False))
        fields["reason"] = fields["reason"] or None
        file.write(encode(fields) + "\n")


def _columns(record: Record) -> list[str]:
    return [*Row._fields[:_SHARED], "linked_from_count", "linked_from"] + ["finding"] * record.audit


def _cells(record: Record) -> Iterator[list[Any]]:
    holders, audit = record.holders, record.audit
    for row in record.tuples():
        url, outcome, reason, detail, status, source, depth, target, title, size, time, lastmod, finding, _ = row
        found = holders.get(url)
        cells = [
            _cell(url), outcome, reason, detail and _cell(detail), status, source and _cell(source), depth,
            target and _cell(target), title and _cell(title), size, time, lastmod and _cell(lastmod),
            found and found.total, found and _cell(" ".join(found.pages)),
        ]  # fmt: skip
        if audit:
            cells.append(finding)
        yield cells


def _cell(text: str) -> str:
    """`text` in a form that a spreadsheet does not run and a terminal does not obey."""
    return visible(f"'{text}" if text[:1] in _RISKY_START else text)
