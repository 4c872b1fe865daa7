"""The life of a crawl: what it opens, the events around it, and how it ends."""

import asyncio
import logging
from contextlib import AsyncExitStack
from itertools import count
from typing import TYPE_CHECKING

from crawler.engine import diagnosis
from crawler.engine.counters import Counters
from crawler.engine.phases import Crawl
from crawler.engine.plan import Plan
from crawler.engine.scheduler import Scheduler
from crawler.engine.second_look import BadNight
from crawler.engine.start import Site, SiteFinder
from crawler.errors import CrawlerError, OutputError
from crawler.events import Events, Finished, Finishing, Started
from crawler.options.crawl import CrawlOptions
from crawler.pools.opening import open_pool
from crawler.pools.pool import Pool
from crawler.results import CrawlFailed, Summary
from crawler.rules.scope import ExactUrls, Scope

if TYPE_CHECKING:
    from crawler.state.store import State

log = logging.getLogger("crawler")
_TICK = 0.01  # seconds; a second worker process should start soon after it would help
_TICKS_A_MEASUREMENT = 25


async def run_crawl(plan: Plan, options: CrawlOptions, must_list: bool = True) -> Summary:
    """Without `must_list`, it is enough that the crawl could read a page."""
    summary = Summary(plan.start)
    async with AsyncExitStack() as resources:
        try:
            async with asyncio.TaskGroup() as tasks:
                events = Events(tasks, resources)
                run = _Run(plan, options, summary, events)
                await run.crawl_and_publish(must_list)
                events.cancel_tasks()
        except BaseException as raised:
            error = _unwrapped(raised, summary)
            await run.finish_after(error)
            raise error from error.__cause__
        await run.finish()
    return summary


class _Run:
    """One call of `run_crawl`."""

    def __init__(self, plan: Plan, options: CrawlOptions, summary: Summary, events: Events) -> None:
        self._plan, self._options, self._summary, self._events = plan, options, summary, events
        self._counters = Counters(summary)
        self._state: State | None = None
        self._crawl: Crawl | None = None

    async def crawl_and_publish(self, must_list: bool) -> None:
        await self._start()
        site = None
        try:
            site = await self._run_crawl()
            found_enough = self._counters.listed if must_list else self._counters.crawled or self._plan.exact
            if not found_enough:
                raise CrawlFailed(diagnosis.why_empty(self._summary, site.last, self._options), self._summary)
            self._events.emit(Finishing, self._summary)
            await self._events.deliver()
        except CrawlerError as error:
            # An outage must not cost a half-done crawl its progress, but what was refused must not be resumed.
            is_refused = isinstance(error, BadNight) or (site is not None and not site.is_down)
            if self._state and is_refused:
                self._state.end_unpublished()
            raise
        if self._state:
            await self._end_state(self._state)

    async def finish(self) -> None:
        self._counters.measure([])
        self._events.emit(Finished, self._summary)
        await self._events.deliver()

    async def finish_after(self, error: BaseException) -> None:
        """A report gets the pages that were visited, unless a fault in a handler has stopped the crawl."""
        self._summary.error = (str(error) or repr(error)) if isinstance(error, Exception) else "interrupted"
        is_handlers_fault = isinstance(error, Exception) and not isinstance(error, CrawlerError)
        try:
            if self._crawl and self._options.report and not is_handlers_fault:
                await self._crawl.conclude()
        except Exception as another:  # the first error is the one to raise
            log.warning("While finishing: %s", another)
        self._events.drop_undelivered()
        try:
            await self.finish()
        except Exception as another:
            log.warning("While finishing: %s", another)

    async def _start(self) -> None:
        options, events = self._options, self._events
        if options.state:
            from crawler.state.store import State  # SQLite is slow to import

            self._state = events.resources.enter_context(State(options.state, self._plan.start, options))
        for extension in options.extensions:
            extension.attach(events)
        for kind, handler in options.on.items():
            events.on(kind, handler)
        events.emit(Started, self._summary)
        await events.deliver()

    async def _run_crawl(self) -> Site:
        plan, options, summary = self._plan, self._options, self._summary
        pool = await open_pool(options, plan.start)
        scheduler = Scheduler(options, pool, self._counters.started)
        self._events.resources.callback(scheduler.close)
        ticker = self._events.run_beside(self._tick(pool, scheduler))
        try:
            site = await self._find_site(scheduler)
            pacer = scheduler.host(site.scope.origin).pacer
            if self._state:
                self._state.begin(site_is_down=site.is_down)
                if options.revisit and self._state.pace:
                    pacer.start_at(self._state.pace)
            self._crawl = Crawl(plan, site, options, scheduler, self._state, self._events, self._counters)
            await self._crawl.run()
            self._counters.measure(pool.pids())
            pool.dismiss()  # its workers end while the verdicts are given
            await self._crawl.conclude()
        finally:
            ticker.cancel()
            if self._crawl:
                self._crawl.stop()
            self._counters.measure(pool.pids())
            await pool.close()
        summary.crawl_ended, summary.queued, summary.concurrency = True, 0, min(pacer.limit, scheduler.ceiling)
        summary.hints += diagnosis.hints(summary, site.last, options, self._crawl.judge.soft_404s.saw_shell)
        return site

    async def _find_site(self, scheduler: Scheduler) -> Site:
        plan, options, summary = self._plan, self._options, self._summary
        if plan.exact or plan.first:
            site = Site((ExactUrls if plan.exact else Scope)(plan.start, options))
        else:
            site = await SiteFinder(plan.start, options, scheduler).find()
            self._counters.count_requests(list(site.visits), list(site.visits.values()))
        summary.url = plan.first or site.scope.start
        summary.crawled_scope, summary.scope = site.scope.folder, site.scope.public(site.scope.folder)
        return site

    async def _end_state(self, state: "State") -> None:
        summary = self._summary
        summary.changes = state.end_published(summary.unpublished, summary.concurrency)
        if self._options.indexnow:
            from crawler.state.indexnow import submit  # it needs aiohttp, which otherwise only the workers load

            await submit(state, self._options, summary)

    async def _tick(self, pool: Pool, scheduler: Scheduler) -> None:
        for tick in count(1):
            await asyncio.sleep(_TICK)
            self._summary.queued = scheduler.unsettled
            pool.tend(scheduler.unsettled)
            if tick % _TICKS_A_MEASUREMENT == 0:
                self._counters.measure(pool.pids())
            if self._state:
                self._state.save_if_due()


def _unwrapped(error: BaseException, summary: Summary) -> BaseException:
    """The first real cause, as the caller should see it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OutputError | BadNight):
        return CrawlFailed(str(error), summary)
    return error
