"""The signals that stop the command. Each one cleans up as Ctrl-C does."""

import signal
import sys
from typing import NoReturn
lazy import asyncio  # --help does not wait for it

lazy from crawler.events import Events


def interrupt_on_signals() -> None:
    """Makes SIGTERM (from cron or CI) and SIGHUP (from a closed terminal) raise KeyboardInterrupt."""
    for number in _termination_signals():
        signal.signal(number, _interrupt)


class StopOnSignal:
    """An extension that makes a signal strike between two steps of the event loop, never in the middle of one."""

    def attach(self, events: Events) -> None:
        loop = asyncio.get_running_loop()

        def interrupt_soon(*_: object) -> None:
            loop.call_soon_threadsafe(_interrupt)

        for number in (signal.SIGINT, *_termination_signals()):
            before = signal.signal(number, interrupt_soon)
            events.resources.callback(signal.signal, number, before)


def _termination_signals() -> list[signal.Signals]:
    if sys.platform == "win32" or signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:  # ignored, as under nohup
        return [signal.SIGTERM]
    return [signal.SIGTERM, signal.SIGHUP]


def _interrupt(*_: object) -> NoReturn:
    if sys.platform != "win32":
        # A closing terminal sends SIGHUP twice, and the second must not cut the clean-up short.
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    raise KeyboardInterrupt
