"""The life of a crawl: what it opens, the events around it, and how it ends."""

import asyncio
import logging
from contextlib import AsyncExitStack
from itertools import count
from typing import TYPE_CHECKING

from crawler.engine import diagnosis
from crawler.engine.counters import Tally
from crawler.engine.loop import Coordinator, Plan
from crawler.errors import CrawlerError, OutputError
from crawler.events import Events, Finished, Finishing, Started
from crawler.options.crawl import CrawlOptions
from crawler.pools.opening import open_pool
from crawler.pools.pool import Pool
from crawler.results import CrawlFailed, Summary

if TYPE_CHECKING:
    from crawler.state.store import State

log = logging.getLogger("crawler")
_TICK = 0.025


async def run_crawl(plan: Plan, options: CrawlOptions, must_list: bool = True) -> Summary:
    """Without `must_list`, it is enough that the crawl could read a page."""
    summary = Summary(plan.start)
    async with AsyncExitStack() as resources:
        try:
            async with asyncio.TaskGroup() as tasks:
                events = Events(tasks, resources)
                tally = Tally(summary, events)
                await _crawl(plan, options, events, tally, must_list)
                events.cancel_tasks()
        except BaseException as raised:
            error = _unwrapped(raised, summary)
            summary.error = (str(error) or repr(error)) if isinstance(error, Exception) else "interrupted"
            await _finish_after_failure(events, tally)
            raise error from error.__cause__
        tally.measure([])
        events.emit(Finished, summary)
        await events.deliver()
    return summary


async def _crawl(plan: Plan, options: CrawlOptions, events: Events, tally: Tally, must_list: bool) -> None:
    summary, state = tally.summary, None
    if options.state:
        from crawler.state.store import State

        state = events.resources.enter_context(State(options.state, plan.start, options))
    for extension in options.extensions:
        extension.attach(events)
    for kind, handler in options.on.items():
        events.on(kind, handler)
    events.emit(Started, summary)
    await events.deliver()

    pool = await open_pool(options, plan.start)
    coordinator = Coordinator(plan, options, pool, state, events, tally)
    ticker = events.run_beside(_tick(pool, state, tally))
    try:
        await coordinator.run()
    finally:
        ticker.cancel()
        coordinator.stop()
        tally.measure(pool.pids())
        await pool.close()

    summary.hints += diagnosis.hints(summary, coordinator.start_visit, options)
    try:
        if not (summary.listed if must_list else summary.crawled or plan.exact):
            raise CrawlFailed(diagnosis.why_empty(summary, coordinator.start_visit, options), summary)
        events.emit(Finishing, summary)
        await events.deliver()
    except CrawlerError:
        if state and not coordinator.is_down:  # an outage must not cost a half-done crawl its progress
            state.end_unpublished()
        raise
    if state:
        summary.changes = state.end_published(queue_changes=bool(options.indexnow))
        if options.indexnow:
            from crawler.state.indexnow import submit

            await submit(state, options, summary)


async def _tick(pool: Pool, state: "State | None", tally: Tally) -> None:
    for tick in count(1):
        await asyncio.sleep(_TICK)
        pool.tend(tally.summary.queued)
        if tick % 10 == 0:
            tally.measure(pool.pids())
        if state:
            state.save_if_due()


async def _finish_after_failure(events: Events, tally: Tally) -> None:
    tally.measure([])
    events.drop_undelivered()
    events.emit(Finished, tally.summary)
    try:
        await events.deliver()
    except Exception as error:  # the first error is the one to raise
        log.warning("While finishing: %s", error)


def _unwrapped(error: BaseException, summary: Summary) -> BaseException:
    """The first real cause, as the caller should see it."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if isinstance(error, OutputError):
        return CrawlFailed(str(error), summary)
    return error
