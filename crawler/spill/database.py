"""Room for a row per URL that costs no memory."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Iterator
from contextlib import closing, contextmanager
from tempfile import gettempdir
from typing import Any

from crawler.errors import SitemapError


@contextmanager
def scratch_database(tables: str) -> Iterator[sqlite3.Connection]:
    """A private database, which SQLite moves to a temporary file as it grows and removes however we end."""
    with naming_the_folder(), closing(open_scratch(tables)) as database:
        yield database


def open_scratch(tables: str) -> sqlite3.Connection:
    database = sqlite3.connect("", check_same_thread=False)  # long sorts are kept off the event loop
    database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA cache_size = -8000; {tables}")
    return database


@contextmanager
def naming_the_folder() -> Iterator[None]:
    """Turns a scratch database's failure to write into an error that says where."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise SitemapError(f"cannot write to {_sqlite_folder()}, the folder for temporary files: {error}") from None


def _sqlite_folder() -> str:
    """SQLite does not tell where its temporary files are. On Unix, it takes the first of these that it may write to."""
    places = (os.environ.get("SQLITE_TMPDIR"), os.environ.get("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp")
    usable = (place for place in places if place and os.name == "posix" and os.access(place, os.W_OK | os.X_OK))
    return next(usable, None) or gettempdir()


async def rows_of(database: sqlite3.Connection, query: str) -> AsyncIterator[list[Any]]:
    """The result in lists. The query's sorting, which comes before its first row, runs in a thread."""
    cursor = await execute(database, query)
    while rows := cursor.fetchmany(500):
        yield rows
        await asyncio.sleep(0)


async def execute(database: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
    work = asyncio.get_running_loop().run_in_executor(None, database.execute, statement)
    try:
        return await asyncio.shield(work)
    except asyncio.CancelledError:
        database.interrupt()
        await asyncio.gather(work, return_exceptions=True)  # the database must not be closed under the thread
        raise
