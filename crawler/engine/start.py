"""Finds the address that the site really lives at, before the crawl proper."""

import logging
from dataclasses import dataclass, field

from crawler.engine.scheduler import Scheduler
from crawler.judge.jobs import MOST_HOPS
from crawler.options.crawl import CrawlOptions
from crawler.reasons import NOT_REACHED, Reason
from crawler.rules.retry import Fault
from crawler.rules.scope import Scope, folder_of
from crawler.urls import origin_of, same_site, target_of
from crawler.worker.messages import Visit

log = logging.getLogger("crawler")


@dataclass
class Site:
    """Where a crawl takes place, and how the way from its start URL went."""

    scope: Scope
    visits: dict[str, Visit] = field(default_factory=dict)
    """Those made on the way, which the crawl need not repeat."""
    last: Visit | None = None
    """The last of them, or why there was none."""

    @property
    def is_down(self) -> bool:
        return self.last is not None and self.last.facts.reason in NOT_REACHED

    @property
    def answers(self) -> bool:
        """Whether the way has not ended in an error."""
        return self.last is None or self.last.facts.reason in (None, Reason.REDIRECT)


class SiteFinder:
    """Follows the start URL's redirects and canonical, and adopts the form of the site that they lead to."""

    def __init__(self, start: str, options: CrawlOptions, scheduler: Scheduler) -> None:
        self._start, self._options, self._scheduler = start, options, scheduler
        self._site = Site(Scope(start, options))

    async def find(self) -> Site:
        site = self._site
        url: str | None = await self._choose_spelling()
        for _ in range(MOST_HOPS):
            if url is None:
                break
            site.last = await self._look(url, site.scope)
            url = await self._step(url, site.last) if site.last else None
        if site.scope.start != self._start:
            log.warning("The site lives at %s; crawling that.", site.scope.start)
        return site

    async def _choose_spelling(self) -> str:
        """`/docs` and `/docs/` mean the same. If only the other one answers, the crawl starts there."""
        start, site = self._start, self._site
        first = await self._look(start, site.scope)
        names_a_folder = target_of(start) != "/" and folder_of(start) in (start, f"{start}/")
        if not (names_a_folder and first and first.facts.status in (403, 404)):
            return start
        other = start[:-1] if start.endswith("/") else f"{start}/"
        there = await self._look(other, site.scope)
        if not there or there.facts.status != 200:
            return start
        site.scope = Scope(other, self._options)
        return other

    async def _step(self, url: str, visit: Visit) -> str | None:
        """Takes in where a visit points. Returns the next URL on the way, if it goes on."""
        site, target = self._site, visit.facts.target
        if not target:
            return None
        redirects = visit.facts.reason is Reason.REDIRECT
        is_public = self._options.public_url is not None and same_site(self._options.public_url, target)
        is_another_form = origin_of(target) != site.scope.origin and same_site(url, target)
        goes_down_to_http = redirects and target != url and site.scope.own(target) == url
        if is_another_form and not is_public:
            await self._adopt(target, must=redirects)
        elif goes_down_to_http and not is_public:
            detail = f"redirects from https down to {target}"
            facts = visit.facts._replace(reason=Reason.BROKEN, detail=detail, target=None)
            site.last = site.visits[url] = visit._replace(facts=facts, fault=Fault(kind="downgrade"))
            return None
        following = site.scope.own(target)
        return following if redirects and origin_of(following) == site.scope.origin else None

    async def _adopt(self, target: str, must: bool) -> None:
        """A redirect leaves no other address to try. A canonical is believed only if its address answers."""
        moved = Scope(origin_of(target) + target_of(self._start), self._options, typed=origin_of(self._start))
        there = await self._look(target, moved)
        if must or (there and there.facts.reason is None):
            self._site.scope = moved

    async def _look(self, url: str, within: Scope) -> Visit | None:
        visits = self._site.visits
        if url not in visits:
            if within.refusal(url, is_start=True):
                return None
            host = self._scheduler.host(within.origin)
            visit = await host.look(url)
            if visit is None:
                return host.down
            visits[url] = visit
        return visits[url]
