"""The HTML report: the files in assets/ and the rows, as one page that makes no request."""

import json
from base64 import b64encode
from bisect import bisect_right
from collections import Counter
from datetime import UTC, datetime
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any, TextIO

from crawler.dates import format_moment
from crawler.reasons import BROKEN_LINKS, FAILURES, Reason
from crawler.report.added_and_removed import Changes, folder_pair
from crawler.report.advice import ADVICE, Advice, plain_meaning
from crawler.report.findings import NOTES, PublishedSitemap, finding_meaning, finding_remedy, worst_first
from crawler.report.headline import audit_verdict, crawl_verdict, limits_met, published_nothing, unpublished_starts
from crawler.report.holders import DEAD_LINKS, Holders, pages_of
from crawler.report.logbook import Logbook, Row
from crawler.report.totals import Totals, body_of
from crawler.results import Summary
from crawler.version import __version__
from crawler.wording import visible

# These keep the page quick to open and to search, and at some 30 MB.
MAX_ROWS = 100_000
MAX_HOLDERS = 200_000  # pages named, summed over all bad links

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = "elements data state addresses answer lists views table explorer charts overview main".split()
_BULK = {"other-site", "max-pages", "max-time", "parameter"}  # there can be any number, and all tell the same
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_html(file: TextIO, logbook: Logbook, summary: Summary, sitemap: PublishedSitemap | None) -> None:
    totals = Totals(logbook)
    findings = sum(count for name, count in totals.findings.items() if name not in NOTES)
    verdict = audit_verdict(summary, sitemap, findings) if logbook.audit else crawl_verdict(summary)
    kind = "Sitemap audit" if logbook.audit else "Crawl report"
    words = verdict._asdict() | {"url": summary.url, "kind": kind, "version": __version__}
    style, script = _asset("style.css"), "\n".join(_asset(f"{name}.js") for name in _SCRIPTS)
    fields = {name: escape(visible(text)) for name, text in words.items()}
    fields |= {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}
    before, after = (Template(part).substitute(fields) for part in _asset("page.html").split("$data"))

    file.write(before + '{"rows":[')
    omitted = _write_rows(file, logbook, totals, Changes(summary))
    facts = totals.charts() | _run_facts(summary) | _vocabulary(totals)
    facts |= {"audit": logbook.audit, "omitted": omitted.most_common(), "slowest": sorted(totals.slowest)}
    file.write(f'],"facts":{_json(facts)}}}{after}')


def _run_facts(summary: Summary) -> dict[str, Any]:
    crawled_folder, public_folder = folder_pair(summary)
    return {
        "url": summary.url,
        "scope": summary.crawled_scope or summary.scope,
        "renamed": crawled_folder != public_folder and [crawled_folder, public_folder],
        "written": format_moment(datetime.now(UTC)),
        "failed": published_nothing(summary),
        "unpublished": unpublished_starts(summary),
        "endedEarly": summary.error is not None and not summary.crawl_ended and not summary.files,
        "limits": limits_met(summary),
        "kept": summary.kept,
        "hints": [visible(hint) for hint in summary.hints],
        "patterns": [
            [visible(each.name), each.reason, each.count, each.requests, visible(each.option)]
            for each in summary.patterns
        ],
        "sections": list(summary.sections.items()),
        "added": summary.added and list(map(visible, summary.added)),
        "removed": [[reason, list(map(visible, locs))] for reason, locs in (summary.removed or {}).items()],
        "changed": (summary.changes or {}).get("changed"),
        "requests": summary.requests,
        "bytes": summary.bytes,
        "seconds": summary.seconds,
    }


def _vocabulary(totals: Totals) -> dict[str, Any]:
    """The words for reasons, findings and notes, and which reasons belong together."""
    remarks = [
        {"name": name, "count": totals.findings[name], "isNote": name in NOTES}
        | {"meaning": finding_meaning(name), "remedy": finding_remedy(name)}
        for name in worst_first(totals.findings)
    ]
    return {
        "remarks": remarks,
        "meanings": {reason: plain_meaning(reason) for reason in Reason},
        "advice": {reason: ADVICE.get(reason, Advice()) for reason in Reason},
        "failures": sorted(FAILURES),
        "brokenLinks": sorted(BROKEN_LINKS),
        "deadLinks": sorted(DEAD_LINKS),
    }


def _write_rows(file: TextIO, logbook: Logbook, totals: Totals, changes: Changes) -> Counter[str]:
    """Writes the MAX_ROWS most telling rows, with the values that data.js reads. Returns the rest, by reason."""
    room = Counter(_rank(row, totals, changes) for row in logbook.rows())
    left = MAX_ROWS
    for rank in sorted(room):
        room[rank] = min(room[rank], left)
        left -= room[rank]

    holders, most_named = logbook.holders, _most_named(logbook.holders)
    omitted: Counter[str] = Counter()
    groups: dict[int, int] = {}  # a small number for each repeated body
    separator = "\n"
    for row in logbook.rows():
        rank = _rank(row, totals, changes)
        if not room[rank]:
            omitted[row.reason] += 1
            continue
        room[rank] -= 1
        *shown, is_kept, _ = row
        body = body_of(row)
        group = groups.setdefault(body, len(groups) + 1) if body in totals.repeated else 0
        values: list[object] = [visible(value) if isinstance(value, str) else value for value in shown]
        values += int(is_kept), group
        if row.url in holders.traced:
            routes = holders.routes_to(row.url)
            named = [[visible(address), is_canonical, pages[:most_named]] for address, is_canonical, pages in routes]
            values += len(pages_of(routes)), named
        file.write(separator + _json(values))
        separator = ",\n"
    return omitted


def _most_named(holders: Holders) -> int:
    """How many pages each route may name, so that together they stay within MAX_HOLDERS. At least one."""
    routes_by_length = Counter(len(route.pages) for url in holders.traced for route in holders.routes_to(url))

    def total(most: int) -> int:
        return sum(min(length, most) * routes for length, routes in routes_by_length.items())

    return max(1, bisect_right(range(1, MAX_HOLDERS + 1), MAX_HOLDERS, key=total))


def _rank(row: Row, totals: Totals, changes: Changes) -> int:
    """Which rows get a place first, when there are too many."""
    if row.url in totals.slowest:
        return 0
    if row.outcome == "failed" or (row.finding and row.finding not in NOTES) or row.url in changes.removed:
        return 1
    if row.outcome == "listed":
        is_in_a_view = row.target or row.kept or body_of(row) in totals.repeated
        return 2 if is_in_a_view else 4
    return 5 if row.reason in _BULK else 3


def _json(value: object) -> str:
    return _encode(value).replace("<", "\\u003c")  # so that nothing can close the script element


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
