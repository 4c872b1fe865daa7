"""The phases of one crawl: find the site, follow its links, review the answers, give the verdicts."""

from collections.abc import Iterable, Iterator
from time import monotonic
from typing import TYPE_CHECKING

from crawler.engine.announcer import Announcer
from crawler.engine.counters import Counters
from crawler.engine.frontier import Frontier
from crawler.engine.holding import Holding
from crawler.engine.loop import Loop
from crawler.engine.plan import Plan
from crawler.engine.probes import Prober
from crawler.engine.review import Review, set_apart
from crawler.engine.scheduler import Scheduler
from crawler.engine.second_look import SecondLook
from crawler.engine.start import Site
from crawler.events import Events
from crawler.judge.jobs import FOLDER, PREVIOUS_SITEMAP, SITEMAP, START, Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.judge.verdicts import Verdicts
from crawler.options.crawl import CrawlOptions
from crawler.results import NOT_REACHED, Page, Reason
from crawler.spill.mapping import DiskMap

if TYPE_CHECKING:
    from crawler.state.store import State

_GONE = (404, 410)


class Crawl:
    """Joins the parts of a crawl, once its site has been found."""

    def __init__(
        self,
        plan: Plan,
        site: Site,
        options: CrawlOptions,
        scheduler: Scheduler,
        state: "State | None",
        events: Events,
        counters: Counters,
    ) -> None:
        self._plan, self._site, self._options = plan, site, options
        self._scheduler, self._state, self._counters = scheduler, state, counters
        self._scope = scope = site.scope
        self.judge = judge = Judge(scope, options, compares=not plan.exact)
        holding = Holding(judge, state.schedule.skipped_parameters if state else frozenset())
        self._frontier = frontier = Frontier(scope, options.max_depth, holding)
        self._verdicts = verdicts = Verdicts(judge, scope, options, plan.has_file)
        self._announcer = announcer = Announcer(events, counters, verdicts, judge.addresses, plan.previous, state)
        self._loop = Loop(scope, options, scheduler, frontier, judge, state, announcer, events, follows=not plan.exact)
        self._loop.visited = site.visits
        # Files have no bad nights and no soft 404s, and one page has nothing to be compared with.
        is_live = plan.folder is None and options.max_depth != 0
        self._prober = Prober(scope, scheduler, judge.soft_404s, counters) if is_live else None
        self._second_look = SecondLook(self._loop, judge, checks_host=is_live, own_origin=scope.origin)
        self._review = Review(
            self._loop, frontier, judge, verdicts, plan.previous, state, self._prober, self._second_look
        )
        self._unlinked = DiskMap[Page](block=2000)  # what the published URLs say that nothing links to
        self._conclusion = self._conclude()
        for part in (judge, frontier, verdicts, self._loop.peeks, self._unlinked):
            events.resources.callback(part.close)

    async def run(self) -> None:
        plan, scope, loop = self._plan, self._scope, self._loop
        await loop.feed(plan.previous.load(scope))
        if self._options.max_time and plan.previous and not (self._state and self._state.has_history):
            loop.goes_first = lambda url: url not in plan.previous  # all that is known of what earlier runs reached
        if self._prober and not plan.exact and self._site.answers:
            await self._prober.probe([scope.folder])
        if not plan.exact:
            await loop.feed(self._frontier.seed([plan.first or scope.start, *scope.seeds()], Via(found_in=START)))
        await loop.drain()
        if not self._site.is_down:  # more URLs, or what an earlier run saw, would only hide that
            await self._follow_later_seeds()
            await self._use_the_time_left()
            if self._prober:
                await self._prober.probe([f"{origin}/" for origin in self._scheduler.hosts if self._has_root(origin)])
            await self._review.run()
            await self._account_for_previous_urls()
            self._review.void_odd_links()
            self._date_deployed_changes()
            plan.previous.note_rewritten(self._state.rewritten_urls() if self._state else ())
            await self._keep_entries()
        await self.conclude()

    async def conclude(self) -> None:
        """Gives the verdicts that have not been given yet. After an interruption, they rest on what has been seen."""
        await self._loop.feed(self._conclusion)

    def stop(self) -> None:
        self._loop.stop()

    def _has_root(self, origin: str) -> bool:
        """Whether the crawl covers a host from its root. The start URL's own folder has been probed already."""
        return self._plan.exact or origin != self._scope.origin

    async def _follow_later_seeds(self) -> None:
        via = Via(found_in=FOLDER if self._plan.folder else SITEMAP)
        for seeds in self._plan.later_seeds:
            async for urls in seeds(self._scope, self._frontier.has_met):
                await self._loop.feed(self._frontier.seed(urls, via))
            await self._loop.drain()

    async def _use_the_time_left(self) -> None:
        """Under --max-time, pages that were seen on the last nights wait until the rest have been seen."""
        postponed = self._state.schedule.begin_next_lap() if self._state else None
        if postponed is not None:
            await self._loop.feed(
                record.job(Role.AGAIN) for record in set_apart(self.judge.records) if record.url in postponed
            )
            await self._loop.drain()

    async def _account_for_previous_urls(self) -> None:
        """A published URL that the crawl has not come to leaves only on evidence."""
        frontier, judge = self._frontier, self.judge
        if not self._plan.previous or self._scheduler.is_full or not any(self._unseen_previous()):
            return
        if self._prober and not judge.some_not_reached and await self._some_unlinked_are_alive():
            await self._review.look_for_lost_links()
        # Links that were held back are requested. So are the pages that may lie behind one that was not reached.
        may_be_hidden = judge.some_not_reached or monotonic() >= self._loop.deadline
        wanted = (url for url in self._unseen_previous() if may_be_hidden or url in frontier.holding)
        via = Via(depth=self._options.max_depth or 0, found_in=PREVIOUS_SITEMAP)  # their links may lie beyond the limit
        await self._loop.feed(frontier.seed(wanted, via, is_start=False))
        await self._loop.drain()
        if judge.has_news:
            await self._review.run()

    async def _some_unlinked_are_alive(self) -> bool:
        """Requests the published URLs that nothing links to, apart from those of a pattern that gives no pages."""
        frontier, some_are_alive = self._frontier, False
        unlinked = (
            url for url in self._unseen_previous() if not (frontier.has_met(url) or frontier.holding.reason_for(url))
        )
        async for answer in self._second_look.at_each(unlinked):
            self._unlinked[answer.url] = _unlinked_page(answer)
            some_are_alive |= answer.status not in _GONE
        return some_are_alive

    def _unseen_previous(self) -> Iterator[str]:
        frontier = self._frontier
        return (url for url in self._plan.previous.urls() if url not in frontier.seen and frontier.is_in_scope(url))

    def _date_deployed_changes(self) -> None:
        if self._state and (lastmods := dict(self._state.redate_deployed_changes())):
            for record in set_apart(each for each in self.judge.records if each.url in lastmods):
                self.judge.records.revise(record._replace(lastmod=lastmods[record.url]))

    async def _keep_entries(self) -> None:
        if self.judge.some_not_reached:
            await self._loop.feed(self._verdicts.keep(self._plan.previous.entries()))

    def _conclude(self) -> Iterator[None]:
        conclude, previous, summary = self._announcer.conclude, self._plan.previous, self._counters.summary
        for page, record in self._verdicts.pages():
            yield conclude(page, record)
        for page in self._frontier.refuse_the_rest(self._scheduler.is_full):
            yield conclude(page)
        if previous and not self._site.is_down and summary.error is None:
            yield from map(conclude, self._previous_pages(previous.urls()))
            previous.conclude(summary, self.judge.pointers.end_of_redirects)
        if self._state:
            self._state.note_findings(self._verdicts.deploy_time, self._frontier.holding.skipped_sets())
        self._counters.close_patterns()
        summary.unpublished += self._second_look.bad_hosts
        summary.hints += [*self._second_look.bad_hosts.values(), *self._verdicts.hints]

    def _previous_pages(self, urls: Iterable[str]) -> Iterator[Page]:
        """A page for each published URL that nothing has led to."""
        for url in urls:
            if url in self._frontier.seen:
                continue
            self._frontier.seen.add(url)
            reason = self._scope.refusal(url) or self._frontier.holding.reason_for(url)
            if self._scheduler.is_full:
                reason = reason or Reason.PAGE_LIMIT
            page = self._unlinked.get(url) or Page(url, reason=reason or Reason.UNLINKED)
            page.found_in = PREVIOUS_SITEMAP
            yield page


def _unlinked_page(answer: Record) -> Page:
    """It is no broken link even if it is gone, since nothing links to it."""
    points_elsewhere = answer.target not in (None, answer.url)
    reason = Reason.UNLINKED
    if points_elsewhere:
        reason = Reason.REDIRECT if answer.reason is Reason.REDIRECT else Reason.CANONICAL
    detail = answer.detail if answer.reason and answer.reason not in NOT_REACHED else ""
    target = answer.target if points_elsewhere else None
    return Page(answer.url, reason=reason, detail=detail, status=answer.status or None, target=target)
