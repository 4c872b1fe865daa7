"""When a URL may be requested: the limits that hold for all hosts together."""

import asyncio
import math
from time import monotonic

from crawler.engine.host import OUT_OF_TIME, Host, Result, visit_until
from crawler.engine.slots import Slots
from crawler.judge.jobs import Job, Role
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import Pool
from crawler.reasons import Reason
from crawler.worker.messages import Batch, Visit

CRAWLING_SHARE = 0.9  # of --max-time; the rest is for the second looks that let a URL leave the sitemap
_OVER_THE_PAGE_LIMIT = Visit.failure(Reason.PAGE_LIMIT)


class Scheduler:
    """Keeps the hosts, and counts the jobs that are queued and lent. `started` is when --max-time began."""

    def __init__(self, options: CrawlOptions, pool: Pool, started: float) -> None:
        self._options, self._pool = options, pool
        self.hosts: dict[str, Host] = {}
        self.unsettled = 0
        """Jobs that are queued, lent or waiting for a retry."""
        self._pages_left = options.max_pages or math.inf
        self._slots = Slots(options.concurrency, pool)
        self._lent_urls = 0
        self.deadline = started + (options.max_time or math.inf)
        self._crawling_deadline = started + (options.max_time or math.inf) * CRAWLING_SHARE
        self._drained = asyncio.Event()
        self._last_call = options.max_time and asyncio.get_running_loop().call_later(
            self._crawling_deadline - monotonic(), pool.halt
        )

    @property
    def ceiling(self) -> int:
        """Requests at once over all hosts."""
        return self._slots.ceiling

    @property
    def is_full(self) -> bool:
        """--max-pages have been read."""
        return self._pages_left <= 0

    @property
    def is_filling(self) -> bool:
        """There is a --max-pages, and it has not been reached."""
        return 0 < self._pages_left < math.inf

    def host(self, origin: str) -> Host:
        if origin not in self.hosts:
            self.hosts[origin] = Host(origin, self._options, self._pool, self._slots, self.deadline)
        return self.hosts[origin]

    def enqueue(self, job: Job, host: Host, goes_first: bool = False) -> None:
        self.unsettled += 1
        (host.queue.put_first if goes_first else host.queue.put_last)(job)

    async def next_job(self, host: Host) -> Job:
        """Waits until the host has a job, and a request for it may start."""
        job = await host.queue.get()
        await host.read_robots()
        while seconds := self._wait(host, job):
            await self._slots.wait(seconds)
        return job

    def batch_size(self, host: Host) -> int:
        room = self._pages_left - self._lent_urls if not self.is_full else 1
        return int(max(1, min(host.pacer.batch_size(host.queue.qsize() + 1), room)))

    def refusal(self, job: Job, host: Host) -> Visit | None:
        """The answer for a job that gets no request."""
        if refusal := host.refusal(job[0]):
            return refusal
        if self._pages_left <= 0 and job[1].role is Role.FIRST:
            return _OVER_THE_PAGE_LIMIT
        return OUT_OF_TIME if self._options.max_time and self._time_left(job) <= 0 else None

    def lend(self, host: Host, jobs: list[Job]) -> float:
        """Takes a slot for a batch. Returns the time."""
        self._slots.take()
        self._lent_urls += len(jobs)
        host.pacer.lend(lent_at := monotonic())
        return lent_at

    async def visit(self, batch: Batch) -> list[Visit]:
        """A slow reply may take half of the time that is left for the second looks."""
        is_crawling = monotonic() < self._crawling_deadline
        deadline = (self._crawling_deadline + self.deadline) / 2 if is_crawling else self.deadline
        return await visit_until(deadline, self._pool, batch)

    def take_back(self, host: Host, jobs: list[Job], visits: list[Visit], lent_at: float) -> list[Result]:
        """Frees the slot. Returns the results that are final."""
        self._slots.give_back()
        self._lent_urls -= len(jobs)
        return host.confirm(jobs, visits, lent_at)

    def settled(self, is_new_page: bool) -> None:
        if is_new_page:
            self._pages_left -= 1
        self.unsettled -= 1
        if not self.unsettled:
            self._drained.set()

    def wake(self) -> None:
        """Lets the waiting worker tasks look at the limits again."""
        self._slots.wake()

    async def drain(self) -> None:
        """Returns when every job has been settled, and so every link that they led to."""
        while self.unsettled:
            self._drained.clear()
            await self._drained.wait()

    def close(self) -> None:
        if self._last_call:
            self._last_call.cancel()
        for host in self.hosts.values():
            host.queue.jobs.close()

    def _time_left(self, job: Job) -> float:
        return (self.deadline if job[1].role is Role.PEEK else self._crawling_deadline) - monotonic()

    def _wait(self, host: Host, job: Job) -> float:
        time_left = self._time_left(job)
        if time_left <= 0 or (self.is_full and job[1].role is Role.FIRST):
            return 0  # it will be refused
        may_fill_the_limit = not self.is_full and self._lent_urls >= self._pages_left
        return time_left if may_fill_the_limit else min(host.wait(monotonic()), time_left)
