"""A queue that moves to a nameless temporary file as it grows."""

import pickle
from collections import deque
from collections.abc import Iterator
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class DiskQueue(Generic[T]):
    """A first-in, first-out queue. At most two blocks are in memory."""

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
