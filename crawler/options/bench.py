"""The generated site, and how `bench` crawls it."""

from copy import copy
from dataclasses import dataclass, fields
from typing import Any

from crawler.options.base import OptionSet, option, text, whole
from crawler.options.crawl import CrawlOptions

SITE, CRAWL = "Generated site", "Crawl"


def _as_in_crawl(name: str) -> Any:
    field = copy(next(each for each in fields(CrawlOptions) if each.name == name))
    field.metadata = {"about": field.metadata["about"]._replace(group=CRAWL)}  # type: ignore[assignment]
    return field


def _kept_output(value: Any) -> str:
    if text(value) == "-":
        raise ValueError("bench reads its sitemap back to check it, so name a folder or a file")
    return text(value)


@dataclass
class SiteOptions(OptionSet):
    pages: int = option(20_000, "Pages on the site.", SITE, "N", whole(1, 10_000_000))
    page_size: int = option(3_000, "Size of a page, unless its links need more.", SITE, "BYTES", whole(1, 10_000_000))
    links: int = option(30, "Links on a page.", SITE, "N", whole(2, 10_000))
    latency: int = option(0, "Milliseconds that the server waits before each reply.", SITE, "MS", whole(0, 10_000))


@dataclass
class BenchOptions(SiteOptions):
    concurrency: int | None = _as_in_crawl("concurrency")
    processes: int | None = _as_in_crawl("processes")
    output: str | None = option(None, "Keep the sitemap here.", CRAWL, "PATH", _kept_output, short="-o")
    force: bool = _as_in_crawl("force")
