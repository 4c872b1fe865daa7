"""`crawler read`."""

import csv
import sys
from dataclasses import dataclass, fields
from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.printing import print_lines, to_json, use_utf8
from crawler.cli.terminal import say
from crawler.options.base import one_of, option
from crawler.options.read import GROUP, ReadOptions
from crawler.sitemap.entry import Entry
from crawler.wording import cell
lazy from crawler.api.read import read_blocks
lazy from crawler.blocking import iterate


@dataclass
class Options(ReadOptions):
    """With what only the command has."""

    format: str = option(
        "text", "One URL a line, or all fields.", GROUP, "text|jsonl|csv", one_of("text", "jsonl", "csv")
    )


@command_with(Options)
@click.argument("source", type=ANY_SOURCE)
def command(source: str, **given: Any) -> int:
    """Print a sitemap's entries.

    SOURCE is a URL, a site, a file, a folder or - for standard input. It may be an index, XML, text, RSS or Atom,
    gzipped or not. If a part cannot be read, the rest is printed and the exit status is 1.

    \b
    Examples:
      crawler read example.com
      crawler read public/sitemap.xml --format csv > urls.csv
      crawler read https://example.com/sitemap.xml --no-follow
    """
    options, status = Options.of(given), 0

    def on_problem(problem: str) -> None:
        nonlocal status
        status = 1
        say(f"Error: {problem}")

    use_utf8()
    for number, block in enumerate(iterate(read_blocks(source, options, on_problem))):
        if options.format == "csv":
            _print_csv(block, with_header=not number)
        else:
            print_lines(map(to_json, block) if options.format == "jsonl" else [entry.loc for entry in block])
    return status


def _print_csv(entries: list[Entry], with_header: bool) -> None:
    writer = csv.writer(sys.stdout)
    if with_header:
        writer.writerow(each.name for each in fields(Entry))
    for entry in entries:
        texts = [text and cell(text) for text in (entry.loc, entry.lastmod, entry.changefreq)]
        nested = [to_json(part) if part else "" for part in (entry.images, entry.alternates, entry.videos, entry.news)]
        writer.writerow([*texts, entry.priority, *nested])
