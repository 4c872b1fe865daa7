"""`crawler crawl`"""

from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.errors import UsageError
from crawler.options.crawl import CrawlOptions
lazy from crawler.api.blocking_calls import crawl
lazy from crawler.cli.progress import watching
lazy from crawler.cli.summary import show_summary
lazy from crawler.results import CrawlFailed

_MOST_NEEDED = "output state report exclude list_only public_url auth rate fail_on render".split()

json_flag = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON, on stdout.")
verbose_flag = click.option("-v", "--verbose", is_flag=True, help="Log each request, with the time.")


@command_with(CrawlOptions, first=_MOST_NEEDED)
@click.argument("source", metavar="URL|FOLDER|FILE", type=ANY_SOURCE)
@json_flag
@verbose_flag
def command(source: str, as_json: bool, verbose: bool, **options: Any) -> int:
    """Crawl a site and publish its sitemap.

    \b
    Examples:
      crawler crawl https://example.com -o public
      crawler crawl https://example.com -o public --state site.db --sort
      crawler crawl https://staging.example.com --auth me:secret --public-url https://example.com
      crawler crawl dist -o dist --public-url https://example.com
      crawler crawl https://example.com --report why.html

    \b
    Exit status: 0 published; 1 nothing published, or --fail-on; 2 wrong usage;
    3 published, but some pages were unreachable or past a limit; 130 interrupted.
    """
    if as_json and options.get("output") == "-":
        raise UsageError("--json and -o - both write to stdout")
    try:
        summary = crawl(source, extensions=watching(verbose), **options)
    except CrawlFailed as failure:
        show_summary(failure.summary, as_json)
        raise
    show_summary(summary, as_json)
    return 0 if summary.complete else 3
