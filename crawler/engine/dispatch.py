"""The pool of worker tasks. Each borrows URLs from its host's queue, has them visited, and settles the results."""

import asyncio
import logging
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from time import monotonic

from crawler.engine.counters import Tally
from crawler.engine.frontier import Job
from crawler.engine.host import Host
from crawler.engine.pacing import CEILING
from crawler.events import Events
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import Pool
from crawler.results import Reason
from crawler.urls import origin_of
from crawler.worker.messages import Batch, Links, Note, Visit

log = logging.getLogger("crawler")
_LONG_CRAWL = 2 * 3600


@dataclass
class Crew:
    """One host's worker tasks, hired as the host's pace makes room for them."""

    host: Host
    size: int = 0
    idle: int = 0
    turnstile: asyncio.Lock = field(default_factory=asyncio.Lock)


class Dispatcher:
    """`prepare` gives a job's visit if it needs no request, or else a note for it. `settle` gets each result."""

    def __init__(
        self,
        options: CrawlOptions,
        pool: Pool,
        events: Events,
        tally: Tally,
        prepare: Callable[[Job], Visit | Note | None],
        settle: Callable[[Job, Visit], None],
    ) -> None:
        self._options, self._pool, self._events, self._tally = options, pool, events, tally
        self._prepare, self._settle_job, self._summary = prepare, settle, tally.summary
        self._crews: dict[str, Crew] = {}
        self._ceiling = options.concurrency or CEILING  # hosts often share a server
        self._lent_batches = self._lent_urls = 0
        self._returned, self._drained = asyncio.Event(), asyncio.Event()
        self._workers: list[asyncio.Task[None]] = []
        self._warned = False

    def enqueue(self, job: Job) -> None:
        crew = self._crew(origin_of(job[0]))
        self._summary.queued += 1
        crew.host.queue.put_nowait(job)
        if not crew.size:
            self._hire(crew)

    async def drain(self) -> None:
        """Returns when every job has been settled, and so every link that they led to."""
        while self._summary.queued:
            self._drained.clear()
            await self._drained.wait()

    def stop(self) -> None:
        for worker in self._workers:
            worker.cancel()

    async def host(self, origin: str) -> Host:
        host = self._crew(origin).host
        await host.read_robots()
        return host

    async def _work(self, crew: Crew) -> None:
        host = crew.host
        while True:
            async with crew.turnstile:
                await host.read_robots()
                jobs, batch = await self._borrow(host)
            crew.idle -= 1
            if not crew.idle and crew.size < self._ceiling:
                self._hire(crew)
            lent_at = monotonic()
            visits = await self._pool.visit(batch)
            self._lent_batches -= 1
            self._lent_urls -= len(jobs)
            self._tally.requests(batch.urls, visits)
            await self._settle(host, host.confirm(jobs, visits, lent_at))
            crew.idle += 1

    async def _borrow(self, host: Host) -> tuple[list[Job], Batch]:
        queue, pacer = host.queue, host.pacer
        while True:
            job = await queue.get()
            while wait := self._wait(host):
                self._returned.clear()
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if wait == math.inf else wait):
                        await self._returned.wait()
            size = pacer.batch_size(queue.qsize() + 1)
            jobs, notes = [], {}
            for _ in range(256):  # few enough to keep the loop responsive when none needs a request
                prepared = self._excuse(host, job[0]) or self._prepare(job)
                if isinstance(prepared, Visit):
                    self._settle_one(job, prepared)
                else:
                    jobs.append(job)
                    self._lent_urls += 1
                    if prepared:
                        notes[job[0]] = prepared
                if len(jobs) >= size or queue.empty() or (self._lent_urls and not self._room()):
                    break
                job = queue.get_nowait()
            else:
                queue.put_first(job)
            if jobs:
                self._lent_batches += 1
                pacer.lend(monotonic())
                return jobs, Batch([url for url, _ in jobs], notes, pacer.gap, self._links_wanted())
            await self._events.deliver()
            await asyncio.sleep(0)
            if host.in_doubt:
                await self._settle(host, [])

    def _links_wanted(self) -> Links:
        if self._options.max_depth is not None:  # a link that is too deep now may be within reach of a later seed
            return Links.ALL
        return Links.ALL | Links.NEW if self._options.state or self._events.reads_links else Links.NEW

    def _wait(self, host: Host) -> float:
        """Seconds until the host's next batch may start; infinite if another must end first."""
        if not self._room():
            return math.inf if self._lent_urls else 0
        if host.down:
            return 0
        if host.probing or self._lent_batches >= self._ceiling:
            return math.inf
        if host.pacer.gap * host.queue.qsize() > _LONG_CRAWL and not self._warned:
            self._warned = True
            log.warning("At one request in %.3g s, the pages found so far take over two hours.", host.pacer.gap)
        return host.pacer.wait(monotonic())

    def _room(self) -> float:
        """How many more URLs may be lent under --max-pages."""
        return max(0, (self._options.max_pages or math.inf) - self._summary.crawled - self._lent_urls)

    def _excuse(self, host: Host, url: str) -> Visit | None:
        if not host.robots.allows(url):
            return Visit(reason=Reason.ROBOTS)
        if not self._room():
            return Visit(reason=Reason.PAGE_LIMIT)
        return host.down and replace(host.down)

    async def _settle(self, host: Host, results: list[tuple[Job, Visit]]) -> None:
        while True:
            for job, visit in results:
                self._settle_one(job, visit)
            self._returned.set()
            if not host.in_doubt:
                return await self._events.deliver()
            results = await host.probe()

    def _settle_one(self, job: Job, visit: Visit) -> None:
        self._settle_job(job, visit)
        self._summary.queued -= 1
        if not self._summary.queued:
            self._drained.set()

    def _crew(self, origin: str) -> Crew:
        if origin not in self._crews:
            self._crews[origin] = crew = Crew(Host(origin, self._options, self._pool))
            self._events.resources.callback(crew.host.queue.spool.close)
        return self._crews[origin]

    def _hire(self, crew: Crew) -> None:
        crew.size += 1
        crew.idle += 1
        self._workers.append(self._events.run_beside(self._work(crew)))
