"""The CSV and JSON Lines reports."""

import csv
import json
from collections.abc import Iterator
from typing import Any, TextIO

from crawler.report.record import Record, Row
from crawler.results import Summary
from crawler.wording import cell

_SHARED = Row._fields.index("finding")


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
            cell(url), outcome, reason, detail and cell(detail), status, source and cell(source), depth,
            target and cell(target), title and cell(title), size, time, lastmod and cell(lastmod),
            found and found.total, found and cell(" ".join(found.pages)),
        ]  # fmt: skip
        if audit:
            cells.append(finding)
        yield cells
