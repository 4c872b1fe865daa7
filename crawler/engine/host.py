"""One origin: its queue, robots.txt, pace and health."""

import asyncio
import logging
import math
from collections.abc import Iterator
from time import monotonic

from crawler.engine.health import Health
from crawler.engine.pacing import Pacer
from crawler.engine.slots import Slots
from crawler.judge.jobs import Job
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import Pool
from crawler.reasons import Reason
from crawler.rules.directives import product_token
from crawler.rules.retry import LONGEST_WAIT, NOTICEABLE_WAIT, Fault, retry_delay
from crawler.rules.robots import Robots
from crawler.spill.queue import DiskQueue
from crawler.worker.messages import Batch, Facts, Order, Visit

log = logging.getLogger("crawler")

ROBOTS_LIFETIME = 24 * 3600  # RFC 9309 allows a copy to be used for so long
_SAY_AGAIN_AFTER = 60.0  # seconds before a slow-down is announced once more
_LONG_CRAWL = 2 * 3600
OUT_OF_TIME = Visit.failure(Reason.TIME_LIMIT, "not reached within --max-time")

Result = tuple[Job, Visit]


async def visit_until(deadline: float, pool: Pool, batch: Batch) -> list[Visit]:
    """`pool.visit`, but a reply that has not come by `deadline` is not waited for."""
    if deadline == math.inf:  # even a timeout of None costs as much as a page
        return await pool.visit(batch)
    try:
        async with asyncio.timeout(deadline - monotonic()):
            return await pool.visit(batch)
    except TimeoutError:
        return [OUT_OF_TIME]


class JobQueue(asyncio.Queue[Job]):
    """A queue that never blocks whoever adds to it, since workers both fill and drain it. Its middle lives on disk."""

    def _init(self, maxsize: int) -> None:
        self._queue = self.jobs = DiskQueue[Job](block=16_000)
        self._urgent = False

    def _put(self, job: Job) -> None:
        (self.jobs.appendleft if self._urgent else self.jobs.append)(job)

    def take_each(self) -> Iterator[Job]:
        """The jobs that are there, for as long as the caller takes them."""
        while self.jobs:
            yield self.jobs.popleft()

    def put_last(self, job: Job) -> None:
        if self.jobs:  # only one task at a time takes jobs, so it has been woken already
            self.jobs.append(job)
        else:
            self.put_nowait(job)

    def put_first(self, job: Job) -> None:
        self._urgent = True
        self.put_nowait(job)
        self._urgent = False


