"""The crawl's loop: take from the queue, visit, store, judge, follow, emit."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice
from time import monotonic
from typing import TYPE_CHECKING

from crawler.engine.announcer import Announcer
from crawler.engine.frontier import Frontier, Outcome
from crawler.engine.host import Host
from crawler.engine.scheduler import Scheduler
from crawler.events import Events
from crawler.judge.jobs import START, Job, Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record, record_of
from crawler.options.crawl import CrawlOptions
from crawler.results import NOT_REACHED, Page, Reason
from crawler.rules.scope import Scope
from crawler.spill.mapping import DiskMap
from crawler.urls import origin_of
from crawler.worker.messages import Batch, Order, Validators, Visit

if TYPE_CHECKING:
    from crawler.state.store import State

_STEPS_IN_A_TURN = 256  # of work that needs no request, before other tasks get their turn


@dataclass
class _Tasks:
    """One host's worker tasks. One is added whenever all are busy, so their number follows the host's pace."""

    running: list[asyncio.Task[None]] = field(default_factory=list)
    idle: int = 0
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """Held by the task that takes the next batch."""


class Loop:
    """The bounded pool of worker tasks. Without `follows`, it visits only the URLs that it is given."""

    def __init__(
        self,
        scope: Scope,
        options: CrawlOptions,
        scheduler: Scheduler,
        frontier: Frontier,
        judge: Judge,
        state: "State | None",
        announcer: Announcer,
        events: Events,
        follows: bool,
    ) -> None:
        self._scope, self._options, self._follows = scope, options, follows
        self._scheduler, self._frontier, self._judge = scheduler, frontier, judge
        self._state, self._announcer, self._events = state, announcer, events
        self._tasks: dict[Host, _Tasks] = {}
        self._cookie_loops: dict[str, tuple[str, ...]] = {}
        self.deadline = scheduler.deadline
        self.goes_first: Callable[[str], bool] | None = None
        """Picks the URLs that jump the queue."""
        self.visited: dict[str, Visit] = {}
        """Visits that were made before the loop began, and need not be repeated."""
        self.peeks = DiskMap[Visit](block=500)
        """The latest answer to each job with Role.PEEK."""

    async def _work(self, host: Host, tasks: _Tasks) -> None:
        """One worker task: it takes a batch, has it visited, and finishes each job, which mostly means `settle`."""
        scheduler = self._scheduler
        while True:
            async with tasks.turn:
                jobs, batch = await self._take(host)
                lent_at = scheduler.lend(host, jobs)
            tasks.idle -= 1
            if not tasks.idle and len(tasks.running) < scheduler.ceiling:
                self._add_worker(host)
            visits = await scheduler.visit(batch)
            self._announcer.count_requests(batch.urls, visits)
            for job, visit in scheduler.take_back(host, jobs, visits, lent_at):
                self._finish(job, visit, host)
            await self._end_turn(host)
            tasks.idle += 1

    def settle(self, job: Job, visit: Visit, host: Host) -> Visit:
        """What happens to each answer."""
        url = job[0]
        if self._state:
            visit = self._state.store(url, visit)
        visit = self._with_own_urls(visit)
        record, finding = self._judge.observe(job, visit, host.search_engine_ban(url))
        if self._follows:
            self.accept(self._frontier.follow(job, visit, finding))
        self._announcer.visited(job, record, finding)
        if record.reason is Reason.REDIRECT and self._follows:
            self._retry_with_cookies(job)
        return visit

    def accept(self, outcomes: Iterable[Outcome | None]) -> None:
        """Queues the jobs, and emits the pages that were refused."""
        for outcome in outcomes:
            if isinstance(outcome, Page):
                self._announcer.conclude(outcome)
            elif outcome:
                host = self.host_of(outcome[0])
                self._scheduler.enqueue(outcome, host, self.goes_first is not None and self.goes_first(outcome[0]))
                if host not in self._tasks:
                    self._add_worker(host)

    async def feed(self, outcomes: Iterable[Outcome | None]) -> bool:
        """`accept` for any number of outcomes, with back-pressure from the handlers. False if there were none."""
        count = 0
        for count, outcome in enumerate(outcomes, 1):
            if outcome:
                self.accept([outcome])
            if count % _STEPS_IN_A_TURN == 0:
                await self._events.deliver()
                await asyncio.sleep(0)
        await self._events.deliver()
        return count > 0

    async def drain(self) -> None:
        """Returns when nothing is queued, and the frontier has nothing more to give."""
        await self._scheduler.drain()
        while not self._scheduler.is_full and await self.feed(self._frontier.next_round()):
            await self._scheduler.drain()

    async def peek(self, urls: Iterable[str]) -> None:
        """Requests the URLs at the crawl's pace, and leaves their answers in `peeks`."""
        await self.feed((url, Via(role=Role.PEEK)) for url in urls)
        await self._scheduler.drain()

    def peeked(self, url: str) -> Record:
        visit = self._with_own_urls(self._peeked_visit(url))
        return record_of((url, Via()), visit, self.host_of(url).search_engine_ban(url))

    def peeked_links(self, url: str) -> list[str]:
        return self._with_own_urls(self._peeked_visit(url)).links_to_follow.split("\n")

    def settle_peeked(self, job: Job) -> None:
        """Makes the latest peek at a URL its answer."""
        self.settle(job, self._peeked_visit(job[0]), self.host_of(job[0]))

    def _peeked_visit(self, url: str) -> Visit:
        visit = self.peeks.get(url)
        assert visit
        return visit

    def host_of(self, url: str) -> Host:
        return self._scheduler.host(origin_of(url))

    def stop(self) -> None:
        for tasks in self._tasks.values():
            for task in tasks.running:
                task.cancel()

    async def _take(self, host: Host) -> tuple[list[Job], Batch]:
        """Waits for the host's turn. Returns the next jobs that need a request, and their batch."""
        while True:
            jobs, orders = self._fill_batch(await self._scheduler.next_job(host), host)
            if jobs:
                return jobs, self._batch(jobs, orders, host)
            await self._end_turn(host)
            await asyncio.sleep(0)

    def _fill_batch(self, first: Job, host: Host) -> tuple[list[Job], dict[str, Order]]:
        """Jobs that need no request are finished on the way."""
        scheduler = self._scheduler
        jobs: list[Job] = []
        orders: dict[str, Order] = {}
        size = scheduler.batch_size(host)
        for job in chain([first], islice(host.queue.take_each(), _STEPS_IN_A_TURN)):
            known = scheduler.refusal(job, host) or self._recall(job)
            if isinstance(known, Visit):
                self._finish(job, known, host)
                if self._options.max_pages and not scheduler.is_full:  # there may be less room now
                    break
                continue
            jobs.append(job)
            if order := self._order(job, known):
                orders[job[0]] = order
            if len(jobs) >= size:
                break
        return jobs, orders

    def _recall(self, job: Job) -> Visit | Validators | None:
        """An answer that needs no request, or else the validators of an earlier one."""
        url, via = job
        if via.role is Role.PEEK or url in self._cookie_loops:
            return None
        if url in self.visited:
            return self.visited.pop(url)
        must_ask = via.role is Role.AGAIN or via.found_in == START
        return self._state.recall(url, must_ask) if self._state else None

    def _order(self, job: Job, validators: Validators | None) -> Order | None:
        url = job[0]
        needs_content = self._judge.needs_content(job)
        is_spot_check = not needs_content and self._judge.novelty.wants_spot_check(url, monotonic())
        if needs_content or is_spot_check or validators or self._cookie_loops:
            return Order(validators, needs_content, self._cookie_loops.get(url, ()), is_spot_check=is_spot_check)
        return None

    def _batch(self, jobs: list[Job], orders: dict[str, Order], host: Host) -> Batch:
        return Batch(
            [url for url, _ in jobs],
            orders,
            host.pacer.gap,
            keeps_links=self._state is not None or self._events.reads_links,
            repeats_links=self._options.max_depth is not None,  # too deep now, but perhaps not from a later seed
            soft_404_title=self._judge.soft_404s.title_words,
        )

    def _finish(self, job: Job, visit: Visit, host: Host) -> None:
        """Ends a job that came through the queue."""
        role, reason = job[1].role, visit.facts.reason
        is_new_page = False
        if role is Role.PEEK:
            self.peeks[job[0]] = visit
        elif role is Role.FIRST:
            is_new_page = self.settle(job, visit, host).facts.reason is None
        elif reason is Reason.TIME_LIMIT and self._state:
            self._state.schedule.note_out_of_time()
        else:
            is_still_a_loop = reason is Reason.REDIRECT and job[0] in self._cookie_loops
            if reason not in NOT_REACHED and not is_still_a_loop:  # otherwise the first answer stands
                self.settle(job, visit, host)
        self._scheduler.settled(is_new_page)

    async def _end_turn(self, host: Host) -> None:
        while host.wants_check:
            for job, visit in await host.check():
                self._finish(job, visit, host)
        self._scheduler.wake()
        await self._events.deliver()

    def _with_own_urls(self, visit: Visit) -> Visit:
        """Links that name the site in another of its forms, such as without `www.`, are links to the site."""
        facts, scope = visit.facts, self._scope
        urls = facts.links or visit.links_to_follow
        if facts.target or facts.nofollow_links:
            urls = f"{urls} {facts.target} {facts.nofollow_links}"
        if not (urls and scope.has_aliases(urls)):
            return visit
        facts = facts._replace(
            target=facts.target and scope.own(facts.target),
            links=scope.own_lines(facts.links),
            nofollow_links=scope.own_lines(facts.nofollow_links),
        )
        return visit._replace(facts=facts, links_to_follow=scope.own_lines(visit.links_to_follow))

    def _retry_with_cookies(self, job: Job) -> None:
        """Redirects that go round in a ring and set a cookie may let a browser through."""
        url, via = job
        if url not in self._cookie_loops and (ring := self._judge.pointers.cookie_loop(url)):
            self._cookie_loops |= dict.fromkeys(ring, ring)
            self.accept((member, via._replace(role=Role.AGAIN)) for member in ring)

    def _add_worker(self, host: Host) -> None:
        tasks = self._tasks.setdefault(host, _Tasks())
        tasks.idle += 1
        tasks.running.append(self._events.run_beside(self._work(host, tasks)))
