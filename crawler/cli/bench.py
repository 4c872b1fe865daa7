from typing import Any

import click

from crawler.cli.command import command_with
from crawler.cli.terminal import say
from crawler.options.bench import BenchOptions

REPORT = """\
Pages       {pages:,} in {seconds:.2f} s; the sitemap lists each exactly once
Throughput  {pages_per_second:,.0f} pages/s, {megabytes_per_second:,.1f} MB/s
Latency     {percentiles}
CPU         {cpu_seconds:.2f} s
Memory      {megabytes:,.0f} MB at the peak, over all processes"""


@command_with(BenchOptions)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
def command(as_json: bool, **options: Any) -> int:
    """Crawl a generated site on loopback and print throughput.

    \b
    Examples:
      crawler bench
      crawler bench --pages 40000 --latency 50 --concurrency 256
    """
    import json

    from crawler.api.bench import bench

    say(f"Crawling a generated site of {BenchOptions.of(options).pages:,} pages on this machine...")
    summary = bench(**options)
    figures = {
        "pages": summary.listed,
        "pages_per_second": summary.listed / summary.seconds,
        "megabytes_per_second": summary.bytes / summary.seconds / 1e6,
    } | {name: getattr(summary, name) for name in ("seconds", "latency", "cpu_seconds", "memory", "processes", "files")}
    percentiles = ", ".join(f"{name} {seconds * 1000:.1f} ms" for name, seconds in summary.latency.items())
    report = REPORT.format(**figures, percentiles=percentiles, megabytes=summary.memory / 1e6)
    print(json.dumps(figures) if as_json else report, flush=True)
    if summary.files:
        say(f"The sitemap is in {options['output']}")
    say("To crawl a real site: crawler crawl https://example.com -o public")
    return 0
