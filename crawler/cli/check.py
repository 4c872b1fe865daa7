"""`crawler check`."""

import csv
import sys
from collections import Counter
from dataclasses import asdict, astuple, dataclass, fields
from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.printing import print_lines, to_json, use_utf8
from crawler.cli.terminal import say
from crawler.options.base import one_of, option
from crawler.options.read import GROUP, CheckOptions
from crawler.sitemap.check.finding import Finding
from crawler.wording import cell, counted
lazy from crawler.api.check import Check
lazy from crawler.blocking import iterate

_FORMATS = ("text", "json", "jsonl", "csv")
_ENDS = {
    "indexable": "to a live, indexable page",
    "not-indexable": "to a page that is not indexable",
    "error": "to an error",
    "not-fetched": "to a host that was not asked",
}


@dataclass
class Options(CheckOptions):
    """With what only the command has."""

    format: str = option(
        "text", "For people, one object, or a line or row a finding.", GROUP, "|".join(_FORMATS), one_of(*_FORMATS)
    )


@command_with(Options)
@click.argument("source", type=ANY_SOURCE)
def command(source: str, **given: Any) -> int:
    """Validate a sitemap, naming the file and line of each fault.

    SOURCE is anything that `crawler read` takes. With --live it may also be a list of URLs as text or CSV, such as
    the old addresses of a site that has moved. The exit status is 1 if there is a fault.

    \b
    Examples:
      crawler check public/sitemap.xml
      crawler check example.com --live
      crawler check old-urls.csv --live --host new.example.com --format csv
      crawler check news.xml --sitemap-url https://example.com/blog/news.xml --format json
    """
    options, warnings = Options.of(given), list[str]()
    run = Check(source, options, warnings.append)
    faults, redirects = 0, Counter[str | None]()
    use_utf8()
    if options.format == "json":
        print('{"findings": [', end="")
    elif options.format == "csv":
        csv.writer(sys.stdout).writerow(each.name for each in fields(Finding))
    for findings in iterate(run.blocks()):
        _print(findings, options.format, are_first=not faults)
        faults += len(findings)
        redirects.update(finding.outcome for finding in findings if finding.hops)
    if options.format == "json":
        totals = {"files": run.files, "urls": run.urls, "valid": not faults, "warnings": warnings}
        print("], " + to_json(totals).removeprefix("{"))
    for warning in warnings:
        say(f"Warning: {warning}")
    if redirects:
        ends = (f"{redirects[outcome]:,} {words}" for outcome, words in _ENDS.items() if redirects[outcome])
        say(f"{counted(redirects.total(), 'redirect')}: {'; '.join(ends)}.")
    verdict = counted(faults, "fault") if faults else "No faults"
    say(f"{verdict} in {counted(run.files, 'file')} with {counted(run.urls, 'URL')}.")
    return int(faults > 0)


def _print(findings: list[Finding], form: str, are_first: bool) -> None:
    if form == "text":
        print_lines(map(str, findings))
    elif form == "csv":
        rows = ([cell(value) if isinstance(value, str) else value for value in astuple(each)] for each in findings)
        csv.writer(sys.stdout).writerows(rows)
    elif form == "jsonl":
        print_lines(map(_as_json, findings))
    elif findings:
        print("\n" if are_first else ",\n", ",\n".join(map(_as_json, findings)), sep="", end="")


def _as_json(finding: Finding) -> str:
    values = asdict(finding)
    names = values if finding.rule == "live" else ("file", "line", "rule", "message")
    return to_json({name: values[name] for name in names})
