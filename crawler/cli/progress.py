"""What a person sees while a crawl runs."""

import asyncio
import logging
import sys
from collections import deque

from crawler.cli.signals import StopOnSignal
from crawler.cli.terminal import say
from crawler.events import Events, Extension, Started
from crawler.results import Summary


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
    def emit(self, record: logging.LogRecord) -> None:
        say(self.format(record))


class _Display:
    def attach(self, events: Events) -> None:
        events.on(Started, lambda event: events.run_beside(self._show(event.summary)) and None)

    async def _show(self, summary: Summary) -> None:
        await asyncio.sleep(0.5)  # a short crawl never pays for importing rich
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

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
                    (f"{summary.failed:,} errors", "red" if summary.failed else ""),
                    f"  {summary.memory / 1e6:,.0f} MB",
                )
                live.refresh()
                await asyncio.sleep(0.25)
