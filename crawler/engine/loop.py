"""The crawl's loop: take from the queue, visit, store, judge, follow, emit."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

from crawler.engine.aliases import with_own_urls
from crawler.engine.announcer import Announcer
from crawler.engine.bookkeeper import Bookkeeper
from crawler.engine.frontier import Frontier, Outcome
from crawler.engine.host import Host
from crawler.engine.orders import Orders
from crawler.engine.scheduler import Scheduler
from crawler.events import Events, Failed, Listed, MissingBody, Skipped, WrongContentType
from crawler.judge.jobs import Job, Role
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.reasons import FAILURES, NOT_REACHED, Reason
from crawler.results import Page
from crawler.rules.scope import Scope
from crawler.spill.mapping import DiskMap
from crawler.urls import origin_of
from crawler.worker.messages import Batch, Order, Visit
lazy from crawler.state.store import State

_STEPS_IN_A_TURN = 256  # of work that needs no request, before other tasks get their turn
_WITH_OWN_EVENT = {Reason.MISSING_BODY: MissingBody, Reason.NOT_HTML: WrongContentType}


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
        scheduler: Scheduler,
        frontier: Frontier,
        orders: Orders,
        judge: Judge,
        state: State | None,
        bookkeeper: Bookkeeper,
        events: Events,
        follows: bool,
    ) -> None:
        self._scope, self._follows = scope, follows
        self._scheduler, self._frontier, self._orders, self._judge = scheduler, frontier, orders, judge
        self._state, self._bookkeeper, self._events = state, bookkeeper, events
        self._announcer = Announcer(events, judge)
        self._tasks: dict[Host, _Tasks] = {}
        self.deadline = scheduler.deadline
        self.goes_first: Callable[[str], bool] | None = None
        """Picks the URLs that jump the queue."""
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
            visits = await scheduler.visit(batch)  # which is `Worker.visit`, mostly in another process
            self._bookkeeper.note_requests(batch.urls, visits)
            for job, visit in scheduler.take_back(host, jobs, visits, lent_at):
                self._finish(job, visit, host)
            await self._end_turn(host)
            tasks.idle += 1

    def settle(self, job: Job, visit: Visit, host: Host) -> Visit:
        """What happens to each answer: it is stored, shown to the judge, and its links are followed."""
        url, via = job
        if self._state:
            visit = self._state.store(url, visit)
        visit = with_own_urls(visit, self._scope)
        record, finding = self._judge.observe(job, visit, host.search_engine_ban(url))
        if self._follows:
            self.accept(self._frontier.follow(job, visit, finding))
        if via.role is Role.FIRST:
            self._bookkeeper.note_answer(record)
        if self._announcer.has_listeners:
            self._announcer.tell_unless_in_doubt(record, finding)
        if record.reason is Reason.REDIRECT and self._follows:
            self.accept(self._orders.retries_with_cookies(job))
        return visit

    def accept(self, outcomes: Iterable[Outcome | None]) -> None:
        """Queues the jobs, and emits the pages that were refused."""
        for outcome in outcomes:
            if isinstance(outcome, Page):
                self.emit(outcome)
            elif outcome:
                host = self.host_of(outcome[0])
                self._scheduler.enqueue(outcome, host, self.goes_first is not None and self.goes_first(outcome[0]))
                if host not in self._tasks:
                    self._add_worker(host)

    def emit(self, page: Page, record: Record | None = None) -> None:
        """Gives out a URL's final verdict; `SitemapExtension` listens for `Listed`. Only a queued URL has a record."""
        if self._announcer.has_listeners:
            self._announcer.tell(page)
        self._bookkeeper.note_verdict(page, record)
        if page.reason is None:
            self._events.emit(Listed, page)
            return
        if page.reason in _WITH_OWN_EVENT:
            self._events.emit(_WITH_OWN_EVENT[page.reason], page)
        self._events.emit(Failed if page.reason in FAILURES else Skipped, page)

    async def emit_all(self, verdicts: Iterable[tuple[Page, Record | None]]) -> None:
        """`emit` for any number of verdicts, with back-pressure from the handlers."""
        await self._in_turns(verdicts, lambda verdict: self.emit(*verdict))

    async def feed(self, outcomes: Iterable[Outcome | None]) -> bool:
        """`accept` for any number of outcomes, with back-pressure from the handlers. False if there were none.

        None stands for a step of long work that led to no outcome.
        """
        return await self._in_turns(outcomes, lambda outcome: self.accept([outcome])) > 0

    async def drain(self) -> None:
        """Returns when nothing is queued, and the frontier has nothing more to give."""
        await self._scheduler.drain()
        while not self._scheduler.is_full and await self.feed(self._frontier.next_round()):
            await self._scheduler.drain()

    def host_of(self, url: str) -> Host:
        return self._scheduler.host(origin_of(url))

    async def finish(self) -> None:
        """Stops once no event is on its way. Even when all is settled, a task may still be checking on its host."""
        await self._events.deliver()
        self.stop()

    def stop(self) -> None:
        for tasks in self._tasks.values():
            for task in tasks.running:
                task.cancel()

    async def _take(self, host: Host) -> tuple[list[Job], Batch]:
        """Waits for the host's turn. Returns the next jobs that need a request, and their batch."""
        while True:
            jobs, orders = self._fill_batch(await self._scheduler.next_job(host), host)
            if jobs:
                return jobs, self._orders.batch(jobs, orders, host.pacer.gap)
            await self._end_turn(host)
            await asyncio.sleep(0)

    def _fill_batch(self, first: Job, host: Host) -> tuple[list[Job], dict[str, Order]]:
        """Jobs that need no request are finished on the way."""
        scheduler = self._scheduler
        jobs: list[Job] = []
        orders: dict[str, Order] = {}
        size = scheduler.batch_size(host)
        for job in chain([first], islice(host.queue.take_each(), _STEPS_IN_A_TURN)):
            refusal = scheduler.refusal(job, host)  # by robots.txt, --max-pages or --max-time, or the host is down
            visit, validators = (refusal, None) if refusal else self._orders.recall(job)
            if visit:
                self._finish(job, visit, host)
                if scheduler.is_filling:  # there may be less room now
                    break
                continue
            jobs.append(job)
            if order := self._orders.order(job, validators):
                orders[job[0]] = order
            if len(jobs) >= size:
                break
        return jobs, orders

    def _finish(self, job: Job, visit: Visit, host: Host) -> None:
        """Ends a job that came through the queue."""
        role = job[1].role
        is_new_page = False
        if role is Role.FIRST:
            is_new_page = self.settle(job, visit, host).facts.reason is None
        elif role is Role.AGAIN:
            self._settle_again(job, visit, host)
        else:
            self.peeks[job[0]] = visit
        self._scheduler.settled(is_new_page)

    def _settle_again(self, job: Job, visit: Visit, host: Host) -> None:
        """The first answer stands, unless this one says more."""
        reason = visit.facts.reason
        if reason is Reason.TIME_LIMIT and self._state:
            self._state.schedule.note_out_of_time()
        is_still_a_loop = reason is Reason.REDIRECT and job[0] in self._orders.cookie_loops
        if reason not in NOT_REACHED and not is_still_a_loop:
            self.settle(job, visit, host)

    async def _end_turn(self, host: Host) -> None:
        while host.wants_check:
            for job, visit in await host.check():
                self._finish(job, visit, host)
        self._scheduler.wake()
        await self._events.deliver()

    async def _in_turns[Step](self, steps: Iterable[Step], take: Callable[[Step], None]) -> int:
        """Takes each step, and lets the handlers and other tasks run now and then. Returns the number of steps."""
        count = 0
        for count, step in enumerate(steps, 1):
            take(step)
            if count % _STEPS_IN_A_TURN == 0:
                await self._events.deliver()
                await asyncio.sleep(0)
        await self._events.deliver()
        return count

    def _add_worker(self, host: Host) -> None:
        tasks = self._tasks.setdefault(host, _Tasks())
        tasks.idle += 1
        tasks.running.append(self._events.run_beside(self._work(host, tasks)))
