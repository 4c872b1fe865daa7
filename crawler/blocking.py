"""Running async work from plain code, leaving the caller's loop policy and signal handlers alone."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from crawler import descriptors
from crawler.errors import UsageError


def run[T](work: Coroutine[Any, Any, T], call: str | None = None) -> T:
    """Like asyncio.run, which would install a SIGINT handler. `call` is the library's call that this serves."""
    try:
        with _own_loop(call) as loop:
            return _finish(loop, work)
    finally:
        work.close()


def iterate[T](items: AsyncGenerator[T], call: str | None = None) -> Iterator[T]:
    """A plain iterator over an async generator, which runs only while the next item is awaited."""
    with _own_loop(call) as loop:
        try:
            with suppress(StopAsyncIteration):
                while True:
                    yield _finish(loop, anext(items))
        finally:
            _finish(loop, items.aclose())


def _finish[T](loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work, loop=loop)
    try:
        return loop.run_until_complete(task)
    finally:
        if not task.done():  # interrupted: let it clean up
            task.cancel()
            with suppress(asyncio.CancelledError, Exception):
                loop.run_until_complete(task)
        elif not task.cancelled():
            task.exception()  # marks it as seen, or asyncio would log it


@contextmanager
def _own_loop(call: str | None) -> Iterator[asyncio.AbstractEventLoop]:
    if asyncio._get_running_loop():
        blocking, instead = (f"crawler.{call}", f"crawler.{call}_async") if call else ("this call", "its _async form")
        raise UsageError(f"{blocking} blocks, and an event loop is running; use {instead} instead")
    descriptors.require(descriptors.FOR_EVENT_LOOP)
    if sys.platform == "win32":
        loop = asyncio.new_event_loop()
    else:
        import uvloop

        loop = uvloop.new_event_loop()
    try:
        yield loop
    finally:
        try:
            loop.run_until_complete(loop.shutdown_asyncgens())
        finally:
            loop.close()
