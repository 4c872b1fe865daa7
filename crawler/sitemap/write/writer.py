"""The one sitemap writer: streams entries into staged files, and publishes them all or not at all."""

import asyncio
import codecs
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedRandom
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self, TypeVar

from crawler.errors import CrawlerError, OutputError, UsageError
from crawler.options.output import OutputOptions, is_single_file
from crawler.sitemap.entry import Entry
from crawler.sitemap.write import previous
from crawler.sitemap.write.markup import HintsOf, index_document, url_lines
from crawler.sitemap.write.shard import BLOCK_BYTES, MAX_BYTES, MAX_ENTRIES, MAX_NEWS, Shard
from crawler.sitemap.write.sorting import Sorter
from crawler.sitemap.write.staging import Staging

T = TypeVar("T")


@dataclass(frozen=True)
class Published:
    files: list[str]
    """The index or single file first, then the shards. Empty for stdout."""
    url: str | None
    """For the `Sitemap:` line of robots.txt."""
    count: int


class SitemapWriter:
    """Inside `async with`: `write` blocks of entries, `finish`, then `publish`. Leaving earlier changes nothing.

    `base_url` is the URL of the folder where the files are served, and may be set at any time before `finish`.
    """

    def __init__(self, options: OutputOptions, base_url: str | None = None) -> None:
        self.options, self.base_url = options, base_url
        self.count = 0
        self._single = is_single_file(options.output)
        self._path = Path(options.output) if self._single else Path(options.output, f"{options.name}.xml")
        self._staging: Staging | None = None  # stays None for stdout
        self._disk = ThreadPoolExecutor(1)  # our own, so that leaving can wait for its last write
        self._open_files: list[BufferedRandom] = []
        self._shard: Shard | None = None
        self._staged: dict[str, str | None] = {}  # the names of complete files, each with its lastmod
        self._sorter: Sorter | None = None
        self._first_url = ""
        self._finished = False
        self._hints_of: HintsOf | None = None
        if options.changefreq or options.priority:
            from crawler.sitemap.write.hints import Hints

            self._hints_of = Hints(options.changefreq, options.priority).of

    async def __aenter__(self) -> Self:
        try:
            with self._naming_faults(UsageError):
                self._open()
        except BaseException:
            self._close()
            raise
        return self

    async def __aexit__(self, *error: object) -> None:
        self._close()  # awaits nothing, so that a second cancellation cannot cut it short

    async def write(self, entries: Sequence[Entry]) -> None:
        """Adds entries that are already valid and unique."""
        if not entries:
            return
        self._first_url = self._first_url or entries[0].loc
        self.count += len(entries)
        lines = url_lines(entries, self._hints_of)
        with self._naming_faults():
            if self._single and self.count > MAX_ENTRIES:
                raise self._past_limits()
            await (self._on_disk(self._sorter.add, lines) if self._sorter else self._add(lines))

    async def finish(self) -> None:
        """Brings everything safely to the disk, and refuses an empty or much smaller sitemap."""
        if not self.count:
            raise OutputError("there are no URLs to list, so nothing was published")
        with self._naming_faults():
            await self._refuse_shrinking()
            if self._sorter:
                blocks = self._sorter.blocks()
                while lines := await self._on_disk(next, blocks, None):
                    await self._add(lines)
            await self._end_shard()
            if not self._single:
                await self._on_disk(self._stage_index)
            if self._staging:
                self._staging.prepare(list(self._staged))
        self._finished = True

    def publish(self) -> Published:
        """Moves the files into place. Never yields to the event loop, so no cancellation falls between them."""
        if not self._finished:
            raise RuntimeError("publish() needs a finish() that succeeded")
        if self._staging is None:
            _print(self._open_files[-1])
            return Published([], None, self.count)
        names = list(self._staged)
        with self._naming_faults():
            self._staging.publish(names)
        self._staging.sync()  # before anything goes that the old index lists
        if not self._single:
            with suppress(OSError):  # the new sitemap stands; the next run tries again
                for path in previous.leftover_shards(self._path.parent, self.options.name, names):
                    path.unlink()
        files = [self._path, *map(self._path.with_name, names[:-1])]
        return Published(list(map(str, files)), self._url(), self.count)

    def previous(self) -> Iterator[Entry]:
        """The entries of the sitemap that is on the disk now."""
        return iter(()) if os.fspath(self.options.output) == "-" else previous.entries_in(self._path)

    def _open(self) -> None:
        if os.fspath(self.options.output) != "-":
            folder = next(folder for folder in self._path.absolute().parents if folder.exists())
            if not folder.is_dir():
                raise UsageError(f"-o: {folder} is a file; name a folder, NAME.xml or NAME.xml.gz")
            if self._path.exists() and not self._path.is_file():
                raise UsageError(f"-o: {self._path} is in the way, and is not a regular file")
            # A single file is replaced where it really is, so that a link to it stays a link.
            self._staging = Staging(Path(os.path.realpath(self._path)) if self._single else self._path.absolute())
            self._staging.open()
        if self.options.sort:
            self._sorter = Sorter(self._create(None))

    def _close(self) -> None:
        self._disk.shutdown(cancel_futures=True)
        for file in self._open_files:
            with suppress(OSError):  # a full disk refuses the last buffer once more
                file.close()
        if self._staging:
            self._staging.close()

    def _create(self, name: str | None) -> BufferedRandom:
        """A staged file, or a nameless one that the system removes whatever happens."""
        folder = self._staging.folder if self._staging else None
        file = (folder / name).open("w+b") if folder and name else TemporaryFile(dir=folder)  # noqa: SIM115
        self._open_files.append(file)
        return file

    def _shard_name(self) -> str:
        if self._single:
            return self._staging.target.name if self._staging else "-"
        return f"{self.options.name}-{len(self._staged) + 1}.xml{'.gz' if self.options.gzip else ''}"

    async def _add(self, lines: list[str]) -> None:
        done = 0
        while True:
            shard = self._shard = self._shard or self._start_shard()
            done += await shard.add(lines, done)
            if done == len(lines):
                return
            if not shard.count:
                raise OutputError(f"one URL with its extensions takes more than a file's {MAX_BYTES:,} bytes")
            if self._single:
                raise self._past_limits()
            await self._end_shard()

    def _start_shard(self) -> Shard:
        if len(self._staged) == MAX_ENTRIES:
            raise OutputError(f"an index holds at most {MAX_ENTRIES:,} shards; raise --urls-per-shard")
        compress = self._path.suffix.lower() == ".gz" if self._single else self.options.gzip
        room = MAX_ENTRIES if self._single else self.options.urls_per_shard
        return Shard(self._create(self._shard_name()), compress, room, self._disk)

    async def _end_shard(self) -> None:
        if self._shard:
            await self._shard.end()
            self._staged[self._shard_name()] = self._shard.lastmod
            self._shard = None
            if self._staging:
                self._open_files.pop().close()

    def _stage_index(self) -> None:
        folder_url = self._url().rpartition("/")[0]
        index = index_document((f"{folder_url}/{name}", lastmod) for name, lastmod in self._staged.items())
        if len(index) > MAX_BYTES:
            raise OutputError(f"an index holds at most {MAX_BYTES:,} bytes; raise --urls-per-shard")
        with self._create(self._path.name) as file:
            file.write(index)
            file.flush()
            os.fsync(file.fileno())
        self._staged[self._path.name] = None

    def _url(self) -> str:
        """Where the index or single file is served."""
        from urllib.parse import quote

        served = self.options.sitemap_url
        if served and is_single_file(served):
            return served
        folder = served or self.base_url or "/".join(self._first_url.split("/")[:3])
        return f"{folder.removesuffix('/')}/{quote(os.fsencode(self._path.name))}"

    async def _refuse_shrinking(self) -> None:
        if self._staging and not self.options.force:
            before = await self._on_disk(previous.count_in, self._path)
            if self.count * 5 < before * 4:
                raise OutputError(
                    f"the sitemap would shrink from {before:,} to {self.count:,} URLs, so the previous one was kept; "
                    "if that is right, add --force"
                )

    def _past_limits(self) -> OutputError:
        return OutputError(
            f"one file holds at most {MAX_ENTRIES:,} URLs, {MAX_BYTES:,} bytes and {MAX_NEWS:,} news entries; "
            "give -o a folder, for an index and shards"
        )

    async def _on_disk(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._disk, work, *arguments)

    @contextmanager
    def _naming_faults(self, kind: type[CrawlerError] = OutputError) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = os.fspath(self.options.output)
            place = "a temporary file" if place == "-" else place
            raise kind(f"cannot write to {place}: {error.strerror or error}") from error


def _print(file: BufferedRandom) -> None:
    file.seek(0)
    blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):  # the bytes are UTF-8, whatever the console's encoding
        sys.stdout.buffer.writelines(blocks)
    else:
        sys.stdout.writelines(codecs.iterdecode(blocks, "utf-8"))
    sys.stdout.flush()
