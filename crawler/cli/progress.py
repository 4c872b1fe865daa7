"""What a person sees while a crawl runs."""

import asyncio
import logging
import sys
from collections import deque

lazy from rich.console import Console
lazy from rich.live import Live
lazy from rich.spinner import Spinner
lazy from rich.text import Text

from crawler.cli.signals import StopOnSignal
from crawler.cli.terminal import say
from crawler.events import Events, Extension, Started
from crawler.results import Summary
from crawler.wording import visible

_LONGEST_PATTERN = 40  # characters, so that the line fits a terminal


def log_to_stderr(verbose: bool) -> None:
    handler = _PlainHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s" if verbose else "%(message)s"))
    log = logging.getLogger("crawler")
    log.addHandler(handler)
    log.setLevel(logging.INFO if verbose else logging.WARNING)
    for name in ("distributed.batched", "distributed.client"):  # they add tracebacks to faults that we name ourselves
        logging.getLogger(name).disabled = True


def watching(verbose: bool) -> list[Extension]:
    """Sets up a process that does nothing but one crawl, and returns the extensions for that."""
    log_to_stderr(verbose)
    return [StopOnSignal(), *([_Display()] if sys.stderr.isatty() else [])]


class _PlainHandler(logging.Handler):
    """Writes to whatever stderr is now, so that a line appears above the progress line."""

    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


class _Display:
    """The progress line."""

    def attach(self, events: Events) -> None:
        events.on(Started, lambda event: events.run_beside(self._show(event.summary)) and None)

    async def _show(self, summary: Summary) -> None:
        await asyncio.sleep(0.5)  # a short crawl never pays for importing rich
        spinner, recent = Spinner("dots"), deque([(0.0, 0)], maxlen=12)
        with Live(
            spinner, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False
        ) as live:
            while True:
                then, crawled_then = recent[0]
                rate = (summary.crawled - crawled_then) / (summary.seconds - then or 1)
                recent.append((summary.seconds, summary.crawled))
                spinner.text = Text.assemble(
                    (f"{summary.crawled:,} done", "bold"),
                    f"  {summary.queued:,} queued  {rate:,.0f} pages/s  ",
                    (f"{summary.errors_so_far:,} errors", "red" if summary.errors_so_far else ""),
                    f"  {summary.memory / 1e6:,.0f} MB",
                    visible(f"  now at {summary.growing[:_LONGEST_PATTERN]}") if summary.growing else "",
                )
                live.refresh()
                await asyncio.sleep(0.25)
