"""A sitemap from the user's own records, without crawling."""

import asyncio
import os
from collections.abc import AsyncGenerator, AsyncIterable, Callable, Generator, Iterable, Mapping
from contextlib import aclosing, closing
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter
from typing import Any

from crawler.blocking import iterate, run
from crawler.errors import UsageError
from crawler.options.build import BuildOptions
from crawler.sitemap.entry import Entry
from crawler.sitemap.records.files import BLOCK_RECORDS, RecordBlock, read_records, source_name
from crawler.sitemap.records.intake import Intake
from crawler.sitemap.write.writer import SitemapWriter

Record = str | Mapping[str, Any] | Entry
Records = str | os.PathLike[str] | Iterable[Record] | AsyncIterable[Record]
OnProblem = Callable[[str], None] | None

_FIELDS_OF = attrgetter(*Entry.__slots__)


@dataclass
class BuildSummary:
    """What one `build` listed, left out and wrote."""

    listed: int = 0
    duplicates: int = 0
    """Records whose URL came earlier. The first one counts."""
    skipped: int = 0
    """Bad records, left out because of `skip_invalid`."""
    ignored: list[str] = field(default_factory=list)
    """Columns and keys that are no part of a sitemap."""
    files: list[str] = field(default_factory=list)
    sitemap_url: str | None = None
    """For robots.txt."""
    sections: dict[str, int] = field(default_factory=dict)
    """With `section`: the URLs listed in each, by name. The rest are under ""."""
    not_indexable: dict[str, int] = field(default_factory=dict)
    """Records left out because a column, such as `Status Code`, says that they are no pages; by that column."""
    hints: list[str] = field(default_factory=list)


def build(
    records: Records, output: str | os.PathLike[str] = "sitemap", *, on_problem: OnProblem = None, **options: Any
) -> BuildSummary:
    """Publishes a sitemap of `records`: a file, "-" for stdin, or any iterable of URLs, dicts or entries.

    `options` are those of `crawler build`. With `skip_invalid`, `on_problem` hears of each record left out.
    """
    if isinstance(records, AsyncIterable):
        return run(build_async(records, output, on_problem=on_problem, **options), "build")
    job = _Job(records, BuildOptions.of({"output": output, **options}), on_problem)
    # The records are drawn while no loop runs, so that their source may itself block: an ORM, or `crawler.read`.
    with closing(job.blocks(records)) as blocks, closing(iterate(job.steps(), "build")) as steps:  # type: ignore[type-var]
        for _ in steps:
            job.block = next(blocks, None)
    return job.summary


async def build_async(
    records: Records, output: str | os.PathLike[str] = "sitemap", *, on_problem: OnProblem = None, **options: Any
) -> BuildSummary:
    """`build` inside a running loop."""
    job = _Job(records, BuildOptions.of({"output": output, **options}), on_problem)
    async with aclosing(job.async_blocks(records)) as blocks, aclosing(job.steps()) as steps:
        async for _ in steps:
            job.block = await anext(blocks, None)
    return job.summary


class _Job:
    """One build. Its caller fetches the blocks, so that the blocking and the async call share the rest."""

    def __init__(self, records: Records, options: BuildOptions, on_problem: OnProblem) -> None:
        if isinstance(records, str | os.PathLike):
            source = source_name(os.fspath(records))
        elif isinstance(records, Iterable | AsyncIterable) and not isinstance(records, Mapping | bytes):
            source = None
            if options.input_format:
                raise UsageError("input_format is for a file; these records are Python values already")
        else:
            raise UsageError(f"expected a path or an iterable of records, not {type(records).__name__}")
        self.options, self.intake = options, Intake(options, source, on_problem)
        self.block: RecordBlock | None = None
        self.summary = BuildSummary()

    async def steps(self) -> AsyncGenerator[None]:
        """Pauses whenever it wants the next `block`. None ends the input."""
        intake = self.intake
        async with SitemapWriter(self.options) as writer:
            yield
            while self.block is not None:
                await writer.write(intake.entries(self.block))
                yield
            await writer.finish()
            done = writer.publish()
        guesses = [f"The URLs were taken from the column {intake.guessed_column!r}."] if intake.guessed_column else []
        self.summary = BuildSummary(
            listed=done.count,
            duplicates=intake.duplicates,
            skipped=intake.skipped,
            ignored=intake.ignored,
            files=done.files,
            sitemap_url=done.url,
            sections=done.sections,
            not_indexable=dict(intake.not_indexable),
            hints=guesses + done.notes,
        )

    def blocks(self, records: str | os.PathLike[str] | Iterable[Record]) -> Generator[RecordBlock]:
        if isinstance(records, str | os.PathLike):
            yield from read_records(os.fspath(records), self.options.input_format)
            return
        start, rest = 1, map(_snapshot, records)
        while block := list(islice(rest, BLOCK_RECORDS)):
            yield _numbered(block, start)
            start += len(block)

    async def async_blocks(self, records: Records) -> AsyncGenerator[RecordBlock]:
        if not isinstance(records, AsyncIterable):
            with closing(self.blocks(records)) as blocks:
                for each in blocks:
                    yield each
                    await asyncio.sleep(0)  # the caller's other tasks get their turn
            return
        start, block = 1, []
        async for record in records:
            block.append(_snapshot(record))
            if len(block) == BLOCK_RECORDS:
                yield _numbered(block, start)
                start, block = start + len(block), []
        yield _numbered(block, start)


def _numbered(records: list[Record], start: int) -> RecordBlock:
    return RecordBlock(range(start, start + len(records)), records, unit="record")


def _snapshot(record: Record) -> Record:
    # A generator may fill the same object again for each record.
    if type(record) is Entry:
        return Entry(*_FIELDS_OF(record))
    return dict(record) if isinstance(record, dict) else record
