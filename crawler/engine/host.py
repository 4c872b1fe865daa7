"""One origin's queue, robots.txt and pace, and the question behind every fault: is it the page, or the host?"""

import asyncio
import logging
from collections import Counter
from dataclasses import replace
from time import monotonic

from crawler.engine.frontier import Job, JobQueue
from crawler.engine.pacing import Pacer
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import Pool
from crawler.results import Reason
from crawler.rules.directives import product_token
from crawler.rules.retry import LASTING_KINDS, LONGEST_WAIT, RETRIES, back_off
from crawler.rules.robots import Robots
from crawler.worker.messages import Batch, Note, Visit

log = logging.getLogger("crawler")

PATIENCE = 20.0  # seconds without any answer before a host counts as down
PATIENCE_WHEN_THROTTLED = 120.0  # limits are often by the minute
THROTTLED_RETRIES = 6
_FAULTS_IN_A_ROW = 8
_RUN_OF_403 = 3
_MOST_PARDONS = 4

Result = tuple[Job, Visit]


class Host:
    def __init__(self, origin: str, options: CrawlOptions, pool: Pool) -> None:
        self.origin, self._options, self._pool = origin, options, pool
        self.queue = JobQueue()
        self.pacer = Pacer(options.concurrency, options.rate, options.render)
        self.robots = Robots()
        self.down: Visit | None = None
        """Once set, the answer for every URL that is left."""
        self.probing = False
        self._knows_robots = options.ignore_robots
        self._failures: Counter[str] = Counter()
        self._pardons: Counter[str] = Counter()
        self._refused: set[str] = set()
        self._suspects: list[tuple[Result, float]] = []  # out of retries, unless the host turns out to be at fault
        self._good_url: str | None = None
        self._faults_in_a_row = 0
        self._throttles_until = 0.0  # a refused page has lately come through, so refusals are about load

    async def read_robots(self) -> None:
        if self._knows_robots:
            return
        self._knows_robots = True
        url = f"{self.origin}/robots.txt"
        visit = await self._visit(url, Note(is_robots=True))
        if visit.reason:
            self.down = replace(visit, status=0, detail=f"{url}: {visit.detail}", fault=visit.fault or "robots")
            return
        self.robots = Robots(visit.data or "", product_token(self._options.user_agent))
        delay = self.robots.delay
        if delay > LONGEST_WAIT:
            detail = f"{url} asks for a Crawl-delay of {delay:g} s, which would take days"
            self.down = Visit(0, Reason.UNREACHABLE, detail, fault="robots")
        elif delay:
            log.warning("%s asks for a Crawl-delay of %g s: at most %.0f pages an hour.", url, delay, 3600 / delay)
            self.pacer.keep_delay(delay)

    async def visit_now(self, url: str, note: Note, retries: int = RETRIES) -> Visit:
        """One URL outside the queue, at the host's pace and with its retries."""
        failures = 0
        while True:
            while pause := self.pacer.pause(monotonic()):
                await asyncio.sleep(pause)
            self.pacer.lend(monotonic())
            visit = await self._visit(url, note)
            self.pacer.take_back()
            failures += 1
            allowed = THROTTLED_RETRIES if retries and (visit.status == 429 or visit.retry_after) else retries
            if not self._may_retry(url, visit) or failures > allowed:
                return visit
            await asyncio.sleep(back_off(failures))

    def confirm(self, jobs: list[Job], visits: list[Visit], lent_at: float) -> list[Result]:
        """Takes a batch back. Returns the results that are final; the other jobs will be lent again."""
        now, pacer, final = monotonic(), self.pacer, []
        pacer.take_back()
        for job in reversed(jobs[len(visits) :]):
            self.queue.put_first(job)
        for result in zip(jobs, visits, strict=False):
            (url, _), visit = result
            if visit.reason is Reason.UNREACHABLE or visit.status == 403:
                self._fault(result, lent_at, now)
                continue
            final.append(result)
            pacer.answered(visit.seconds, visit.waited, lent_at, now)
            self._faults_in_a_row = 0
            if visit.reason is None:
                self._good_url = url
            if self._failures:
                if url in self._refused:
                    self._throttles_until = now + 30
                self._forget(url)
        if self._suspects and (final or self.down):
            final += self._convict(before=now + 1 if self.down else lent_at)
        return final

    @property
    def in_doubt(self) -> bool:
        idle = self.queue.empty() and not self.pacer.busy
        return not self.probing and (self._faults_in_a_row >= _FAULTS_IN_A_ROW or (idle and bool(self._suspects)))

    async def probe(self) -> list[Result]:
        """Asks for a page that worked before, for as long as it takes to tell whether the host is at fault."""
        self.probing, started, failures = True, monotonic(), 0
        only_forbidden = all(visit.status == 403 for (_, visit), _ in self._suspects)
        worth_asking = not only_forbidden or max(len(self._suspects), self._faults_in_a_row) >= _RUN_OF_403
        while worth_asking and self._good_url and not self.down:
            visit = await self.visit_now(self._good_url, Note(), retries=0)
            if visit.reason is not Reason.UNREACHABLE and visit.status != 403:
                break
            failures += 1
            patience = PATIENCE_WHEN_THROTTLED if visit.status == 429 else PATIENCE
            if visit.retry_after:
                patience = LONGEST_WAIT - visit.retry_after
            if monotonic() - started > patience:
                log.warning("Giving up on %s, which has stopped answering: %s.", self.origin, visit.detail)
                self.down = replace(visit, status=0, reason=Reason.UNREACHABLE, detail=f"host down: {visit.detail}")
            else:
                self.pacer.pause_until(monotonic() + min(back_off(failures), 4))
        self.probing, self._faults_in_a_row = False, 0
        if failures and not self.down:
            self.pacer.refused(monotonic(), monotonic())
            self._throttles_until = monotonic() + 30
            self._failures = Counter(dict.fromkeys(self._failures, 0))
            unpardoned = self._pardon([result for result, _ in self._suspects], _MOST_PARDONS)
            self._suspects = [(result, 0.0) for result in unpardoned]
        return self._convict(before=monotonic() + 1)

    async def _visit(self, url: str, note: Note) -> Visit:
        while not (visits := await self._pool.visit(Batch([url], {url: note}, self.pacer.gap))):
            pass  # its worker died
        return visits[0]

    def _may_retry(self, url: str, visit: Visit) -> bool:
        """Also keeps the Retry-After, for the whole host."""
        wait, now = visit.retry_after, monotonic()
        if wait > LONGEST_WAIT:
            visit.detail += f" with Retry-After of {wait:.0f} s"
            log.warning("%s answers %s; not waiting that long.", url, visit.detail)
            return False
        if wait > 10 and wait > self.pacer.pause(now) + 10:
            log.warning("%s asks us to wait %.0f s (Retry-After).", self.origin, wait)
        self.pacer.pause_until(now + wait)
        return visit.reason is Reason.UNREACHABLE and visit.fault not in LASTING_KINDS

    def _fault(self, result: Result, lent_at: float, now: float) -> None:
        job, visit = result
        url, throttles = job[0], now < self._throttles_until
        self._faults_in_a_row += _FAULTS_IN_A_ROW if visit.retry_after > LONGEST_WAIT else 1
        self._failures[url] += 1
        failures, retries = self._failures[url], RETRIES if self._may_retry(url, visit) else 0
        if visit.status in (403, 429, 503) or visit.fault == "timeout":
            self._refused.add(url)
            if visit.status == 429 or throttles or (failures == 1 and visit.status != 403):
                self.pacer.refused(lent_at, now)
                self._pool.halt()
            if (visit.status == 429 or (throttles and visit.status)) and visit.retry_after <= LONGEST_WAIT:
                retries = THROTTLED_RETRIES
        if failures <= retries and not self.down:
            asyncio.get_running_loop().call_later(min(back_off(failures), 2), self.queue.put_first, job)
        else:
            self._suspects.append((result, now))

    def _pardon(self, results: list[Result], most: int) -> list[Result]:
        """Queues them again; returns those that have had `most` pardons already."""
        refused = []
        for job, visit in results:
            self._pardons[job[0]] += 1
            if self._pardons[job[0]] > most:
                refused.append((job, visit))
            else:
                self.queue.put_first(job)
        return refused

    def _convict(self, before: float) -> list[Result]:
        """The host has answered since `before`, or never will: earlier faults are final."""
        guilty = [result for result, at in self._suspects if at < before]
        forbidden = [result for result in guilty if result[1].status == 403]
        if self.down:
            guilty = [(job, self.down if visit.status == 403 else visit) for job, visit in guilty]
        elif forbidden and sum(visit.status == 403 for (_, visit), _ in self._suspects) >= _RUN_OF_403:
            # A block may have come and gone between two of our requests.
            guilty = [result for result in guilty if result[1].status != 403] + self._pardon(forbidden, 1)
        self._suspects = [suspect for suspect in self._suspects if suspect[1] >= before]
        for (url, _), _ in guilty:
            self._forget(url)
        return guilty

    def _forget(self, url: str) -> None:
        del self._failures[url], self._pardons[url]
        self._refused.discard(url)
