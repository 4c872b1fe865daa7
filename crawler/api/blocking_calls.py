"""The blocking calls that crawl. They stand apart so that their workers can start before the rest is imported."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from os import PathLike
from typing import Any

from crawler.pools.launch import head_start
lazy from crawler.api.audit import Audit, audit_async
lazy from crawler.api.crawl import crawl_async
lazy from crawler.api.links import link_blocks
lazy from crawler.blocking import iterate, run
lazy from crawler.results import Summary


def crawl(source: str | PathLike[str], output: str | PathLike[str] = "sitemap", **options: Any) -> Summary:
    """Crawls a URL, a build folder or an HTML file, and publishes its sitemap.

    The options are the fields of CrawlOptions. Raises CrawlFailed if nothing was published, UsageError for bad input.
    """
    with _workers_for(options):
        return run(crawl_async(source, output, **options), "crawl")


def audit(source: str | PathLike[str], sitemap: str | None = None, **options: Any) -> Audit:
    """Compares `sitemap` (a URL or file; by default the site's or the folder's own) with a crawl."""
    with _workers_for(options):
        return run(audit_async(source, sitemap, **options), "audit")


def links(source: str | PathLike[str], depth: int | None = 0, **options: Any) -> Iterator[str]:
    """Each absolute link once, outside ones included, from the pages up to `depth` links away; None for no limit."""
    with _workers_for(options):
        for block in iterate(link_blocks(source, depth, options), "links"):
            yield from block


def _workers_for(options: dict[str, Any]) -> AbstractContextManager[None]:
    return head_start(options.get("processes") != 0 and not options.get("cluster"))
