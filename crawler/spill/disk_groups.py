"""Lists of lines, each under a key, that live in a file."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import IO

_PENDING_LINES = 50_000  # they wait in memory, and then each key's lines are written in one piece


class DiskGroups:
    """Add lines under any keys in any order, then read all the lines of one key."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._pending: defaultdict[Hashable, list[str]] = defaultdict(list)
        self._pending_count = 0
        # For each key, the offset and the length of each of its pieces, in turn.
        self._pieces: defaultdict[Hashable, array[int]] = defaultdict(lambda: array("q"))
        self._end = 0

    def add(self, keys: Iterable[Hashable], line: str) -> None:
        """Adds `line`, which holds no line break, under each of `keys`."""
        for key in keys:
            self._pending[key].append(line)
            self._pending_count += 1
        if self._pending_count >= _PENDING_LINES:
            self._flush()

    def get(self, key: Hashable) -> list[str]:
        """The key's lines, in the order in which they were added."""
        lines: list[str] = []
        pieces = self._pieces.get(key, array("q"))
        for offset, length in zip(pieces[::2], pieces[1::2], strict=True):
            self._file.seek(offset)
            lines += self._file.read(length).decode(errors="surrogatepass").split("\n")
        return lines + self._pending.get(key, [])

    def _flush(self) -> None:
        self._file.seek(self._end)
        for key, lines in self._pending.items():
            length = self._file.write("\n".join(lines).encode(errors="surrogatepass"))
            self._pieces[key].extend((self._end, length))
            self._end += length
        self._file.flush()
        self._pending.clear()
        self._pending_count = 0
