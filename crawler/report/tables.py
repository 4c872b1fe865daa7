"""The CSV and JSON Lines reports."""

import csv
import json
from collections.abc import Iterator
from typing import Any, NamedTuple, TextIO

from crawler.report.added_and_removed import Changes
from crawler.report.findings import NOTES
from crawler.report.headline import unpublished_starts
from crawler.report.holders import Route, pages_of
from crawler.report.logbook import Logbook, Row
from crawler.results import Summary
from crawler.wording import cell

_ROW_COLUMNS = Row._fields[: Row._fields.index("finding")]


class _Links(NamedTuple):
    """The columns that say which pages lead to a URL."""

    linked_from_count: int
    linked_from: list[str]
    linked_via: list[tuple[str, str]]
    canonical_of: list[str]


def write_csv(file: TextIO, logbook: Logbook, summary: Summary) -> None:
    writer = csv.writer(file)
    writer.writerow(_columns(logbook.audit))
    writer.writerows(_cells(logbook, summary))


def write_jsonl(file: TextIO, logbook: Logbook, summary: Summary) -> None:
    columns = _columns(logbook.audit)
    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    for row, outcome, change, links in _lines(logbook, summary):
        url, _, reason, *facts, finding, pattern, found_in, _, _ = row
        count, pages, via, canonical_of = links or (None, None, None, None)
        values = [url, outcome, reason or None, *facts, count, pages]
        if logbook.audit:
            values += _finding_and_note(finding)
        values += via and [{"page": page, "holds": address} for page, address in via], canonical_of
        values += pattern or None, found_in or None, change or None
        file.write(encode(dict(zip(columns, values, strict=True))) + "\n")


def _columns(audit: bool) -> list[str]:
    """A new column goes at the end, for the programs that read cells by position."""
    of_audits = ["finding", "note"] if audit else []
    last = ["linked_via", "canonical_of", "pattern", "found_in", "change"]
    return [*_ROW_COLUMNS, "linked_from_count", "linked_from", *of_audits, *last]


def _cells(logbook: Logbook, summary: Summary) -> Iterator[list[Any]]:
    """Spelled out, and without a call for an empty cell, because this runs for every URL."""
    audit = logbook.audit
    for row, outcome, change, links in _lines(logbook, summary):
        (
            url, _, reason, detail, status, source, depth, target, title, size, time, lastmod,
            finding, pattern, found_in, _, _,
        ) = row  # fmt: skip
        count, pages, via, canonical_of = _link_cells(links) if links else ("", "", "", "")
        cells = [
            cell(url), outcome, reason, detail and cell(detail), status, source and cell(source), depth,
            target and cell(target), title and cell(title), size, time, lastmod and cell(lastmod), count, pages,
        ]  # fmt: skip
        if audit:
            cells += _finding_and_note(finding)
        cells += via, canonical_of, pattern and cell(pattern), found_in, change
        yield cells


def _link_cells(links: _Links) -> tuple[int, str, str, str]:
    """A URL holds neither a space nor `>`, so these can separate them."""
    pairs = map(">".join, links.linked_via)
    pages, via, canonical_of = (cell(" ".join(urls)) for urls in (links.linked_from, pairs, links.canonical_of))
    return links.linked_from_count, pages, via, canonical_of


def _lines(logbook: Logbook, summary: Summary) -> Iterator[tuple[tuple[Any, ...], str, str, _Links | None]]:
    """Each row with its outcome, its change and its links. Removed URLs that the crawl never met come last."""
    changes, holders = Changes(summary), logbook.holders
    added, removed, traced = changes.added, changes.removed, holders.traced
    unpublished = () if logbook.audit else unpublished_starts(summary)
    for row in logbook.tuples():
        url, outcome = row[0], row[1]
        if unpublished and outcome == "listed" and url.startswith(unpublished):
            outcome = "indexable"
        change = "added" if url in added else ""
        if url in removed:
            change = "removed"
            del removed[url]
        yield row, outcome, change, _links_to(url, holders.routes_to(url)) if url in traced else None
    for url, reason in removed.items():
        yield Row(url, "skipped", reason, found_in="previous-sitemap"), "skipped", "removed", None


def _links_to(url: str, routes: list[Route]) -> _Links:
    pages = pages_of(routes)
    via = dict.fromkeys((page, route.address) for route in routes if route.address != url for page in route.pages)
    canonical_of = [page for route in routes if route.is_canonical for page in route.pages]
    return _Links(len(pages), pages, list(via), canonical_of)


def _finding_and_note(name: str) -> tuple[str, str]:
    return ("", name) if name in NOTES else (name, "")