class Host:
    """Carries out what the pacer and the health decide for one origin. No request starts after `deadline`."""

    def __init__(self, origin: str, options: CrawlOptions, pool: Pool, slots: Slots, deadline: float) -> None:
        self.origin, self._options, self._pool = origin, options, pool
        self._slots, self._deadline = slots, deadline
        self.queue = JobQueue()
        self.pacer = Pacer(options.concurrency, options.rate, options.render)
        self.health = Health[Result]()
        self.robots = Robots()
        self.down: Visit | None = None
        """Once set, the answer for every URL that is left."""
        self._search_engine_robots: Robots | None = None  # None where it has the same rules as we do
        self._has_robots = False
        self._reading_robots = asyncio.Lock()
        self._robots_expire = math.inf if options.ignore_robots else -math.inf
        self._slow_down_said_at = -math.inf
        self._said_long_crawl = self._bans_something = False

    async def read_robots(self) -> None:
        """Does nothing while the last reading is fresh."""
        if monotonic() >= self._robots_expire:
            async with self._reading_robots:
                if monotonic() >= self._robots_expire:  # or another task has read it meanwhile
                    await self._fetch_robots()

    async def has_late_rules(self) -> bool:
        """Reads a robots.txt again that seemed to ban nothing. True if it does after all."""
        if self._bans_something or self._options.ignore_robots:
            return False
        await self._fetch_robots()
        return self._bans_something

    async def _fetch_robots(self) -> None:
        url = f"{self.origin}/robots.txt"
        visit = await self._visit_now(url, Order(is_robots=True))
        self._robots_expire = monotonic() + ROBOTS_LIFETIME
        if visit.facts.reason is None:
            self._obey(url, visit.robots_txt)
        elif self._has_robots:
            return  # the rules that were read before stand
        elif visit is OUT_OF_TIME:
            self.down = visit
        else:
            kind = visit.fault.kind if visit.fault else ""
            self._give_up(f"{url}: {visit.facts.detail}", kind or "robots")

    def refusal(self, url: str) -> Visit | None:
        """The answer for a URL that must not be requested, or need not be."""
        if ban := self.robots.ban(url):
            return Visit.failure(Reason.ROBOTS, ban)
        return self.down

    def search_engine_ban(self, url: str) -> str | None:
        ban = self._search_engine_robots and self._search_engine_robots.ban(url)
        return f"{ban} (for {self._options.search_engine})" if ban else None

    async def look(self, url: str, is_probe: bool = False) -> Visit | None:
        """A page and its content, outside the queue. None if robots.txt bans it, or the host is down."""
        await self.read_robots()
        return None if self.refusal(url) else await self._visit_now(url, Order(wants_content=True), is_probe)

    async def _visit_now(self, url: str, order: Order, is_probe: bool = False) -> Visit:
        """One URL outside the queue, with its retries. A probe is retried only if the host says that it is busy."""
        failures = 0
        while True:
            visit = await self._visit_once(url, order)
            fault, failures = visit.fault, failures + 1
            if fault is None:
                if visit.facts.size and not is_probe:
                    self.health.answered(url, is_page=True, now=monotonic())
                return visit
            if is_probe and not fault.says_busy:
                return visit
            delay = retry_delay(fault, failures)
            if delay is None:
                return self._named_if_too_long(self.origin if is_probe else url, visit)
            self._pause(delay)

    def confirm(self, jobs: list[Job], visits: list[Visit], lent_at: float) -> list[Result]:
        """Takes a batch back. Returns the results that are final; the other jobs are queued again."""
        now, pacer, health = monotonic(), self.pacer, self.health
        pacer.take_back()
        for job in reversed(jobs[len(visits) :]):
            self.queue.put_first(job)
        if replies := [visit for visit in visits if not visit.fault]:
            pacer.answered([each.seconds for each in replies], [each.waited for each in replies], lent_at, now)
        final = []
        for result in zip(jobs, visits, strict=False):
            (url, _), visit = result
            if visit.fault:
                self._react(result, visit.fault, lent_at, now)
                continue
            final.append(result)
            if health.answered(url, visit.facts.reason is None, now):
                self._slow_down(now, now)
        if final or self.down:  # the host has answered since `lent_at`, or never will
            final += self._take_failures(lent_at)
        return final

    @property
    def wants_check(self) -> bool:
        return self.health.wants_check(is_idle=self.queue.empty() and not self.pacer.busy)

    async def check(self) -> list[Result]:
        """Asks for a page that has worked, until it is clear whether the host is at fault. Returns what is final."""
        began, is_said = monotonic(), False
        self.health.begin_check(began)
        while url := self.health.next_control():
            visit = await self._visit_once(url, Order())
            if visit.fault is None:
                break
            wait = self.health.check_failed(visit.fault, monotonic())
            if wait is None:
                log.warning("Giving up on %s, which has stopped answering: %s.", self.origin, visit.facts.detail)
                self._give_up(f"host down: {visit.facts.detail}", visit.fault.kind)
                break
            if not is_said and monotonic() + wait - began > NOTICEABLE_WAIT:
                is_said = True
                log.warning("%s has stopped answering (%s); waiting for it.", self.origin, visit.facts.detail)
            self.pacer.pause_until(monotonic() + wait)
        if self.health.end_check(monotonic()):
            self._slow_down(monotonic(), monotonic())
        return self._take_failures(monotonic())

    def wait(self, now: float) -> float:
        """Seconds until the next batch may start; infinite if something else must end first."""
        if self.down:
            return 0
        if self.health.is_checking:
            return math.inf
        gap = self.pacer.gap
        if gap and gap * self.queue.qsize() > _LONG_CRAWL and not self._said_long_crawl:
            self._said_long_crawl = True
            log.warning("At one request in %.3g s, the pages found so far take over two hours.", gap)
        return self._wait_for_slot(now)

    async def _visit_once(self, url: str, order: Order) -> Visit:
        while True:
            now = monotonic()
            if now + self.pacer.pause(now) > self._deadline:
                return OUT_OF_TIME
            if wait := self._wait_for_slot(now):
                await self._slots.wait(wait)
                continue
            self._slots.take()
            self.pacer.lend(now)
            try:
                visits = await visit_until(
                    self._deadline, self._pool, Batch([url], {url: order}, self.pacer.gap, True, True)
                )
            finally:
                self.pacer.take_back()
                self._slots.give_back()
            if visits:  # or else its worker died
                return visits[0]

    def _wait_for_slot(self, now: float) -> float:
        return math.inf if self._slots.are_all_taken else self.pacer.wait(now)

    def _obey(self, url: str, text: str) -> None:
        token, search_engine = product_token(self._options.user_agent), self._options.search_engine
        self.robots, self._bans_something = Robots(text, token), "disallow" in text.lower()
        self._has_robots = True
        names_either = token in text.lower() or search_engine.partition("-")[0] in text.lower()
        self._search_engine_robots = Robots(text, search_engine) if names_either else None
        delay = self.robots.delay
        if delay > LONGEST_WAIT:
            self._give_up(f"{url} asks for a Crawl-delay of {delay:g} s, which would take days", "robots")
        elif delay:
            log.warning("%s asks for a Crawl-delay of %g s: at most %.0f pages an hour.", url, delay, 3600 / delay)
            self.pacer.keep_delay(delay)

    def _give_up(self, detail: str, kind: str) -> None:
        self.down = Visit(Facts(reason=Reason.UNREACHABLE, detail=detail), fault=Fault(kind=kind))

    def _react(self, result: Result, fault: Fault, lent_at: float, now: float) -> None:
        job, visit = result
        reaction = self.health.failed(job[0], fault, (job, self._named_if_too_long(job[0], visit)), now)
        self._pause(reaction.pause)
        if reaction.slow_down:
            self._slow_down(lent_at, now)
        if fault.is_refusal and (reaction.slow_down or reaction.pause or self.wants_check):
            self._pool.halt()
        if reaction.retry_in is not None:
            asyncio.get_running_loop().call_later(
                min(reaction.retry_in, self._deadline - now), self.queue.put_first, job
            )

    def _take_failures(self, answered_since: float) -> list[Result]:
        failures = self.health.take_final(answered_since)
        for job, _ in self.health.take_retries():
            self.queue.put_first(job)
        # A 403 from a host that is down says nothing about the page.
        return [(job, self.down if self.down and visit.facts.status == 403 else visit) for job, visit in failures]

    def _pause(self, seconds: float) -> None:
        now = monotonic()
        if seconds > self.pacer.pause(now) + NOTICEABLE_WAIT:
            log.warning("%s asks us to wait %.0f s (Retry-After).", self.origin, seconds)
        self.pacer.pause_until(now + seconds)

    def _slow_down(self, lent_at: float, now: float) -> None:
        self.pacer.refused(lent_at, now)
        delays_the_crawl = self.pacer.gap * self.queue.qsize() > NOTICEABLE_WAIT
        if delays_the_crawl and now - self._slow_down_said_at > _SAY_AGAIN_AFTER:
            self._slow_down_said_at = now
            log.warning("%s is refusing requests; slowing down to %.3g a second.", self.origin, 1 / self.pacer.gap)

    def _named_if_too_long(self, url: str, visit: Visit) -> Visit:
        if not visit.fault or visit.fault.retry_after <= LONGEST_WAIT:
            return visit
        detail = f"{visit.facts.detail} with Retry-After of {visit.fault.retry_after:.0f} s"
        log.warning("%s answers %s; not waiting that long.", url, detail)
        return visit._replace(facts=visit.facts._replace(detail=detail))
