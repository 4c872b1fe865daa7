"""`crawler bench`"""

from typing import Any
lazy import json

import click
from click.core import ParameterSource

from crawler.cli.command import command_with
from crawler.cli.terminal import say
from crawler.options.bench import BenchOptions, misplaced, refuse_misplaced
from crawler.wording import counted
lazy from crawler.api.bench import bench
lazy from crawler.cli.progress import watching
lazy from crawler.results import Summary

REPORT = """\
Pages       {pages:,} in {seconds:.2f} s; {outcome}
Throughput  {pages_per_second:,.0f} pages/s, {megabytes_per_second:,.1f} MB/s
Latency     {percentiles}
Concurrency {concurrency} at the end
CPU         {cpu_seconds:.2f} s
Memory      {megabytes:,.0f} MB at the peak, over all processes"""
AS_IN_SUMMARY = (
    "seconds",
    "requests",
    "failed",
    "latency",
    "concurrency",
    "cpu_seconds",
    "memory",
    "processes",
    "files",
)


@command_with(BenchOptions)
@click.argument("url", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(url: str | None, as_json: bool, **options: Any) -> int:
    """Measure a crawl of your server, or of a generated site.

    With a URL, it crawls that site, obeys its robots.txt and writes nothing.

    \b
    Examples:
      crawler bench
      crawler bench https://example.com --max-pages 2000
      crawler bench --pages 3000 --latency 30 --backend 100 --workers 16
    """
    has_url = url is not None
    for name in misplaced(options, has_url):
        if click.get_current_context().get_parameter_source(name) is ParameterSource.DEFAULT:
            del options[name]  # it is from a --config file, which may serve both kinds of site
    refuse_misplaced(options, has_url)
    if not has_url:
        say(f"Crawling a generated site of {BenchOptions.of(options).pages:,} pages on this machine...")
    summary = bench(url, extensions=watching(verbose=False), **options)
    figures = _figures(summary)
    print(json.dumps(figures) if as_json else _report(summary, figures, has_url), flush=True)
    if summary.files:
        say(f"The sitemap is in {options['output']}")
    if not has_url:
        say("To crawl a real site: crawler crawl https://example.com -o public")
    return 0


def _figures(summary: Summary) -> dict[str, Any]:
    return {
        "pages": summary.crawled,
        "pages_per_second": summary.crawled / summary.seconds,
        "megabytes_per_second": summary.bytes / summary.seconds / 1e6,
    } | {name: getattr(summary, name) for name in AS_IN_SUMMARY}


def _report(summary: Summary, figures: dict[str, Any], has_url: bool) -> str:
    if has_url:
        outcome = f"{counted(summary.requests, 'request')}, {counted(summary.failed, 'failed URL')}"
    else:
        outcome = "the sitemap lists each exactly once"
    percentiles = ", ".join(f"{name} {seconds * 1000:.1f} ms" for name, seconds in summary.latency.items())
    return REPORT.format(**figures, outcome=outcome, percentiles=percentiles, megabytes=summary.memory / 1e6)
