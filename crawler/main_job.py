"""`crawl`. It has a module to itself so that its workers can start before the rest is imported."""

from os import PathLike
from typing import TYPE_CHECKING, Any

from crawler.engine.launch import head_start

if TYPE_CHECKING:
    from crawler.results import Summary


def crawl(source: str | PathLike[str], output: str | PathLike[str] = "sitemap", **options: Any) -> "Summary":
    """Crawls a URL, a build folder or an HTML file, and publishes its sitemap.

    The options are the fields of CrawlOptions. Raises CrawlFailed if nothing was published, UsageError for bad input.
    """
    with head_start(options.get("processes") != 0 and not options.get("cluster")):
        from crawler.blocking import run
        from crawler.crawling import crawl_async

        return run(crawl_async(source, output, **options))
