"""`crawler audit`"""

from dataclasses import asdict
from typing import Any
lazy import json

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.crawl import json_flag, verbose_flag
from crawler.cli.terminal import say
from crawler.options.audit import NOT_FOR_AUDIT, AuditOptions
from crawler.wording import counted, visible
lazy from crawler.api.audit import Audit
lazy from crawler.api.blocking_calls import audit
lazy from crawler.cli.progress import watching
lazy from crawler.cli.summary import as_dict, examples_of
lazy from crawler.report.findings import finding_meaning, finding_remedy

_SHOWN_OF_A_NOTE = 3


@command_with(AuditOptions, without=NOT_FOR_AUDIT)
@click.argument("source", metavar="URL|FOLDER", type=ANY_SOURCE)
@click.option("--sitemap", metavar="SOURCE", type=ANY_SOURCE, help="The sitemap's URL or file, if not the site's own.")
@json_flag
@verbose_flag
def command(source: str, sitemap: str | None, as_json: bool, verbose: bool, **options: Any) -> int:
    """Compare the published sitemap with a crawl.

    Finds indexable pages that the sitemap lacks, entries that nothing links to, and entries that fail, redirect, or
    are noindex, non-canonical or banned. Exits with 1 on any finding, unless --fail-on chooses some.

    \b
    Examples:
      crawler audit https://example.com
      crawler audit https://example.com --sitemap public/sitemap.xml --report audit.html
      crawler audit https://example.com --fail-on broken --fail-on noindex
      crawler audit dist --public-url https://example.com
    """
    result = audit(source, sitemap, extensions=watching(verbose), **options)
    if as_json:
        _print_json(result)
    else:
        _print_findings(result)
    for hint in result.summary.hints:
        say(f"Hint: {hint}")
    published = f"{counted(result.published, 'URL')} published in {result.sitemap.name}"
    findings = counted(sum(result.findings.values()), "finding")
    say(f"{published}, {counted(result.summary.crawled, 'page')} crawled, {findings}.")
    if result.failures and options.get("fail_on"):
        causes = ", ".join(f"{name} ({count:,})" for name, count in result.failures.items())
        say(f"Failing because of --fail-on: {causes}.")
    return 1 if result.failures else 0


def _print_json(result: Audit) -> None:
    fields = {
        "published": result.published,
        "sitemap": asdict(result.sitemap),
        "findings": result.findings,
        "examples": examples_of(result.examples),
        "notes": result.notes,
        "note_examples": examples_of(result.note_examples),
        "failures": result.failures,
        "crawl": as_dict(result.summary),
    }
    print(json.dumps(fields, indent=2))


def _print_findings(result: Audit) -> None:
    """Findings go to stdout. Notes go to stderr with the summary, so that a sound sitemap prints nothing."""
    for finding, count in result.findings.items():
        print(f"{finding} ({count:,}): {finding_meaning(finding)} {finding_remedy(finding)}")
        for page in result.examples[finding]:
            target = f" -> {page.target}" if page.target else ""
            evidence = f" ({page.detail})" if page.detail else ""
            print(visible(f"  {page.url}{target}{evidence}"))
        if more := count - len(result.examples[finding]):
            print(f"  and {more:,} more; --report lists them all")
    for note, count in result.notes.items():
        say(f"Note: {note} ({count:,}): {finding_meaning(note)}")
        for page in result.note_examples[note][:_SHOWN_OF_A_NOTE]:
            say(f"  {page.url}")
