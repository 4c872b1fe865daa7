"""Requests whose answers are only looked at, until one is chosen to count."""

from collections.abc import Iterable

from crawler.engine.aliases import with_own_urls
from crawler.engine.loop import Loop
from crawler.engine.scheduler import Scheduler
from crawler.judge.jobs import Job, Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.rules.scope import Scope
from crawler.worker.messages import Visit


class Peeks:
    """The latest peek at each URL."""

    def __init__(self, loop: Loop, scheduler: Scheduler, judge: Judge, scope: Scope) -> None:
        self._loop, self._scheduler, self._judge, self._scope = loop, scheduler, judge, scope

    async def take(self, urls: Iterable[str]) -> None:
        """Requests the URLs at the crawl's pace."""
        await self._loop.feed((url, Via(role=Role.PEEK)) for url in urls)
        await self._scheduler.drain()

    def answer(self, url: str) -> Record:
        visit = with_own_urls(self._visit(url), self._scope)
        return self._judge.record_of((url, Via()), visit, self._loop.host_of(url).search_engine_ban(url))

    def links(self, url: str) -> list[str]:
        return with_own_urls(self._visit(url), self._scope).links_to_follow.split("\n")

    def settle(self, job: Job) -> None:
        """Makes the peek the URL's answer."""
        self._loop.settle(job, self._visit(job[0]), self._loop.host_of(job[0]))

    def _visit(self, url: str) -> Visit:
        visit = self._loop.peeks.get(url)
        assert visit
        return visit
