"""Many ordered collections in one temporary database."""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
lazy import sqlite3

lazy from crawler.spill.database import naming_the_folder, open_scratch  # a crawl without doubts needs no SQLite

_TABLE = "CREATE TABLE items (heap, rank, url, value); CREATE UNIQUE INDEX in_order ON items (heap, rank, url)"
_BLOCK = 2000  # items that are written at once


class DiskHeaps[T]:
    """Named heaps of URLs, each URL with a value. They are ordered by rank and then by URL, never by arrival."""

    def __init__(self) -> None:
        self._unwritten: list[tuple[str, int | str, str, bytes]] = []
        self._sizes = Counter[str]()
        self._db: sqlite3.Connection | None = None

    def size(self, heap: str) -> int:
        return self._sizes[heap]

    def push(self, heap: str, rank: int | str, url: str, value: T) -> None:
        """A URL may be in a heap only once."""
        self._sizes[heap] += 1
        self._unwritten.append((heap, rank, url, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))
        if len(self._unwritten) >= _BLOCK:
            self._database()

    def pop(self, heap: str, most: int, from_end: bool = False) -> list[tuple[str, T]]:
        way = "DESC" if from_end else "ASC"
        return self._take(heap, f"ORDER BY rank {way}, url {way} LIMIT ?", most)

    def pop_below(self, heap: str, rank: int) -> list[tuple[str, T]]:
        return self._take(heap, "AND rank < ?", rank)

    def pop_url(self, heap: str, rank: int, url: str) -> list[tuple[str, T]]:
        """Empty if it has been taken already."""
        return self._take(heap, "AND rank = ? AND url = ?", rank, url)

    def pop_if(self, heap: str, is_wanted: Callable[[str], bool]) -> Iterator[tuple[str, T]]:
        """Those whose URL passes the test."""
        places = self._database().execute("SELECT rank, url FROM items WHERE heap = ?", (heap,))
        for rank, url in [place for place in places if is_wanted(place[1])]:
            yield from self.pop_url(heap, rank, url)

    def drain(self, heap: str) -> Iterator[tuple[str, T]]:
        while items := self.pop(heap, _BLOCK):
            yield from items

    def highest_rank(self, heap: str) -> int:
        return int(self._database().execute("SELECT max(rank) FROM items WHERE heap = ?", (heap,)).fetchone()[0] or 0)

    def __iter__(self) -> Iterator[tuple[str, T]]:
        """Each value with the name of its heap, heap by heap. They all stay."""
        if self._sizes:
            for heap, value in self._database().execute("SELECT heap, value FROM items ORDER BY heap, rank, url"):
                yield heap, pickle.loads(value)

    def urls(self) -> Iterator[tuple[str, str]]:
        """Each URL with the name of its heap."""
        return iter(self._database().execute("SELECT heap, url FROM items"))

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _take(self, heap: str, which: str, *values: Any) -> list[tuple[str, T]]:
        if not self._sizes[heap]:
            return []
        database = self._database()
        with naming_the_folder():
            query = f"SELECT rowid, url, value FROM items WHERE heap = ? {which}"
            rows = database.execute(query, (heap, *values)).fetchall()
            database.executemany("DELETE FROM items WHERE rowid = ?", [row[:1] for row in rows])
        self._sizes[heap] -= len(rows)
        return [(url, pickle.loads(value)) for _, url, value in rows]

    def _database(self) -> sqlite3.Connection:
        """With all that was pushed."""
        with naming_the_folder():
            self._db = self._db or open_scratch(_TABLE)
            self._db.executemany("INSERT INTO items VALUES (?, ?, ?, ?)", self._unwritten)
        self._unwritten.clear()
        return self._db
