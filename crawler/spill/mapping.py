"""A mapping that moves to a temporary database as it grows."""

import pickle
from typing import TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")


class DiskMap(Generic[T]):
    """A mapping from URLs. The latest `block` items are in memory."""

    def __init__(self, block: int = 20_000) -> None:
        self._block = block
        self._latest: dict[str, T] = {}
        self._db: sqlite3.Connection | None = None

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
        import sqlite3

        if not self._db:
            self._db = sqlite3.connect("")
            self._db.executescript("PRAGMA journal_mode=OFF; CREATE TABLE map (url PRIMARY KEY, value) WITHOUT ROWID")
        rows = ((url, pickle.dumps(self._latest[url])) for url in sorted(self._latest))
        try:
            with self._db:
                self._db.executemany("REPLACE INTO map VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from None
        self._latest.clear()
