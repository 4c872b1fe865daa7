"""What to ask a worker for: whether a job needs a request at all, and what is special about it."""

from time import monotonic

from crawler.events import Events
from crawler.judge.jobs import START, Job, Role
from crawler.judge.judge import Judge
from crawler.options.crawl import CrawlOptions
from crawler.worker.messages import Batch, Order, Validators, Visit
lazy from crawler.state.store import State


class Orders:
    """The maker of batches. `visited` has the visits that were made before the loop began, and need no repeat."""

    def __init__(
        self, options: CrawlOptions, judge: Judge, state: State | None, events: Events, visited: dict[str, Visit]
    ) -> None:
        self._options, self._judge, self._state, self._events = options, judge, state, events
        self._visited = visited
        self.cookie_loops: dict[str, tuple[str, ...]] = {}
        """For each URL that is tried again with cookies, the ring of redirects that it is part of."""

    def recall(self, job: Job) -> tuple[Visit | None, Validators | None]:
        """An answer that needs no request, or else the validators of an earlier one, or neither."""
        url, via = job
        if via.role is Role.PEEK or url in self.cookie_loops:
            return None, None
        if url in self._visited or self._state is None:
            return self._visited.pop(url, None), None
        stored = self._state.recall(url, must_ask=via.role is Role.AGAIN or via.found_in == START)
        return (stored, None) if isinstance(stored, Visit) else (None, stored)

    def order(self, job: Job, validators: Validators | None) -> Order | None:
        """None for an ordinary request."""
        url, observer = job[0], self._judge.observer
        needs_content = observer.needs_content(job)
        is_spot_check = not needs_content and observer.novelty.wants_spot_check(url, monotonic())
        if needs_content or is_spot_check or validators or url in self.cookie_loops:
            return Order(validators, needs_content, self.cookie_loops.get(url, ()), is_spot_check=is_spot_check)
        return None

    def batch(self, jobs: list[Job], orders: dict[str, Order], gap: float) -> Batch:
        return Batch(
            [url for url, _ in jobs],
            orders,
            gap,
            keeps_links=self._state is not None or self._events.reads_links,
            repeats_links=self._options.max_depth is not None,  # too deep now, but perhaps not from a later seed
            soft_404_title=self._judge.soft_404s.title_words,
        )

    def retries_with_cookies(self, job: Job) -> list[Job]:
        """Redirects that go round in a ring and set a cookie may let a browser through."""
        url, via = job
        ring = () if url in self.cookie_loops else self._judge.pointers.cookie_loop(url)
        self.cookie_loops |= dict.fromkeys(ring, ring)
        return [(member, via._replace(role=Role.AGAIN)) for member in ring]
