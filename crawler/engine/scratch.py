"""Collections that move to nameless temporary files as they grow, so that only the seen-set takes memory."""

import pickle
from collections import deque
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Generic, TypeVar

if TYPE_CHECKING:
    import sqlite3

T = TypeVar("T")


class Spool(Generic[T]):
    """First in, first out. At most two blocks are in memory."""

    def __init__(self, block: int) -> None:
        self._block = block
        self._head: deque[T] = deque()
        self._tail: list[T] = []
        self._file: IO[bytes] | None = None
        self._read_at = self._write_at = self._length = 0

    def __len__(self) -> int:
        return self._length

    def append(self, item: T) -> None:
        self._length += 1
        self._tail.append(item)
        if len(self._tail) >= self._block:
            self._spill()

    def appendleft(self, item: T) -> None:
        self._length += 1
        self._head.appendleft(item)

    def popleft(self) -> T:
        if not self._head:
            if self._file and self._read_at < self._write_at:
                self._file.seek(self._read_at)
                self._head.extend(pickle.load(self._file))
                self._read_at = self._file.tell()
            else:
                self._head.extend(self._tail)
                self._tail.clear()
                self._read_at = self._write_at = 0
        self._length -= 1
        return self._head.popleft()

    def drain(self) -> Iterator[T]:
        """Takes out the items that it holds now."""
        return (self.popleft() for _ in range(self._length))

    def close(self) -> None:
        if self._file:
            self._file.close()

    def _spill(self) -> None:
        from tempfile import TemporaryFile

        self._file = self._file or TemporaryFile()  # noqa: SIM115
        self._file.seek(self._write_at)
        pickle.dump(self._tail, self._file, pickle.HIGHEST_PROTOCOL)
        self._write_at = self._file.tell()
        self._tail.clear()


class Shelf(Generic[T]):
    """A mapping from URLs."""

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
        row = self._db.execute("SELECT value FROM shelf WHERE url = ?", (url,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def close(self) -> None:
        if self._db:
            self._db.close()

    def _spill(self) -> None:
        import sqlite3

        if not self._db:
            self._db = sqlite3.connect("")
            self._db.executescript("PRAGMA journal_mode=OFF; CREATE TABLE shelf (url PRIMARY KEY, value) WITHOUT ROWID")
        rows = ((url, pickle.dumps(self._latest[url])) for url in sorted(self._latest))
        try:
            with self._db:
                self._db.executemany("REPLACE INTO shelf VALUES (?, ?)", rows)
        except sqlite3.OperationalError as error:
            raise OSError(str(error)) from None
        self._latest.clear()
