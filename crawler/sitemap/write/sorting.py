"""Sorting the lines of a sitemap by URL in bounded memory: sorted runs in one scratch file, then a merge."""

import heapq
from collections.abc import Iterator
from typing import BinaryIO

from crawler.sitemap.write.shard import BLOCK_BYTES

RUN_BYTES = 16 << 20
CHUNK_BYTES = 32 << 10  # held for each run during the merge


class Sorter:
    """Takes lines in any order, and gives them back by URL. `scratch` holds what does not fit in memory."""

    def __init__(self, scratch: BinaryIO) -> None:
        self._scratch = scratch
        self._runs: list[tuple[int, int]] = []
        self._held: list[bytes] = []
        self._size = 0

    def add(self, lines: list[str]) -> None:
        # With NUL at its end, a URL sorts before the longer ones that start with it.
        self._held += [line.replace("</loc>", "\0", 1).encode() for line in lines]
        self._size += sum(map(len, lines))
        if self._size >= RUN_BYTES:
            self._held.sort()
            start = self._scratch.tell()
            self._scratch.writelines(self._held)
            self._runs.append((start, self._scratch.tell()))
            self._held, self._size = [], 0

    def blocks(self) -> Iterator[list[str]]:
        """All lines in order, in blocks that do not depend on how they came in."""
        self._held.sort()
        merged = heapq.merge(self._held, *(self._read(*run) for run in self._runs))
        block: list[str] = []
        size = 0
        for line in merged:
            block.append(line.decode().replace("\0", "</loc>"))
            size += len(line)
            if size >= BLOCK_BYTES:
                yield block
                block, size = [], 0
        if block:
            yield block

    def _read(self, position: int, end: int) -> Iterator[bytes]:
        while position < end:
            self._scratch.seek(position)
            chunk = self._scratch.read(min(CHUNK_BYTES, end - position))
            if not chunk.endswith(b"\n"):
                chunk += self._scratch.readline()
            position += len(chunk)
            yield from chunk.splitlines(keepends=True)
