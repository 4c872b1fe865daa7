"""Running async work from plain code, leaving the caller's loop policy and signal handlers alone."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Awaitable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from crawler.errors import UsageError

T = TypeVar("T")


def run(work: Coroutine[Any, Any, T]) -> T:
    """Like asyncio.run, which would install a SIGINT handler."""
    try:
        with _own_loop() as loop:
            return _finish(loop, work)
    finally:
        work.close()


def iterate(items: AsyncGenerator[T, None]) -> Iterator[T]:
    """A plain iterator over an async generator, which runs only while the next item is awaited."""
    with _own_loop() as loop:
        try:
            with suppress(StopAsyncIteration):
                while True:
                    yield _finish(loop, anext(items))
        finally:
            _finish(loop, items.aclose())


def _finish(loop: asyncio.AbstractEventLoop, work: Awaitable[T]) -> T:
    task = asyncio.ensure_future(work, loop=loop)
    try:
        return loop.run_until_complete(task)
    finally:
        if not task.done():  # interrupted: let it clean up
            task.cancel()
            with suppress(asyncio.CancelledError, Exception):
                loop.run_until_complete(task)
        elif not task.cancelled():
            task.exception()


@contextmanager
def _own_loop() -> Iterator[asyncio.AbstractEventLoop]:
    if asyncio._get_running_loop():
        raise UsageError("this call blocks, and an event loop is running: await its _async twin instead")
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
