"""The connection to Dask's scheduler, with its faults in our words."""

import asyncio
from contextlib import suppress
from pkgutil import resolve_name
from typing import Any

from distributed import Client

from crawler.errors import CrawlerError, UsageError
from crawler.version import __version__

CONNECT_SECONDS = 10.0
VERSION_NAME = "crawler.version:__version__"  # for resolve_name, which runs even where crawler is missing


async def connect(address: str, timeout: float) -> Any:
    """A Dask client, once the scheduler has shown that it has our version."""
    client, seconds = None, min(timeout, CONNECT_SECONDS)
    try:
        client = Client(address, asynchronous=True, set_as_default=False, timeout=seconds)  # type: ignore[no-untyped-call]
        async with asyncio.timeout(2 * seconds):  # Dask waits for ever on a port that accepts and says nothing
            await client
        check_version("the scheduler", await _version_on_scheduler(client))
    except BaseException as error:
        if client:
            await disconnect(client)
        if isinstance(error, CrawlerError) or not isinstance(error, Exception):
            raise
        if isinstance(error, OSError):
            raise CrawlerError(f"--cluster: no Dask scheduler answers at {address}") from None
        raise UsageError(f"--cluster: cannot use {address}: {str(error).splitlines()[0]}") from None
    return client


async def disconnect(client: Any) -> None:
    with suppress(OSError):
        async with asyncio.timeout(CONNECT_SECONDS):
            await client.close()


async def list_workers(client: Any, address: str, timeout: float) -> tuple[set[str], set[str]]:
    """The addresses of the workers that run tasks, and of those that do not: they are paused, or are retiring."""
    try:
        async with asyncio.timeout(max(timeout, CONNECT_SECONDS)):
            present = set(await client.nthreads())
            running = set(await client.scheduler.ncores_running())
    except Exception:  # Dask has many ways to say so
        raise CrawlerError(f"--cluster: lost the scheduler at {address}") from None
    return running, present - running


def check_version(who: str, version: object) -> None:
    """`version` is the error, if crawler could not be imported there."""
    if version != __version__:
        has = f"crawler {version}" if isinstance(version, str) else "no crawler"
        raise CrawlerError(f"--cluster: {who} has {has}; install {__version__} there, as here")


async def _version_on_scheduler(client: Any) -> object:
    try:
        return await client.run_on_scheduler(resolve_name, VERSION_NAME)
    except ImportError as error:
        return error
