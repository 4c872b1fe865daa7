"""The one sitemap writer: streams entries into staged files, and publishes them all or not at all."""

import asyncio
import codecs
import errno
import os
import sys
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from io import BufferedRandom
from itertools import chain
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import Any, Self
from urllib.parse import quote

from crawler.errors import CrawlerError, OutputError, UsageError
from crawler.options.output import OutputOptions, is_single_file
from crawler.sitemap.entry import Entry
from crawler.sitemap.limits import MAX_BYTES, MAX_ENTRIES, MAX_NEWS
from crawler.sitemap.write import on_disk
from crawler.sitemap.write.guard import Excused, Guard
from crawler.sitemap.write.hints import Hints
from crawler.sitemap.write.markup import locs_in, url_lines
from crawler.sitemap.write.sections import REST, Sections
from crawler.sitemap.write.shard import BLOCK_BYTES, Shard
from crawler.sitemap.write.sorting import Sorter
from crawler.sitemap.write.staging import Staging
from crawler.sitemap.write.switchover import Switchover


@dataclass(frozen=True)
class Published:
    """What a writer has put in place."""

    files: list[str]
    """The index or single file first, then the shards. Empty for stdout."""
    url: str | None
    """For the `Sitemap:` line of robots.txt."""
    count: int
    sections: dict[str, int] = field(default_factory=dict)
    """With `--section`: the URLs in each, by name, and the rest under ""."""
    notes: list[str] = field(default_factory=list)
    """Sentences about what the user should look at."""


