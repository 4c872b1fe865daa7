"""The phases of one crawl: follow the links, review the answers, give the verdicts, publish."""

from collections.abc import Iterator
from dataclasses import replace
from time import monotonic

from crawler.engine import diagnosis
from crawler.engine.bookkeeper import Bookkeeper
from crawler.engine.counters import Counters
from crawler.engine.frontier import Frontier
from crawler.engine.holding import Holding
from crawler.engine.loop import Loop
from crawler.engine.orders import Orders
from crawler.engine.peeks import Peeks
from crawler.engine.plan import Plan
from crawler.engine.probes import Prober
from crawler.engine.review import Review, set_apart
from crawler.engine.scheduler import Scheduler
from crawler.engine.second_look import SecondLook
from crawler.engine.start import Site
from crawler.engine.supervisor import Supervisor
from crawler.engine.unseen import UnseenUrls
from crawler.events import Events, Finishing
from crawler.judge.jobs import FOLDER, PREVIOUS_SITEMAP, SITEMAP, START, Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.options.crawl import CrawlOptions
from crawler.results import CrawlFailed, Page
lazy from crawler.state.store import State


class Crawl:
    """One crawl of a site that has been found."""

    def __init__(
        self,
        plan: Plan,
        site: Site,
        options: CrawlOptions,
        scheduler: Scheduler,
        supervisor: Supervisor,
        state: State | None,
        events: Events,
        counters: Counters,
    ) -> None:
        self._plan, self._site, self._options = plan, site, options
        self._scheduler, self._supervisor = scheduler, supervisor
        self._state, self._events, self._counters = state, events, counters
        self._scope = scope = site.scope
        self._judge = judge = Judge(scope, options, compares=not plan.exact, has_file=plan.has_file)
        holding = Holding(judge, state.schedule.skipped_parameters if state else frozenset())
        self._frontier = frontier = Frontier(scope, options.max_depth, holding)
        orders = Orders(options, judge, state, events, site.visits)
        bookkeeper = Bookkeeper(counters, judge.addresses, plan.previous, state)
        self._loop = loop = Loop(scope, scheduler, frontier, orders, judge, state, bookkeeper, events, not plan.exact)

        # Files have no bad nights and no soft 404s, and one page has nothing to be compared with.
        is_live = plan.folder is None and options.max_depth != 0
        self._prober = Prober(scope, scheduler, judge, counters) if is_live else None
        peeks = Peeks(loop, scheduler, judge, scope)
        self._second_look = SecondLook(loop, peeks, judge, checks_host=is_live, own_origin=scope.origin)
        self._review = Review(loop, peeks, frontier, judge, plan.previous, state, self._prober, self._second_look)
        self._unseen = UnseenUrls(plan.previous, frontier, scope, self._second_look)

        self.has_seen_the_site = False
        """The site was up, and all its verdicts have been given."""
        self._verdicts_to_give = self._verdicts()  # lazy, and kept so that an interrupted run can go on with it
        self._has_summed_up = False
        for part in (judge, frontier, loop.peeks, self._unseen):
            events.resources.callback(part.close)

    async def run(self, must_list: bool) -> None:
        """The whole crawl. Without `must_list`, it is enough that it could read a page."""
        await self._prepare()
        await self._follow_links()
        if not self._site.is_down:  # more URLs, or what an earlier run saw, would only hide that
            await self._follow_later_seeds()
            await self._use_the_time_left()
            await self._review_answers()
        await self._loop.finish()
        self._supervisor.dismiss_workers()
        await self.give_verdicts()
        await self._supervisor.close()
        await self._publish(must_list)

    async def give_verdicts(self) -> None:
        """Emits those that have not been given yet. After an interruption, they rest on what has been seen."""
        await self._loop.emit_all(self._verdicts_to_give)
        if not self._has_summed_up:
            self._has_summed_up = True
            self._sum_up()

    def stop(self) -> None:
        self._loop.stop()

    async def _follow_links(self) -> None:
        if not self._plan.exact:
            first_urls = [self._plan.first or self._scope.start, *self._scope.seeds()]
            await self._loop.feed(self._frontier.seed(first_urls, Via(found_in=START)))
        await self._loop.drain()

    def _verdicts(self) -> Iterator[tuple[Page, Record | None]]:
        """The judge's, and then those on the URLs that were never queued."""
        yield from self._judge.verdicts()
        is_full = self._scheduler.is_full
        yield from ((page, None) for page in self._frontier.refuse_the_rest(is_full))
        if self._accounts_for_previous():
            yield from ((page, None) for page in self._unseen.refuse_the_rest(is_full))

    async def _publish(self, must_list: bool) -> None:
        """`Finishing` has `SitemapExtension` write its last entries and put the files in place."""
        counters, site, summary = self._counters, self._site, self._counters.summary
        self.has_seen_the_site = not site.is_down
        summary.crawl_ended, summary.queued = True, 0
        summary.concurrency = min(self._scheduler.host(self._scope.origin).pacer.limit, self._scheduler.ceiling)
        summary.hints += diagnosis.hints(summary, site.last, self._options, self._judge.soft_404s.saw_shell)
        found_enough = counters.listed if must_list else (counters.crawled or self._plan.exact)
        if not found_enough:
            raise CrawlFailed(diagnosis.why_empty(summary, site.last, self._options), summary)
        self._events.emit(Finishing, summary)
        await self._events.deliver()

    def _accounts_for_previous(self) -> bool:
        """Only a crawl that has got through can tell which published URLs are gone."""
        return bool(self._plan.previous) and not self._site.is_down and self._counters.summary.error is None

    def _sum_up(self) -> None:
        summary, bad_hosts = self._counters.summary, self._second_look.bad_hosts
        if self._accounts_for_previous():
            self._plan.previous.conclude(summary, self._judge.pointers.end_of_redirects)
        if self._state:
            self._state.note_findings(self._judge.entries.deploy_time, self._frontier.holding.skipped_sets())
        self._counters.close_patterns()
        summary.unpublished += bad_hosts
        summary.hints += [*bad_hosts.values(), *self._judge.hints]

    async def _prepare(self) -> None:
        """Learns what the previous sitemap listed, and what the site says for a page that does not exist."""
        previous = self._plan.previous
        await self._loop.feed(previous.load(self._scope))
        if self._options.max_time and previous and not (self._state and self._state.has_history):
            # Earlier runs may have run out of time too. The URLs that they did not list get their turn first.
            self._loop.goes_first = lambda url: url not in previous
        if self._prober and not self._plan.exact and self._site.answers:
            await self._prober.probe([self._scope.folder])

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
                record.job(Role.AGAIN) for record in set_apart(self._judge.records) if record.url in postponed
            )
            await self._loop.drain()

    async def _review_answers(self) -> None:
        """Gets all the evidence that the verdicts need."""
        judge, previous = self._judge, self._plan.previous
        if self._prober:
            await self._prober.probe([f"{origin}/" for origin in self._scheduler.hosts if self._has_root(origin)])
        await self._review.run()
        if previous and not self._scheduler.is_full and any(self._unseen):
            await self._look_for_unseen()
        self._review.void_odd_links()
        if self._state:
            self._date_deployed_changes(self._state)
            previous.note_rewritten(self._state.rewritten_urls())
        if judge.observer.some_not_reached:
            await self._loop.feed(judge.entries.keep_stand_ins(previous.entries(), judge.pointers))

    def _has_root(self, origin: str) -> bool:
        """Whether the crawl covers a host from its root. The start URL's own folder has been probed already."""
        return self._plan.exact or origin != self._scope.origin

    async def _look_for_unseen(self) -> None:
        """Requests the published URLs that the crawl has not come to."""
        frontier, observer = self._frontier, self._judge.observer
        if self._prober and not observer.some_not_reached and await self._unseen.some_unlinked_are_alive():
            await self._review.look_for_lost_links()
        # Links that were held back are requested. So are the pages that may lie behind one that was not reached.
        may_be_hidden = observer.some_not_reached or monotonic() >= self._loop.deadline
        wanted = (url for url in self._unseen if may_be_hidden or url in frontier.holding)
        via = Via(depth=self._options.max_depth or 0, found_in=PREVIOUS_SITEMAP)  # their links may lie beyond the limit
        await self._loop.feed(frontier.seed(wanted, via, is_start=False))
        await self._loop.drain()
        if self._judge.has_news:
            await self._review.run()

    def _date_deployed_changes(self, state: State) -> None:
        if lastmods := dict(state.redate_deployed_changes()):
            for record in set_apart(each for each in self._judge.records if each.url in lastmods):
                self._judge.records.revise(replace(record, lastmod=lastmods[record.url]))
