"""Asks for made-up addresses, to learn what a site says for a page that does not exist."""

import asyncio
from dataclasses import replace

from crawler.engine.counters import Counters
from crawler.engine.scheduler import Scheduler
from crawler.judge.jobs import Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.judge.soft404 import MADE_UP_NAME
from crawler.reasons import Reason
from crawler.rules.scope import Scope
from crawler.urls import origin_of

MOST_HOPS = 4  # a site may add a language, then a slash, and then send us to its error page
_AT_ONCE = 4  # which is what every host is given from the start


class Prober:
    """Probes each folder at most once. A made-up address is neither logged, stored nor judged."""

    def __init__(self, scope: Scope, scheduler: Scheduler, judge: Judge, counters: Counters) -> None:
        self._scope, self._scheduler, self._judge, self._counters = scope, scheduler, judge, counters
        self._soft_404s = judge.soft_404s
        self._probed: set[str] = set()

    async def probe(self, folders: list[str]) -> bool:
        """True if one of them has shown something new."""
        known = len(self._soft_404s)
        waiting = [folder for folder in dict.fromkeys(folders) if folder not in self._probed]
        self._probed.update(waiting)
        at_once = min(_AT_ONCE, self._scheduler.ceiling)
        for start in range(0, len(waiting), at_once):
            some = waiting[start : start + at_once]
            for folder, answers in zip(some, await asyncio.gather(*map(self._ask, some)), strict=True):
                if answers:
                    self._soft_404s.learn(folder, *answers, self._top_of(folder))
        return len(self._soft_404s) > known

    async def _ask(self, folder: str) -> tuple[Record, Record | None] | None:
        """The pages at which a made-up address and the folder itself end, if the first ends at a page."""
        probe = await self._page_at(folder + MADE_UP_NAME)
        return (probe, await self._page_at(folder)) if probe else None

    async def _page_at(self, url: str) -> Record | None:
        for _ in range(MOST_HOPS):
            if self._scope.refusal(url, is_start=True):
                return None
            visit = await self._scheduler.host(origin_of(url)).look(url, is_probe=True)
            if visit is None:
                return None
            record = self._judge.record_of((url, Via()), visit)
            self._counters.summary.requests += 1
            target = record.target and self._scope.own(record.target)
            if record.reason is not Reason.REDIRECT or not target:
                return replace(record, target=target) if record.content else None
            url = target
        return None

    def _top_of(self, folder: str) -> str:
        return self._scope.folder if folder.startswith(self._scope.folder) else origin_of(folder) + "/"
