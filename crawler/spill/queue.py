"""A queue that moves to a nameless temporary file as it grows."""

import pickle
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
lazy from tempfile import TemporaryFile, gettempdir  # a small crawl never needs them


class DiskQueue[T]:
    """A first-in, first-out queue. At most two blocks are in memory."""

    def __init__(self, block: int) -> None:
        self._block = block
        self._head: deque[T] = deque()
        self._tail: list[T] = []
        self._file: IO[bytes] | None = None
        self._read_at = self._write_at = self._length = 0

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[T]:
        """The items, which stay in the queue. It must not change meanwhile."""
        yield from self._head
        position = self._read_at
        while self._file and position < self._write_at:
            self._file.seek(position)
            block = pickle.load(self._file)
            position = self._file.tell()
            yield from block
        yield from self._tail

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
            with suppress(OSError):  # a full disk refuses the last buffer once more
                self._file.close()

    def _spill(self) -> None:
        try:
            self._file = self._file or TemporaryFile()  # noqa: SIM115
            self._file.seek(self._write_at)
            pickle.dump(self._tail, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise OSError(error.errno, error.strerror, gettempdir()) from None
        self._write_at = self._file.tell()
        self._tail.clear()
