"""Requests URLs outside the crawl proper, and makes sure that the answers are not a bad night's."""

import asyncio
import logging
from collections.abc import AsyncIterator, Iterable
from itertools import islice
from time import monotonic

from crawler.engine.loop import Loop
from crawler.engine.peeks import Peeks
from crawler.errors import CrawlerError
from crawler.judge.answers import describe_answer, is_hosts_answer, is_same_answer
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.reasons import Reason
from crawler.rules.retry import NOTICEABLE_WAIT
from crawler.urls import origin_of
from crawler.worker.messages import Visit

log = logging.getLogger("crawler")

PATIENCE = 10.0  # seconds for a host to give its own pages again; a deploy is over by then
FIRST_WAIT = 0.5
LOOKS_AT_ONCE = 500  # between two checks of the host; it also bounds memory
_ADVICE = "A session may have expired, or a bot wall or a maintenance page may be in the way"


class BadNight(CrawlerError):
    """The host gives one answer in place of its pages."""


class SecondLook:
    """Puts requests between two checks of their host. Without `checks_host`, as for a folder, it only requests.

    A check asks for the controls: pages that worked earlier in this run, and so should give the same content again.
    """

    def __init__(self, loop: Loop, peeks: Peeks, judge: Judge, checks_host: bool, own_origin: str) -> None:
        self._loop, self._peeks, self._judge = loop, peeks, judge
        self._checks_host, self._own_origin = checks_host, own_origin
        self.bad_hosts: dict[str, str] = {}
        """The other origins that have a bad night, each with what it does. Only the site's own fails the run."""

    async def at(self, urls: list[str], doubted: Iterable[Record] = ()) -> list[Record]:
        """The answers of up to LOOKS_AT_ONCE `urls`. `doubted` is what they said before."""
        if not urls:
            return []
        doubted = list(doubted)
        controls = self._controls(urls) if self._checks_host else []
        deadline = monotonic() + PATIENCE
        await self._wait_for_host(controls, doubted, deadline)
        while True:
            began = monotonic()
            answers = await self.unchecked(urls)
            deadline += monotonic() - began  # only the time spent waiting counts
            if await self._wait_for_host(controls, doubted + answers, deadline):
                return answers

    async def at_each(self, urls: Iterable[str]) -> AsyncIterator[Record]:
        """`at`, for any number of URLs."""
        urls = iter(urls)
        while some := list(islice(urls, LOOKS_AT_ONCE)):
            for answer in await self.at(some):
                yield answer

    async def unchecked(self, urls: list[str]) -> list[Record]:
        await self._peeks.take(urls)
        return [self._peeks.answer(url) for url in urls]

    async def _wait_for_host(self, controls: list[Record], others: list[Record], deadline: float) -> bool:
        """Waits until no control says what `others` say. True if none did at once."""
        wait, is_said = FIRST_WAIT, False
        while odd := await self._hosts_answer(controls, others):
            what = f"{origin_of(odd.url)} answers {describe_answer(odd)}, also for {odd.url}, which worked earlier"
            if monotonic() + wait > min(deadline, self._loop.deadline):
                self._give_up(origin_of(odd.url), what)
                return False
            if wait >= NOTICEABLE_WAIT / 2 and not is_said:  # the waits double, so their sum is about twice this
                is_said = True
                log.warning("%s; waiting for it to recover.", what)
            await asyncio.sleep(wait)
            wait *= 2
        return wait == FIRST_WAIT

    def _give_up(self, origin: str, what: str) -> None:
        if origin == self._own_origin:
            raise BadNight(f"{what}, so nothing was published. {_ADVICE}.")
        self.bad_hosts[origin] = f"{what}, so its previous sitemap was kept. {_ADVICE}."
        self._loop.host_of(f"{origin}/").down = Visit.failure(Reason.UNREACHABLE, what)

    async def _hosts_answer(self, controls: list[Record], others: list[Record]) -> Record | None:
        answers = await self.unchecked([control.url for control in controls])
        for before, now in zip(controls, answers, strict=True):
            if is_hosts_answer(before, now, answers + others):
                return now
        return None

    def _controls(self, urls: list[str]) -> list[Record]:
        """The first, a middle and a late page of each host in question. The first alone may be open to all."""
        controls: list[Record] = []
        for origin in sorted({*map(origin_of, urls)}):
            pages = _with_own_content(self._judge.observer.controls(origin))
            places = {0, len(pages) // 2, len(pages) - 1} if pages else set()
            controls += [pages[place] for place in sorted(places)]
        return controls


def _with_own_content(pages: list[Record]) -> list[Record]:
    """Pages that say what another says may have been read during the very fault that they are to reveal."""
    return [page for page in pages if sum(is_same_answer(page, other) for other in pages) == 1] or pages[:1]
