"""`crawler build`."""

from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.terminal import say
from crawler.options.build import BuildOptions
from crawler.wording import counted
lazy from crawler.api.build import build


@command_with(BuildOptions)
@click.argument("records", metavar="LIST", type=ANY_SOURCE)
def command(records: str, **options: Any) -> int:
    """Make a sitemap from a list of URLs or records.

    LIST is a file, or - for stdin: one URL a line, CSV with a header row, JSON Lines or a JSON array. The fields
    are loc, lastmod, changefreq, priority, images, alternates, videos and news.

    \b
    Examples:
      crawler build urls.txt -o public
      crawler build pages.csv --date-order dmy -o sitemap.xml
      export-pages | crawler build - --sort --skip-invalid
    """
    summary = build(records, on_problem=lambda problem: say(f"Skipped {problem}"), **options)
    place = f" in {summary.files[0]}" if summary.files else ""
    shards = f" and {counted(len(summary.files) - 1, 'shard')}" if len(summary.files) > 1 else ""
    say(f"Listed {counted(summary.listed, 'URL')}{place}{shards}.")
    for name, count in summary.sections.items():
        say(f"  {name or 'in no section'}: {count:,}")
    if summary.duplicates:
        say(f"Left out {counted(summary.duplicates, 'duplicate')}; the first record of each URL counts.")
    for column, count in summary.not_indexable.items():
        say(f"Left out {counted(count, 'URL')} that the column {column!r} shows to be no indexable page.")
    if summary.skipped:
        say(f"Skipped {counted(summary.skipped, 'bad record')}.")
    if summary.ignored:
        say(f"Not used: {', '.join(summary.ignored)}.")
    for hint in summary.hints:
        say(hint)
    if summary.sitemap_url:
        say(f"Add to robots.txt: Sitemap: {summary.sitemap_url}")
    return 0
