"""Measures a crawl: of the user's own server, or of a generated site on loopback."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from crawler.api.blocking_calls import crawl
from crawler.api.source import url_of
from crawler.api.starting_points import plan_for
from crawler.blocking import run
from crawler.engine.run import run_crawl
from crawler.errors import CrawlerError, SitemapError, UsageError
from crawler.events import Extension
from crawler.generated.server import serving
from crawler.generated.site import Site
from crawler.options.bench import BenchOptions, refuse_misplaced
from crawler.options.crawl import CrawlOptions
from crawler.results import Summary
from crawler.sitemap.read.local import read_local


def bench(url: str | None = None, *, extensions: Sequence[Extension] = (), **options: Any) -> Summary:
    """The summary of a crawl of `url` that writes nothing, or else of a generated site.

    The options are the fields of BenchOptions. Raises CrawlerError if no page of `url` can be read, or if the
    generated site's sitemap does not hold each page exactly once.
    """
    given = {name: value for name, value in options.items() if value is not None}
    refuse_misplaced(given, has_url=url is not None)
    chosen = BenchOptions.of(options)
    if url is None:
        return _bench_generated(chosen, extensions)
    return _bench_server(url, given, extensions)


def _bench_server(url: str, options: dict[str, Any], extensions: Sequence[Extension]) -> Summary:
    if url == "-" or url_of(url) is None:
        raise UsageError(f"bench measures a server, so it needs a URL, not {url}")
    plan, settings = plan_for(url, CrawlOptions.of({"extensions": extensions, **options}))
    return run(run_crawl(plan, settings, must_list=False))


def _bench_generated(chosen: BenchOptions, extensions: Sequence[Extension]) -> Summary:
    with TemporaryDirectory(prefix="crawler-bench-") as scratch:
        output = chosen.output or scratch
        with serving(chosen) as origin, _unproxied(origin.removeprefix("http://")):
            load = {"concurrency": chosen.concurrency, "processes": chosen.processes, "rate": chosen.rate}
            summary = crawl(origin, output, force=chosen.force, extensions=extensions, **load)
        entries = read_local(Path(output, "sitemap.xml") if Path(output).is_dir() else Path(output), _refuse)
        site = Site(chosen.pages, chosen.page_size, chosen.links)
        if fault := site.mismatch(origin, (entry.loc for entry in entries)):
            raise CrawlerError(f"the sitemap of the generated site is wrong: {fault}")
    if not chosen.output:
        summary.files = []
    return summary


@contextmanager
def _unproxied(host: str) -> Iterator[None]:
    """A proxy named in the environment would look for the site on its own loopback."""
    before = os.environ.get("no_proxy")
    others = before or os.environ.get("NO_PROXY", "")
    os.environ.update(no_proxy=others if others == "*" else f"{others},{host}")
    try:
        yield
    finally:
        del os.environ["no_proxy"]
        os.environ.update({} if before is None else {"no_proxy": before})


def _refuse(problem: str) -> NoReturn:
    raise SitemapError(problem)
