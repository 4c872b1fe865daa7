"""A list that lives in a file."""

import marshal
from collections.abc import Iterator
from io import RawIOBase
from typing import Any

_BATCH_BYTES = 1 << 17  # small enough to stay in the processor's cache


class DiskList:
    """Append tuples of plain values, then read them back any number of times."""

    def __init__(self, file: RawIOBase) -> None:
        self._file = file
        self._batch: list[tuple[Any, ...]] = []
        self._bytes = 0
        self._lengths: list[int] = []
        self._error: OSError | None = None

    def append(self, item: tuple[Any, ...], size: int) -> None:
        """`size` is the item's rough size in bytes. A full disk raises nothing here, but when the list is read."""
        self._batch.append(item)
        self._bytes += size
        if self._bytes > _BATCH_BYTES:
            self._flush()

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        """Raises the OSError, if any, that writing met."""
        if self._error:
            raise self._error
        self._file.seek(0)
        for length in self._lengths:
            yield from marshal.loads(self._file.read(length))
        yield from self._batch

    def _flush(self) -> None:
        data = marshal.dumps(self._batch)
        self._batch, self._bytes = [], 0
        self._lengths.append(len(data))
        try:
            while data and not self._error:
                data = data[self._file.write(data) :]
        except OSError as error:
            self._error = error
