"""Finds the page that kills its worker, so that it costs the crawl only that page.

A worker holds many URLs when it dies, and any of them may be the cause. A URL that is lost twice is a suspect, and is
visited alone. If that worker is lost too, the URL is reported as failed.
"""

from collections import Counter
from itertools import takewhile

from crawler.pools.pool import Pool
from crawler.reasons import Reason
from crawler.worker.messages import Batch, Visit

LOSSES_TO_SUSPECT = 2  # one loss is more often a kill from outside, or another page's fault


class WorkerLost(Exception):
    """A worker ended before it answered. `reason` and `detail` are the verdict on a page that it held alone."""

    def __init__(self, reason: Reason, detail: str) -> None:
        super().__init__(reason, detail)
        self.reason, self.detail = reason, detail


class QuarantiningPool(Pool):
    """A pool whose workers can die. A subclass says how to visit a batch beside others, and how to visit one alone."""

    def __init__(self) -> None:
        self._losses = Counter[str]()
        self._verdicts: dict[str, tuple[Reason, str]] = {}  # kept, or each retry would cost more workers

    async def visit(self, batch: Batch) -> list[Visit]:
        if self._is_suspect(batch.urls[0]):
            return await self._visit_suspect(batch)
        if self._losses:
            before_suspect = takewhile(lambda url: not self._is_suspect(url), batch.urls)
            batch = batch._replace(urls=list(before_suspect))
        try:
            visits = await self._visit_shared(batch)
        except WorkerLost:
            self._losses.update(batch.urls)
            return []
        self._forget_losses(batch.urls[: len(visits)])
        return visits

    async def _visit_shared(self, batch: Batch) -> list[Visit]:
        """Like `visit`, but raises WorkerLost."""
        raise NotImplementedError

    async def _visit_alone(self, batch: Batch) -> list[Visit]:
        """Like `_visit_shared`, for a batch of one URL, on a worker that does nothing else."""
        raise NotImplementedError

    def _is_suspect(self, url: str) -> bool:
        return self._losses[url] >= LOSSES_TO_SUSPECT

    async def _visit_suspect(self, batch: Batch) -> list[Visit]:
        url = batch.urls[0]
        if url not in self._verdicts:
            try:
                visits = await self._visit_alone(batch._replace(urls=[url]))
            except WorkerLost as loss:
                self._verdicts[url] = loss.reason, loss.detail
            else:
                if visits:
                    self._forget_losses([url])
                return visits
        return [Visit.failure(*self._verdicts[url])]

    def _forget_losses(self, urls: list[str]) -> None:
        if self._losses:
            for url in urls:
                self._losses.pop(url, None)
