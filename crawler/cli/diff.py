"""`crawler diff`."""

from dataclasses import dataclass
from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.printing import print_lines, to_json, use_utf8
from crawler.cli.terminal import say
from crawler.options.base import one_of, option
from crawler.options.read import GROUP, ReadOptions
lazy from crawler.api.diff import diff_blocks
lazy from crawler.blocking import iterate
lazy from crawler.sitemap.changes import Change

SIGNS = {"added": "+", "removed": "-", "changed": "~"}


@dataclass
class Options(ReadOptions):
    """With what only the command has."""

    format: str = option("text", "For people, or one object a line.", GROUP, "text|jsonl", one_of("text", "jsonl"))


@command_with(Options)
@click.argument("old", type=ANY_SOURCE)
@click.argument("new", type=ANY_SOURCE)
def command(old: str, new: str, **given: Any) -> int:
    """Show the URLs added (+), removed (-) and changed (~) between two sitemaps.

    OLD and NEW are anything that `crawler read` takes. The exit status is 1 if they differ.

    \b
    Examples:
      crawler diff yesterday/sitemap.xml today/sitemap.xml
      crawler diff example.com public --format jsonl
    """
    options, counts = Options.of(given), dict.fromkeys(SIGNS, 0)
    use_utf8()
    for changes in iterate(diff_blocks(old, new, options)):
        print_lines(map(to_json if options.format == "jsonl" else _line, changes))
        for change in changes:
            counts[change.kind] += 1
    say(", ".join(f"{count:,} {kind}" for kind, count in counts.items()) + ".")
    return int(any(counts.values()))


def _line(change: Change) -> str:
    details = []
    for name in change.fields:
        if name in ("lastmod", "changefreq", "priority"):
            before, after = (getattr(side, name) for side in (change.old, change.new))
            details.append(f"{name} {_shown(before)} -> {_shown(after)}")
        else:
            details.append(name)
    return f"{SIGNS[change.kind]} {change.loc}" + (f" ({', '.join(details)})" if details else "")


def _shown(value: object) -> str:
    return "none" if value is None else str(value)
