"""Which discovered URLs get crawled: the seen-set, the scope, depth and traps, in front of each host's queue."""

import asyncio
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from crawler.results import Page, Reason
from crawler.rules.scope import Scope
from crawler.rules.traps import Trail, Traps
from crawler.sitemap.entry import Entry
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen
from crawler.urls import normalize
from crawler.worker.messages import Visit

MOST_HOPS = 20


class Via(NamedTuple):
    """How a URL was reached. The links of one page share one."""

    source: str | None = None
    depth: int = 0
    trail: Trail = Trail()
    hops: int = 0  # redirects and canonicals in a row


Job = tuple[str, Via]


class JobQueue(asyncio.Queue[Job]):
    """Never blocks whoever adds to it: workers both fill and drain it. Its middle lives on disk."""

    def _init(self, maxsize: int) -> None:
        self._queue = self.spool = DiskQueue[Job](block=16_000)
        self._urgent = False

    def _put(self, job: Job) -> None:
        (self.spool.appendleft if self._urgent else self.spool.append)(job)

    def put_first(self, job: Job) -> None:
        self._urgent = True
        self.put_nowait(job)
        self._urgent = False


class Frontier:
    """Hands each URL once either to `enqueue` or, with a reason, to `refuse`."""

    def __init__(
        self, scope: Scope, max_depth: int | None, enqueue: Callable[[Job], None], refuse: Callable[[Page], None]
    ) -> None:
        self.seen = Seen()
        self._scope, self._max_depth, self._enqueue, self._refuse = scope, max_depth, enqueue, refuse
        self._traps = Traps(time.gmtime().tm_year)
        self._next_level = DiskQueue[tuple[list[str], Via]](block=200)
        # Turned down as one page's link, but another page may still lead there.
        self._passed_over = DiskQueue[tuple[str, Via, Reason, str]](block=2000)
        self._lately_passed_over: set[str] = set()

    def seed(self, urls: Iterable[str]) -> None:
        for url in map(self._scope.own, urls):
            if url not in self.seen:
                self._admit(url, Via(), is_start=True)

    def seed_known(self, entries: Iterable[Entry]) -> Iterator[None]:
        """Those of an earlier sitemap's URLs that are still in scope."""
        for entry in entries:
            with suppress(ValueError):
                url = self._scope.own(normalize(entry.loc))
                if url not in self.seen and not self._scope.refusal(url):
                    self._admit(url, Via(depth=self._max_depth or 0))  # its links may lie beyond the limit
            yield

    @property
    def has_next_level(self) -> bool:
        return bool(self._next_level)

    def follow(self, job: Job, visit: Visit) -> None:
        """Takes in all that a visit points to."""
        url, via = job
        if visit.target and visit.target not in self.seen:
            # Not a step deeper: it stands in for the page. A start page's stand-in is a start page.
            onward = Via(url, via.depth, via.trail, via.hops + 1)
            if via.hops >= MOST_HOPS:
                self._pass_over(visit.target, onward, Reason.REDIRECT_LOOP, f"more than {MOST_HOPS} in a row")
            elif pattern := self._traps.pattern(visit.target, url, via.trail):
                self._pass_over(visit.target, onward, Reason.TRAP, pattern)
            else:
                self._admit(visit.target, onward, is_start=via.depth == 0)
        links = visit.links if visit.new_links is None else visit.new_links
        if links and (new := self.seen.unseen(links.split("\n"))):
            inside = [link for link in new if link.startswith(self._scope.origin)] if len(new) <= 64 else new
            trail = self._traps.extend(
                via.trail, url, via.source or url, visit.checksum, visit.text, inside, via.hops > 0
            )
            if self._max_depth is None:
                self._admit_links(new, Via(url, via.depth + 1, trail))
            else:
                self._next_level.append((new, Via(url, via.depth + 1, trail)))
        if visit.nofollow_links:
            for link in self.seen.unseen(visit.nofollow_links.split("\n")):
                self._pass_over(link, Via(url, via.depth + 1), Reason.NOFOLLOW)

    def open_next_level(self) -> Iterator[None]:
        """Under a depth limit, a level waits for the one before, so that each depth is that of the shortest way."""
        for links, via in self._next_level.drain():
            if via.depth <= (self._max_depth or 0):
                self._admit_links(self.seen.unseen(links), via)
            else:
                for link in links:
                    self._pass_over(link, via, Reason.TOO_DEEP)
            yield

    def refuse_the_rest(self) -> Iterator[None]:
        for url, via, reason, detail in self._passed_over.drain():
            if url not in self.seen:
                self.seen.add(url)
                refusal = self._scope.refusal(url)
                self._refuse(Page(url, via.source, via.depth, refusal or reason, "" if refusal else detail))
                yield

    def close(self) -> None:
        self._next_level.close()
        self._passed_over.close()

    def _admit_links(self, links: list[str], via: Via) -> None:
        for link in links:
            if pattern := self._traps.pattern(link, via.source or "", via.trail):
                self._pass_over(link, via, Reason.TRAP, pattern)
            else:
                self._admit(link, via)

    def _admit(self, url: str, via: Via, is_start: bool = False) -> None:
        self.seen.add(url)
        if reason := self._scope.refusal(url, is_start):
            self._refuse(Page(url, via.source, via.depth, reason))
        else:
            self._enqueue((url, via))

    def _pass_over(self, url: str, via: Via, reason: Reason, detail: str = "") -> None:
        if url not in self._lately_passed_over:
            if len(self._lately_passed_over) > 10_000:
                self._lately_passed_over.clear()
            self._lately_passed_over.add(url)
            self._passed_over.append((url, via, reason, detail))