class SitemapWriter:
    """Inside `async with`: `write` blocks of entries, `finish`, then `publish`. Leaving earlier changes nothing.

    `base_url` is the URL of the folder where the files are served, and may be set at any time before `finish`.
    """

    def __init__(self, options: OutputOptions, base_url: str | None = None) -> None:
        self.options, self.base_url = options, base_url
        self.count = 0
        self._single = is_single_file(options.output)
        if self._single and options.section:
            raise UsageError("--section writes several shards under one index, so give -o a folder")
        self._to_stdout = os.fspath(options.output) == "-"
        self._path = Path(options.output) if self._single else Path(options.output, f"{options.name}.xml")
        self._hints_of = (
            Hints(options.changefreq, options.priority).of if options.changefreq or options.priority else None
        )
        self._sections = Sections(options.section)
        self._section_sizes = dict.fromkeys([*self._sections.names, REST], 0)
        self._shard_names: dict[str, list[str]] = {section: [] for section in [REST, *self._sections.names]}
        self._open_shards: dict[str, Shard] = {}  # by section
        self._open_files: list[BufferedRandom] = []
        self._disk = ThreadPoolExecutor(1)  # our own, so that leaving can wait for its last write
        self._compressor = ThreadPoolExecutor(1)  # apart, so that one section's write never waits for another's gzip
        self._staging: Staging | None = None  # stays None for stdout
        self._guard: Guard | None = None  # stays None without a previous sitemap
        self._sorter: Sorter | None = None
        self._switchover: Switchover | None = None
        self._first_url = ""
        self._finished = False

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
        locs = [entry.loc for entry in entries]
        if self._guard:
            self._guard.note(locs)
        with self._naming_faults():
            if self._single and self.count > MAX_ENTRIES:
                raise _past_limits()
            if self._sorter:
                await self._on_disk(self._sorter.add, lines)
            else:
                await self._distribute(locs, lines)

    async def finish(self, excused: Excused | None = None) -> None:
        """Brings everything safely to the disk. Raises GuardRefusal if too many of the previous URLs are lost.

        `excused` is asked once, even with `force`, whether each previous URL that is no longer listed is no loss.
        """
        if not self.count:
            raise OutputError("there are no URLs to list, so nothing was published")
        if self._guard and (excused or not self.options.force):
            await self._guard.count_losses(excused)
            if not self.options.force:
                await self._guard.enforce(self.options.max_loss)
        with self._naming_faults():
            if self._sorter:
                async for lines in self._drawn_on_disk(self._sorter.blocks()):
                    await self._distribute(locs_in("".join(lines)) if self.options.section else [], lines)
            for section in list(self._open_shards):
                await self._end_shard(section)
            if self._staging and self._single:
                self._staging.adopt_target_permissions(self._staging.target.name)
            elif self._staging:
                self._switchover = Switchover(self._staging, self._shards(), self._url().rpartition("/")[0])
                await self._on_disk(self._switchover.prepare)
        self._finished = True

    def publish(self) -> Published:
        """Moves the files into place. Never yields to the event loop, so no cancellation falls between them."""
        if not self._finished:
            raise RuntimeError("publish() needs a finish() that succeeded")
        if self._staging is None:
            _print(self._open_files[-1])
            return Published([], None, self.count)
        files = [self._path]
        with self._naming_faults():
            if self._switchover:
                self._switchover.run()
                files += map(self._path.with_name, self._shards())
            else:
                self._staging.publish_as_target(self._staging.target.name)
        sections = self._section_sizes if self.options.section else {}
        return Published(list(map(str, files)), self._url(), self.count, sections, self._notes())

    def previous(self) -> Iterator[Entry]:
        """The entries of the sitemap that is on the disk now."""
        return iter(()) if self._to_stdout else on_disk.entries_in(self._path)

    def previous_locs(self) -> Iterator[str]:
        """Its URLs alone, each once and normalized. Much quicker than `previous`."""
        return iter(()) if self._to_stdout else chain.from_iterable(on_disk.loc_blocks(self._path))

    def _open(self) -> None:
        if not self._to_stdout:
            folder = next(folder for folder in self._path.absolute().parents if folder.exists())
            if not folder.is_dir():
                raise UsageError(f"-o: {folder} is a file; name a folder, NAME.xml or NAME.xml.gz")
            if self._path.exists() and not self._path.is_file():
                raise UsageError(f"-o: {self._path} is in the way, and is not a regular file")
            # A single file is replaced where it really is, so that a link to it stays a link.
            self._staging = Staging(Path(os.path.realpath(self._path)) if self._single else self._path.absolute())
            self._staging.open()
            if self._path.exists():
                self._guard = Guard(lambda: self._drawn_on_disk(on_disk.loc_blocks(self._path)), self._sections)
        if self.options.sort:
            self._sorter = Sorter(self._create(None))

    def _close(self) -> None:
        self._compressor.shutdown(cancel_futures=True)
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

    async def _distribute(self, locs: list[str], lines: list[str]) -> None:
        for section, own_lines in self._sections.split(locs, lines):
            self._section_sizes[section] += len(own_lines)
            await self._add(section, own_lines)

    async def _add(self, section: str, lines: list[str]) -> None:
        done = 0
        while True:
            shard = self._open_shards.get(section) or self._start_shard(section)
            done += await shard.add(lines, done)
            if done == len(lines):
                return
            if not shard.count:
                raise OutputError(f"one URL with its extensions takes more than a file's {MAX_BYTES:,} bytes")
            if self._single:
                raise _past_limits()
            await self._end_shard(section)

    def _start_shard(self, section: str) -> Shard:
        if sum(map(len, self._shard_names.values())) == MAX_ENTRIES:
            raise OutputError(f"an index holds at most {MAX_ENTRIES:,} shards; raise --urls-per-shard")
        if self._single:
            name = self._staging.target.name if self._staging else None
            compress, room = self._path.suffix.lower() == ".gz", MAX_ENTRIES
        else:
            compress, room = self.options.gzip, self.options.urls_per_shard
            series = self.options.name if section == REST else f"{self.options.name}-{section}"
            name = f"{series}-{len(self._shard_names[section]) + 1}.xml{'.gz' if compress else ''}"
            self._shard_names[section].append(name)
        self._open_shards[section] = Shard(self._create(name), room, self._disk, self._compressor if compress else None)
        return self._open_shards[section]

    async def _end_shard(self, section: str) -> None:
        shard = self._open_shards.pop(section)
        await shard.end()
        if not self._to_stdout:
            self._open_files.remove(shard.file)
            shard.file.close()

    def _shards(self) -> list[str]:
        """Their names, in the order of the index."""
        return list(chain.from_iterable(self._shard_names.values()))

    def _notes(self) -> list[str]:
        compressed = self._path.with_name(f"{self._path.name}.gz")
        if not compressed.is_file():
            return []
        return [
            f"{compressed} is not from this run, and search engines may still read it. "
            "Delete it, or turn off the tool that writes it."
        ]

    def _url(self) -> str:
        """Where the index or single file is served."""
        served = self.options.sitemap_url
        if served and is_single_file(served):
            return served
        folder = served or self.base_url or "/".join(self._first_url.split("/")[:3])
        return f"{folder.removesuffix('/')}/{quote(os.fsencode(self._path.name))}"

    async def _on_disk[T](self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._disk, work, *arguments)

    async def _drawn_on_disk(self, blocks: Iterator[list[str]]) -> AsyncIterator[list[str]]:
        while (block := await self._on_disk(next, blocks, None)) is not None:
            yield block

    @contextmanager
    def _naming_faults(self, kind: type[CrawlerError] = OutputError) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):  # a full disk is never a mistake in the options
                kind = OutputError
            raise kind(f"cannot write to {self._folder()}: {error.strerror or error}") from error

    def _folder(self) -> str:
        """Where the files are written, for messages."""
        if self._to_stdout:
            return f"{gettempdir()}, the folder for temporary files"
        return str(self._staging.target.parent if self._staging else self._path.parent)


def _past_limits() -> OutputError:
    return OutputError(
        f"one file holds at most {MAX_ENTRIES:,} URLs, {MAX_BYTES:,} bytes and {MAX_NEWS:,} news entries; "
        "give -o a folder, for an index and shards"
    )


def _print(file: BufferedRandom) -> None:
    file.seek(0)
    blocks = iter(lambda: file.read(BLOCK_BYTES), b"")
    sys.stdout.flush()
    if hasattr(sys.stdout, "buffer"):  # the bytes are UTF-8, whatever the console's encoding
        sys.stdout.buffer.writelines(blocks)
    else:
        sys.stdout.writelines(codecs.iterdecode(blocks, "utf-8"))
    sys.stdout.flush()
