"""The HTML report: the files in assets/ and the rows, as one page that makes no request."""

import json
from base64 import b64encode
from collections import Counter
from datetime import UTC, datetime
from hashlib import sha256
from html import escape
from pathlib import Path
from string import Template
from typing import Any, TextIO

from crawler.dates import format_moment
from crawler.report.findings import finding_meaning
from crawler.report.record import Record, Row
from crawler.report.survey import Survey, body_of
from crawler.results import BROKEN_LINKS, FAILURES, INCOMPLETE, Reason, Summary
from crawler.version import __version__
from crawler.wording import counted, visible

MAX_ROWS = 100_000

_ASSETS = Path(__file__).with_name("assets")
_SCRIPTS = ("elements.js", "data.js", "answer.js", "table.js", "views.js", "charts.js", "overview.js", "main.js")
_BULK = {Reason.OTHER_SITE, Reason.PAGE_LIMIT}  # there can be any number, and none tells more than the next
_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def write_html(file: TextIO, record: Record, summary: Summary) -> None:
    survey = Survey(record)
    style, script = _asset("style.css"), "\n".join(map(_asset, _SCRIPTS))
    tone, headline, explanation = _verdict(summary, survey, record.audit)
    words = {"url": summary.url, "kind": "Sitemap audit" if record.audit else "Crawl report", "tone": tone}
    words |= {"headline": headline, "explanation": explanation, "version": __version__}
    fields = {name: escape(visible(text)) for name, text in words.items()}
    fields |= {"style": style, "script": script, "style_hash": _hash(style), "script_hash": _hash(script)}
    before, after = (Template(part).substitute(fields) for part in _asset("page.html").split("$data"))
    file.write(before + '{"rows":[')
    omitted = _write_rows(file, record, survey)
    facts = _facts(summary, survey) | {
        "audit": record.audit,
        "renamed": record.renamed,
        "omitted": omitted.most_common(),
    }
    file.write(f'],"facts":{_json(facts)}}}{after}')


def _verdict(summary: Summary, survey: Survey, audit: bool) -> tuple[str, str, str]:
    """Tone, headline and explanation."""
    if summary.error is not None:
        headline = "The run failed after publishing" if summary.files else "No sitemap was published"
        return "bad", "The audit did not finish" if audit else headline, summary.error
    if audit and survey.findings:
        headline = f"{counted(survey.findings.total(), 'finding')} in the published sitemap"
        return "bad", headline, "It differs from what a crawl of the site finds."
    counts = [
        (summary.count(BROKEN_LINKS), "broken link"),
        (summary.count(INCOMPLETE), "unreadable URL"),
        (summary.kept, "failing but kept URL"),
    ]
    troubles = [counted(count, noun) for count, noun in counts if count]
    troubles += ["the --max-pages limit"] * summary.limit_reached
    headline = "No findings in the published sitemap" if audit else f"{counted(summary.listed, 'URL')} in the sitemap"
    if not troubles:
        return "good", headline, "The crawl is complete and met no broken link."
    listing = " and ".join(filter(None, [", ".join(troubles[:-1]), troubles[-1]]))
    return "warn", headline, f"The crawl met {listing}."


def _facts(summary: Summary, survey: Survey) -> dict[str, Any]:
    return survey.charts() | {
        "url": summary.url,
        "written": format_moment(datetime.now(UTC)),
        "failed": summary.error is not None and not summary.files,
        "limitReached": summary.limit_reached,
        "kept": summary.kept,
        "hints": [visible(hint) for hint in summary.hints],
        "traps": [[visible(pattern), count] for pattern, count in summary.traps.items()],
        "changes": summary.changes,
        "requests": summary.requests,
        "bytes": summary.bytes,
        "seconds": summary.seconds,
        "latency": summary.latency,
        "meanings": {reason: reason.meaning for reason in Reason},
        "findingMeanings": {finding: finding_meaning(finding) for finding in survey.findings},
        "failures": sorted(FAILURES),
        "brokenLinks": sorted(BROKEN_LINKS),
        "slowest": sorted(survey.slowest),
    }


def _write_rows(file: TextIO, record: Record, survey: Survey) -> Counter[str]:
    """Writes the MAX_ROWS most telling rows, in the order that data.js reads. Returns the rest, by reason."""
    room, left = Counter(_rank(row, survey) for row in record.rows()), MAX_ROWS
    for rank in sorted(room):
        room[rank] = min(room[rank], left)
        left -= room[rank]
    omitted: Counter[str] = Counter()
    groups: dict[int, int] = {}
    holders, separator = record.holders, "\n"
    for row in record.rows():
        if not room[rank := _rank(row, survey)]:
            omitted[row.reason] += 1
            continue
        room[rank] -= 1
        body, found = body_of(row), holders.get(row.url)
        values = [visible(value) if isinstance(value, str) else value for value in row[:-1]]
        values += int(row.kept), groups.setdefault(body, len(groups) + 1) if body in survey.repeated else 0
        file.write(separator + _json([*values, found.total, found.pages] if found else values))
        separator = ",\n"
    return omitted


def _rank(row: Row, survey: Survey) -> int:
    """Which rows get a place first, when there are too many."""
    if row.url in survey.slowest:
        return 0
    if row.finding or row.outcome == "failed":
        return 1
    if row.outcome == "listed":
        return 2 if row.target or row.kept or body_of(row) in survey.repeated else 4
    return 5 if row.reason in _BULK else 3


def _json(value: object) -> str:
    return _encode(value).replace("<", "\\u003c")  # so that nothing can close the script element


def _asset(name: str) -> str:
    return (_ASSETS / name).read_text(encoding="utf-8")


def _hash(text: str) -> str:
    return b64encode(sha256(text.encode()).digest()).decode()
