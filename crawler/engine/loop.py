"""One crawl from start to end: joins the frontier, the workers, the verdicts and the state."""

import asyncio
from collections.abc import AsyncIterable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from crawler.engine.counters import Tally
from crawler.engine.dispatch import Dispatcher
from crawler.engine.frontier import Frontier, Job, Via
from crawler.engine.start import find_site
from crawler.events import Events
from crawler.judge.verdicts import Verdicts
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import Pool
from crawler.results import Page, Reason
from crawler.rules.scope import ExactUrls, Scope
from crawler.sitemap.entry import Entry
from crawler.worker.messages import Note, Visit

if TYPE_CHECKING:
    from crawler.state.store import State

Seeds = Callable[[Scope, Callable[[str], bool]], AsyncIterable[list[str]]]
"""Gives further start URLs once no link is left to follow. It can ask whether a URL has been seen."""


@dataclass
class Plan:
    start: str
    later_seeds: Sequence[Seeds] = ()
    previous: Callable[[], Iterable[Entry]] = tuple
    """The entries that were published last."""
    first: str | None = None
    """The page to begin with, if `start` only gives the scope."""
    folder: str | None = None
    """Where the site's files are, if they are read from disk."""
    exact: bool = False
    """Visit only the later seeds, wherever they are, and follow nothing."""


class Coordinator:
    def __init__(
        self, plan: Plan, options: CrawlOptions, pool: Pool, state: "State | None", events: Events, tally: Tally
    ) -> None:
        self._plan, self._options, self._state = plan, options, state
        self._events, self._tally, self._summary = events, tally, tally.summary
        self._dispatcher = Dispatcher(options, pool, events, tally, self._prepare, self._settle)
        self._visited: dict[str, Visit] = {}  # while finding the site
        self._cookie_loops: dict[str, tuple[str, ...]] = {}
        self.start_visit: Visit | None = None

    @property
    def is_down(self) -> bool:
        """The site does not answer at its start. More URLs, or what an earlier run saw, would only hide that."""
        return self.start_visit is not None and self.start_visit.reason is Reason.UNREACHABLE

    async def run(self) -> None:
        plan, options = self._plan, self._options
        scope: Scope = ExactUrls(plan.start, options)
        if plan.first:
            scope = Scope(plan.start, options)
        elif not plan.exact:
            scope, self._visited, self.start_visit = await find_site(plan.start, options, self._dispatcher.host)
            self._tally.requests(list(self._visited), list(self._visited.values()))
        self._scope = scope
        self._summary.url, self._summary.scope = plan.first or scope.start, scope.public(scope.folder)
        self._verdicts = verdicts = Verdicts(scope, self._announce)
        self._frontier = frontier = Frontier(scope, options.max_depth, self._dispatcher.enqueue, self._tally.page)
        self._events.resources.callback(verdicts.close)
        self._events.resources.callback(frontier.close)

        if not plan.exact:
            frontier.seed([self._summary.url, *scope.seeds()])
        await self._drain()
        for seeds in () if self.is_down else plan.later_seeds:
            async for urls in seeds(scope, frontier.seen.__contains__):
                frontier.seed(urls)
                await self._events.deliver()
            await self._drain()
        if verdicts.some_unreachable and not self.is_down:
            # The pages behind unreachable ones may be fine, and only the previous sitemap knows of them.
            await self._step_through(frontier.seed_known(plan.previous()))
            await self._drain()
            verdicts.keep(plan.previous())
        await self._step_through(frontier.refuse_the_rest())
        await self._step_through(verdicts.conclude_the_rest())

    def stop(self) -> None:
        self._dispatcher.stop()

    async def _drain(self) -> None:
        await self._dispatcher.drain()
        while self._frontier.has_next_level:
            await self._step_through(self._frontier.open_next_level())
            await self._dispatcher.drain()

    async def _step_through(self, steps: Iterable[None]) -> None:
        for count, _ in enumerate(steps, 1):
            if count % 256 == 0:
                await self._events.deliver()
                await asyncio.sleep(0)
        await self._events.deliver()

    def _prepare(self, job: Job) -> Visit | Note | None:
        url, trail = job[0], job[1].trail
        wants_text = trail.wants_text
        if url in self._cookie_loops:
            return Note(loop=self._cookie_loops[url])
        if url in self._visited:
            return self._visited.pop(url)
        if self._state and (recalled := self._state.recall(url, wants_text)):
            return recalled
        # Any note gets all links: those of a page that may be in a trap may have a better way in.
        return Note(wants_text=wants_text) if wants_text or trail.echoes else None

    def _settle(self, job: Job, visit: Visit) -> None:
        url, scope = job[0], self._scope
        if self._cookie_loops.pop(url, None):
            if visit.reason is Reason.REDIRECT:
                return
            self._verdicts.retract_redirect(url)
        if self._state:
            visit = self._state.reconcile(url, visit, may_keep=not (self.is_down and visit == self.start_visit))
        self._summary.crawled += visit.reason is None
        visit.target = visit.target and scope.own(visit.target)
        visit.links = visit.links and scope.own_lines(visit.links)
        visit.new_links = visit.new_links and scope.own_lines(visit.new_links)
        visit.nofollow_links = visit.nofollow_links and scope.own_lines(visit.nofollow_links)
        self._verdicts.judge(job, visit)
        if self._plan.exact:
            return
        self._frontier.follow(job, visit)
        if visit.reason is Reason.REDIRECT and (loop := self._verdicts.cookie_loop(url)):
            for member in loop:
                self._cookie_loops[member] = loop
                self._dispatcher.enqueue((member, Via(job[1].source, job[1].depth)))

    def _announce(self, page: Page, digest: int) -> None:
        self._tally.page(page)
        if self._state and page.entry:
            self._state.listed(page.entry.loc, digest)
