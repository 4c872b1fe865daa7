"""`crawler audit`"""

from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.crawl import json_flag, verbose_flag
from crawler.options.audit import NOT_FOR_AUDIT, AuditOptions
from crawler.wording import counted, visible


@command_with(AuditOptions, without=NOT_FOR_AUDIT)
@click.argument("source", metavar="URL|FOLDER", type=ANY_SOURCE)
@click.option("--sitemap", metavar="SOURCE", type=ANY_SOURCE, help="The sitemap's URL or file, if not the site's own.")
@json_flag
@verbose_flag
def command(source: str, sitemap: str | None, as_json: bool, verbose: bool, **options: Any) -> int:
    """Compare the published sitemap with a crawl.

    Finds indexable pages that the sitemap lacks, entries that nothing links to, and entries that fail, redirect, or
    are noindex, non-canonical or banned. Exits with 1 on any finding.

    \b
    Examples:
      crawler audit https://example.com
      crawler audit https://example.com --sitemap public/sitemap.xml --report audit.html
      crawler audit dist --public-url https://example.com
    """
    import json

    from crawler.api.blocking_calls import audit
    from crawler.cli.progress import watching
    from crawler.cli.summary import as_dict, examples_of
    from crawler.cli.terminal import say
    from crawler.report import finding_meaning

    result = audit(source, sitemap, extensions=watching(verbose), **options)
    if as_json:
        found = {"published": result.published, "findings": result.findings, "examples": examples_of(result.examples)}
        print(json.dumps(found | {"crawl": as_dict(result.summary)}, indent=2))
    for finding, count in result.findings.items() if not as_json else ():
        print(f"{finding} ({count:,}): {finding_meaning(finding)}")
        for page in result.examples[finding]:
            print(visible(f"  {page.url}" + (f" -> {page.target}" if page.target else "")))
        if more := count - len(result.examples[finding]):
            print(f"  and {more:,} more; --report lists them all")
    for hint in result.summary.hints:
        say(f"Hint: {hint}")
    findings = counted(sum(result.findings.values()), "finding")
    say(f"{counted(result.published, 'URL')} published, {result.summary.crawled:,} pages crawled, {findings}.")
    return 1 if result.failures else 0
