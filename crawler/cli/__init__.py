"""The `crawler` command. Command modules import the library only when they run, so that --help is quick."""

import errno
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn, TextIO
lazy import tempfile

import click

from crawler import descriptors
from crawler.cli.signals import interrupt_on_signals
from crawler.cli.terminal import say
from crawler.errors import CrawlerError, UsageError
from crawler.version import __version__

COMMANDS = ("crawl", "links", "build", "read", "check", "diff", "audit", "bench")


class Commands(click.Group):
    """Each command is `command` in the module of its name."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"crawler.cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:  # not repeated: it may be a URL with a password
            raise click.UsageError(f"expected a command first, as in `crawler crawl URL`: {', '.join(COMMANDS)}")
        return super().resolve_command(ctx, args)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, message="crawler %(version)s")
def crawler() -> None:
    """Turn a website into a sitemap; build, read and check sitemaps.

    \b
    Examples:
      crawler crawl https://example.com -o public
      crawler check public/sitemap.xml
      crawler bench
    """
    descriptors.require(descriptors.FOR_EVENT_LOOP)  # every command needs one; say so before it opens anything


def main() -> NoReturn:
    interrupt_on_signals()
    try:
        status = crawler.main(prog_name="crawler", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        status = 2
    except click.ClickException as error:
        _say_last(f"Error: {error.format_message()}")
        status = 2
    except CrawlerError as error:
        _say_last(f"Error: {error}")
        status = 2 if isinstance(error, UsageError) else 1
    except click.Abort, KeyboardInterrupt:
        _say_last("Interrupted.")
        status = 130
    except OSError as error:
        if _follows_interrupt(error):
            _say_last("Interrupted.")
            status = 130
        else:
            if not isinstance(error, BrokenPipeError):
                _say_last(f"Error: {_explain(error)}")
            status = 1
        _discard(sys.stdout)
    sys.exit(status)


def _follows_interrupt(error: BaseException) -> bool:
    """After SIGHUP the terminal is gone, so the clean-up's own writing fails."""
    earlier = error.__context__
    return earlier is not None and (isinstance(earlier, KeyboardInterrupt) or _follows_interrupt(earlier))


def _explain(error: OSError) -> str:
    if error.errno in (errno.EMFILE, errno.ENFILE):
        return f"too many open files; {descriptors.ADVICE}"
    if error.errno in (errno.ENOSPC, errno.EDQUOT) and error.filename:
        if str(error.filename) == tempfile.tempdir:
            return (
                f"no space is left for temporary files in {error.filename}; free some, or set TMPDIR to another folder"
            )
        return f"no space is left on the disk that holds {error.filename}"
    return str(error)


def _say_last(line: str) -> None:
    try:
        say(line)
    except OSError:
        _discard(sys.stderr)


def _discard(stream: TextIO) -> None:
    """Drops what is unwritten, or the flush at exit would fail again and change the exit status."""
    with suppress(OSError):
        stream.close()
