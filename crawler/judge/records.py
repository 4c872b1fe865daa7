"""The answer of each URL, kept until the crawl has seen all the pages to judge it by. A large site's wait on disk."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

from crawler.html.content import Content
from crawler.judge.jobs import Job, Role, Via
from crawler.reasons import Reason
from crawler.results import Page
from crawler.rules.lastmod import Lastmod
from crawler.sitemap.entry import Entry
from crawler.spill.mapping import DiskMap
from crawler.spill.queue import DiskQueue
from crawler.worker.messages import Visit

_MEMORY_BYTES = 16_000_000  # most sites fit, and each pass over records on disk costs twice the time
_PLAIN_BYTES, _LARGE_PART_BYTES = 600, 30_000
_BLOCK = 500  # further records in memory; each may hold all the links of a page


@dataclass(slots=True)  # its fields are read dozens of times, and a NamedTuple's are slower
class Record:
    """One URL's answer. The fields are those of `Page`, `Via`, `Facts` and `Visit`."""

    url: str
    source: str | None
    depth: int
    hops: int
    found_in: str
    status: int
    reason: Reason | None
    """What the answer says by itself. Without one, it is a page unless other pages show otherwise."""
    detail: str
    target: str | None
    title: str
    size: int
    seconds: float
    checksum: int
    digest: int
    links: str
    lastmod: Lastmod | None
    content: Content | None
    media: Entry | None
    data: Any
    kept: bool
    trusted: bool
    has_expired: bool
    stem_key: int
    """Equal for URLs that may be addresses or views of one page."""
    title_key: int
    """Equal for pages whose titles differ at most in the last part of their address."""

    def job(self, role: Role) -> Job:
        return self.url, Via(self.source, self.depth, self.hops, None, self.found_in, role)

    def page(self, reason: Reason | None) -> Page:
        """The answer as the handlers see it, still without its target and its entry."""
        page = Page(
            self.url, self.source, self.depth, reason, self.detail, self.status or None, None, self.title,
            self.size, self.seconds, self.checksum, self.links, self.data,
        )  # fmt: skip
        if self.source is None:
            page.found_in = self.found_in
        return page


_as_tuple = attrgetter(*(each.name for each in fields(Record)))


def flat_record(job: Job, visit: Visit, reason: Reason | None, detail: str, stem: str) -> Record:
    """Copies a job and its visit into one row. It decides nothing."""
    url, via = job
    facts = visit.facts
    status = facts.status
    if visit.unchanged:
        status = 304
    elif failure := visit.kept_despite:
        status, detail = failure.status, f"kept from an earlier run: {failure.detail}"
    links = f"{facts.links}\n{facts.nofollow_links}".strip() if facts.nofollow_links else facts.links
    name = url.partition("?")[0].rstrip("/").rpartition("/")[2]
    return Record(
        url, via.source, via.depth, via.hops, via.found_in, status, reason, detail, facts.target, facts.title,
        facts.size, visit.waited, facts.checksum, facts.digest, links, facts.lastmod, facts.content, facts.media,
        facts.data, visit.kept_despite is not None, visit.trusted, visit.has_expired,
        hash(stem), hash(facts.title.replace(name, "")),
    )  # fmt: skip


class Records:
    """The latest record of each URL, in the order of their first visits."""

    def __init__(self) -> None:
        self._in_memory: list[Record] = []  # the earliest
        self._room = _MEMORY_BYTES
        self._on_disk = DiskQueue[tuple[Any, ...]](_BLOCK)  # bare tuples pickle several times faster
        self._revised = DiskMap[Record](_BLOCK)

    def add(self, record: Record) -> None:
        if self._room > 0:
            self._room -= _weight(record)
            self._in_memory.append(record)
        else:
            self._on_disk.append(_as_tuple(record))

    def revise(self, record: Record) -> None:
        self._revised[record.url] = record

    def __iter__(self) -> Iterator[Record]:
        records: Iterator[Record] = chain(self._in_memory, starmap(Record, self._on_disk))
        return (self._revised.get(record.url) or record for record in records) if self._revised else records

    def close(self) -> None:
        self._on_disk.close()
        self._revised.close()


def _weight(record: Record) -> int:
    """About how many bytes it takes in memory."""
    has_large_parts = record.content or record.media or record.data is not None
    return _PLAIN_BYTES + len(record.url) + len(record.links) + (_LARGE_PART_BYTES if has_large_parts else 0)
