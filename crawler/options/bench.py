"""What `bench` crawls, a generated site or the user's own, and how."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, fields
from typing import Any

from crawler.errors import UsageError
from crawler.options.base import OptionSet, flag_of, option, text, whole
from crawler.options.connection import ConnectionOptions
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
    """The shape of the generated site, and the delays of its server."""

    pages: int = option(20_000, "Pages on the site.", SITE, "N", whole(1, 10_000_000))
    page_size: int = option(3_000, "Size of a page, unless its links need more.", SITE, "BYTES", whole(1, 10_000_000))
    links: int = option(30, "Links on a page.", SITE, "N", whole(2, 10_000))
    latency: int = option(0, "Milliseconds that the server waits before each reply.", SITE, "MS", whole(0, 10_000))
    backend: int = option(0, "Median milliseconds to make a page; some take far longer.", SITE, "MS", whole(0, 10_000))
    workers: int | None = option(None, "Pages that the backend makes at once; the rest wait.", SITE, "N", whole(1))
    cached: int = option(0, "Percent of the pages that skip the backend.", SITE, "PERCENT", whole(0, 100))

    def __post_init__(self) -> None:
        super().__post_init__()
        if (self.workers or self.cached) and not self.backend:
            raise UsageError("--workers and --cached need --backend, the time that a page takes, as in --backend 100")


@dataclass
class BenchOptions(ConnectionOptions, SiteOptions):
    """Some are only for the generated site, and some only for a URL: see `misplaced`."""

    concurrency: int | None = _as_in_crawl("concurrency")
    processes: int | None = _as_in_crawl("processes")
    rate: float | None = _as_in_crawl("rate")
    max_pages: int | None = _as_in_crawl("max_pages")
    output: str | None = option(
        None, "Keep the generated site's sitemap here.", CRAWL, "PATH", _kept_output, short="-o"
    )
    force: bool = _as_in_crawl("force")


def misplaced(names: Iterable[str], has_url: bool) -> list[str]:
    """Those of the options that belong to the other kind of site."""
    others = [*SiteOptions.names(), "output", "force"] if has_url else [*ConnectionOptions.names(), "max_pages"]
    return [name for name in names if name in others]


def refuse_misplaced(names: Iterable[str], has_url: bool) -> None:
    if wrong := misplaced(names, has_url):
        if has_url:
            raise UsageError(f"{flag_of(wrong[0])} is for the generated site, so it cannot be used with a URL")
        raise UsageError(f"{flag_of(wrong[0])} is for measuring your own server: give its URL too")
