"""Crawl a generated site on loopback, and check the sitemap."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NoReturn

from crawler.api.blocking_calls import crawl
from crawler.errors import CrawlerError, SitemapError
from crawler.generated.server import serving
from crawler.generated.site import Site
from crawler.options.bench import BenchOptions
from crawler.results import Summary
from crawler.sitemap.read.local import read_local


def bench(**options: Any) -> Summary:
    """The crawl's summary; CrawlerError unless its sitemap holds each page of the site exactly once."""
    chosen = BenchOptions.of(options)
    with TemporaryDirectory(prefix="crawler-bench-") as scratch:
        output = chosen.output or scratch
        with serving(chosen) as origin, _unproxied(origin.removeprefix("http://")):
            load = {"concurrency": chosen.concurrency, "processes": chosen.processes}
            summary = crawl(origin, output, force=chosen.force, **load)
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
