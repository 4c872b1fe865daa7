"""The life of a crawl: what it opens, the events around it, and how it ends."""

import asyncio
import logging
from contextlib import AsyncExitStack

from crawler.engine.counters import Counters
from crawler.engine.phases import Crawl
from crawler.engine.plan import Plan
from crawler.engine.scheduler import Scheduler
from crawler.engine.second_look import BadNight
from crawler.engine.start import Site, SiteFinder
from crawler.engine.supervisor import Supervisor
from crawler.errors import CrawlerError, OutputError
from crawler.events import Events, Finished, Started
from crawler.options.crawl import CrawlOptions
from crawler.pools.opening import open_pool
from crawler.results import CrawlFailed, Summary
from crawler.rules.scope import ExactUrls, Scope
lazy from crawler.state.indexnow import submit  # it needs aiohttp, which otherwise only the workers load
lazy from crawler.state.store import State  # SQLite is slow to import

log = logging.getLogger("crawler")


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
        try:
            await self._run_phases(must_list)
        except CrawlerError as error:
            # An outage must not cost a half-done crawl its progress, but what was refused must not be resumed.
            is_refused = isinstance(error, BadNight) or (self._crawl is not None and self._crawl.has_seen_the_site)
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
                await self._crawl.give_verdicts()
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
            self._state = events.resources.enter_context(State(options.state, self._plan.start, options))
        for extension in options.extensions:
            extension.attach(events)
        for kind, handler in options.on.items():
            events.on(kind, handler)
        events.emit(Started, self._summary)
        await events.deliver()

    async def _run_phases(self, must_list: bool) -> None:
        plan, options, state, events = self._plan, self._options, self._state, self._events
        pool = await open_pool(options, plan.start)
        scheduler = Scheduler(options, pool, self._counters.started)
        events.resources.callback(scheduler.close)
        supervisor = Supervisor(pool, scheduler, self._counters, state, events)
        try:
            site = await self._find_site(scheduler)
            if state:
                state.begin(site_is_down=site.is_down)
                if options.revisit and state.pace:
                    scheduler.host(site.scope.origin).pacer.start_at(state.pace)
            self._crawl = Crawl(plan, site, options, scheduler, supervisor, state, events, self._counters)
            await self._crawl.run(must_list)
        finally:
            if self._crawl:
                self._crawl.stop()
            await supervisor.close()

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

    async def _end_state(self, state: State) -> None:
        summary = self._summary
        summary.changes = state.end_published(summary.unpublished, summary.concurrency)
        if self._options.indexnow:
            await submit(state, self._options, summary)


def _unwrapped(error: BaseException, summary: Summary) -> BaseException:
    """The first real cause, as the caller should see it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OutputError | BadNight):
        return CrawlFailed(str(error), summary)
    return error
