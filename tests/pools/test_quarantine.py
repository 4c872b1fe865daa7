"""The policy that finds the page that kills workers, on a pool that only pretends to have any."""

import asyncio
from collections import deque
from typing import NamedTuple

from hypothesis import given
from hypothesis import strategies as st

from crawler import Reason
from crawler.pools.quarantine import QuarantiningPool, WorkerLost
from crawler.worker.messages import Visit

URLS = [f"/{number}" for number in range(12)]
VERDICT = (Reason.TOO_COMPLEX, "it kills workers")


class Urls(NamedTuple):
    urls: list


class Fragile(QuarantiningPool):
    def __init__(self, deadly):
        super().__init__()
        self.deadly, self.deaths = deadly, 0

    async def _visit_shared(self, batch):
        if self.deadly.intersection(batch.urls):
            self.deaths += 1
            raise WorkerLost(*VERDICT)
        return [f"visit to {url}" for url in batch.urls]

    async def _visit_alone(self, batch):
        assert len(batch.urls) == 1
        return await self._visit_shared(batch)


async def visit_all(pool, urls, size):
    queue, visits = deque(urls), {}
    while queue:
        batch = [queue.popleft() for _ in range(min(size, len(queue)))]
        done = await pool.visit(Urls(batch))
        visits.update(zip(batch, done, strict=False))
        queue.extend(batch[len(done) :])
    return visits


@given(st.sets(st.sampled_from(URLS)), st.permutations(URLS), st.integers(1, 12))
def test_only_deadly_pages_fail_and_each_costs_at_most_three_workers_however_often_it_is_retried(deadly, urls, size):
    pool = Fragile(deadly)
    expected = {url: Visit.failure(*VERDICT) if url in deadly else f"visit to {url}" for url in urls}
    for _ in range(2):
        assert asyncio.run(visit_all(pool, urls, size)) == expected
    assert pool.deaths <= 3 * len(deadly)
