"""One urlset file being written: what still fits in it, and its way to the disk."""

import asyncio
import os
import zlib
from concurrent.futures import Executor
from io import BufferedRandom

from aiofiles.threadpool.binary import AsyncBufferedIOBase

from crawler.sitemap.limits import MAX_BYTES, MAX_NEWS
from crawler.sitemap.write.markup import NEWS_TAG, URLSET_END, URLSET_START

BLOCK_BYTES = 1 << 18  # held for each open shard, before it goes to another thread
GZIP_LEVEL = 4  # on sitemaps, twice the speed of the usual 6 for an eighth more bytes


class Shard:
    """A urlset file that takes up to `room` entries. It is written on the `disk` thread.

    `compressor` is the thread that compresses it, or None for plain XML.
    """

    def __init__(self, file: BufferedRandom, room: int, disk: Executor, compressor: Executor | None) -> None:
        self.file, self.count = file, 0
        self._room, self._disk, self._loop = room, disk, asyncio.get_running_loop()
        self._file = AsyncBufferedIOBase(file, self._loop, disk)
        self._size, self._news = len(URLSET_START) + len(URLSET_END), 0
        self._block = bytearray(URLSET_START)
        # zlib's own gzip header holds neither a name nor a time.
        self._gzip = zlib.compressobj(GZIP_LEVEL, wbits=31) if compressor else None
        self._compressor = compressor
        self._packing: asyncio.Future[bytes] | None = None

    async def add(self, lines: list[str], start: int) -> int:
        """Writes as many lines from `start` on as fit, and returns their number."""
        lines = lines[start : start + self._room - self.count]
        text = "".join(lines)
        data, news = text.encode(), text.count(NEWS_TAG)
        if self._size + len(data) > MAX_BYTES or self._news + news > MAX_NEWS:
            return await self.add(self._fitting(lines), 0)
        self.count += len(lines)
        self._size += len(data)
        self._news += news
        self._block += data
        if len(self._block) >= BLOCK_BYTES:
            await self._send()
        return len(lines)

    async def end(self) -> None:
        """Completes the file and waits until it is on the disk."""
        self._block += URLSET_END
        await self._send()
        if self._gzip and self._packing:
            await self._file.write(await self._packing + self._gzip.flush())
        await self._file.flush()
        await self._loop.run_in_executor(self._disk, os.fsync, self._file.fileno())

    async def _send(self) -> None:
        block, self._block = self._block, bytearray()
        if self._gzip is None:
            await self._file.write(block)
            return
        if self._packing:
            await self._file.write(await self._packing)
        # Not awaited yet: this block is compressed while the caller makes the next.
        self._packing = self._loop.run_in_executor(self._compressor, self._gzip.compress, block)

    def _fitting(self, lines: list[str]) -> list[str]:
        size, news = self._size, self._news
        for number, line in enumerate(lines):
            size += len(line.encode())
            news += NEWS_TAG in line
            if size > MAX_BYTES or news > MAX_NEWS:
                return lines[:number]
        return lines
