"""`crawler check`."""

from dataclasses import asdict, dataclass
from typing import Any

import click

from crawler.cli.command import ANY_SOURCE, command_with
from crawler.cli.printing import print_lines, to_json, use_utf8
from crawler.cli.terminal import say
from crawler.options.base import one_of, option
from crawler.options.read import GROUP, CheckOptions
from crawler.wording import counted


@dataclass
class Options(CheckOptions):
    format: str = option(
        "text", "For people, one object, or one a finding.", GROUP, "text|json|jsonl", one_of("text", "json", "jsonl")
    )


@command_with(Options)
@click.argument("source", type=ANY_SOURCE)
def command(source: str, **given: Any) -> int:
    """Validate a sitemap, naming the file and line of each fault.

    SOURCE is anything that `crawler read` takes. The exit status is 1 if there is a fault.

    \b
    Examples:
      crawler check public/sitemap.xml
      crawler check example.com --live
      crawler check news.xml --sitemap-url https://example.com/blog/news.xml --format json
    """
    from crawler.api.check import Check
    from crawler.blocking import iterate

    options, faults = Options.of(given), 0
    run = Check(source, options)
    use_utf8()
    if options.format == "json":
        print('{"findings": [', end="")
    for findings in iterate(run.blocks()):
        lines = [str(each) if options.format == "text" else to_json(asdict(each)) for each in findings]
        if options.format != "json":
            print_lines(lines)
        elif lines:
            print(",\n" if faults else "\n", ",\n".join(lines), sep="", end="")
        faults += len(findings)
    if options.format == "json":
        print(f'], "files": {run.files}, "urls": {run.urls}, "valid": {to_json(not faults)}}}')
    verdict = counted(faults, "fault") if faults else "No faults"
    say(f"{verdict} in {counted(run.files, 'file')} with {counted(run.urls, 'URL')}.")
    return int(faults > 0)
