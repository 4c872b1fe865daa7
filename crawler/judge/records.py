"""The answer of each URL, kept on disk until the crawl has seen all the pages to judge it by."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from crawler.html.content import Content
from crawler.judge.jobs import Job, Role, Via
from crawler.results import Reason
from crawler.rules.lastmod import Lastmod
from crawler.sitemap.entry import Entry
from crawler.spill.mapping import DiskMap
from crawler.spill.queue import DiskQueue
from crawler.worker.messages import Visit

_BLOCK = 500  # records in memory; each may hold all the links of a page


class Record(NamedTuple):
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

    def job(self, role: Role) -> Job:
        return self.url, Via(self.source, self.depth, self.hops, None, self.found_in, role)


_from_tuple = partial(tuple.__new__, Record)


def record_of(job: Job, visit: Visit, search_engine_ban: str | None = None) -> Record:
    url, via = job
    facts = visit.facts
    status, reason, detail = facts.status, facts.reason, facts.detail
    if reason is None and facts.noindex:
        reason, detail = Reason.NOINDEX, facts.noindex
    elif reason is None and search_engine_ban:
        reason, detail = Reason.ROBOTS, search_engine_ban
    if visit.unchanged:
        status = 304
    elif failure := visit.kept_despite:
        status, detail = failure.status, f"kept from an earlier run: {failure.detail}"
    links = f"{facts.links}\n{facts.nofollow_links}".strip() if facts.nofollow_links else facts.links
    return _from_tuple((
        url, via.source, via.depth, via.hops, via.found_in, status, reason, detail, facts.target, facts.title,
        facts.size, visit.waited, facts.checksum, facts.digest, links, facts.lastmod, facts.content, facts.media,
        facts.data, visit.kept_despite is not None, visit.trusted, visit.has_expired,
    ))  # fmt: skip


class Records:
    """The latest record of each URL, in the order of their first visits."""

    def __init__(self) -> None:
        self._first = DiskQueue[tuple[Any, ...]](_BLOCK)  # bare tuples pickle several times faster
        self._revised = DiskMap[Record](_BLOCK)

    def add(self, record: Record) -> None:
        self._first.append(record[:])

    def revise(self, record: Record) -> None:
        self._revised[record.url] = record

    def __iter__(self) -> Iterator[Record]:
        records: Iterator[Record] = map(_from_tuple, self._first)
        return (self._revised.get(record.url) or record for record in records) if self._revised else records

    def close(self) -> None:
        self._first.close()
        self._revised.close()
