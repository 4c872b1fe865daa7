"""`crawler links`"""

from typing import Any

import click

from crawler.cli.command import command_with
from crawler.cli.crawl import verbose_flag
from crawler.errors import UsageError
from crawler.options import crawl
lazy from crawler.api.blocking_calls import links
lazy from crawler.cli.progress import log_to_stderr


@command_with(crawl.CrawlOptions, without=crawl.NOT_FOR_LINKS)
@click.argument("source", metavar="URL")
@click.option("--depth", type=click.IntRange(0), metavar="N", help="Also read the pages up to N links away.")
@click.option("--site", is_flag=True, help="Read every page of the site.")
@verbose_flag
def command(source: str, depth: int | None, site: bool, verbose: bool, **options: Any) -> int:
    """Print the links of a page, or of a whole site.

    Links are absolute, each is printed once, and those to other sites are included.

    \b
    Examples:
      crawler links https://example.com/about
      crawler links https://example.com --depth 2
    """
    if site and depth is not None:
        raise UsageError("use either --site or --depth")
    log_to_stderr(verbose)
    for link in links(source, None if site else depth or 0, **options):
        print(link)
    return 0
