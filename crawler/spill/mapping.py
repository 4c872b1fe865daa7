"""A mapping that moves to a temporary database as it grows."""

import pickle
lazy import sqlite3

lazy from crawler.spill.database import naming_the_folder, open_scratch  # a small crawl never needs SQLite


class DiskMap[T]:
    """A mapping from URLs. The latest `block` items are in memory."""

    def __init__(self, block: int = 20_000) -> None:
        self._block = block
        self._latest: dict[str, T] = {}
        self._db: sqlite3.Connection | None = None

    def __bool__(self) -> bool:
        return bool(self._latest or self._db)

    def __setitem__(self, url: str, value: T) -> None:
        self._latest[url] = value
        if len(self._latest) >= self._block:
            self._spill()

    def get(self, url: str) -> T | None:
        if url in self._latest or not self._db:
            return self._latest.get(url)
        row = self._db.execute("SELECT value FROM map WHERE url = ?", (url,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _spill(self) -> None:
        rows = ((url, pickle.dumps(self._latest[url])) for url in sorted(self._latest))
        with naming_the_folder():
            self._db = self._db or open_scratch("CREATE TABLE map (url PRIMARY KEY, value) WITHOUT ROWID")
            self._db.executemany("REPLACE INTO map VALUES (?, ?)", rows)
        self._latest.clear()
