"""Which discovered URLs get crawled: the seen-set, the scope and the depth, in front of each host's queue."""

from collections.abc import Iterable, Iterator

from crawler.engine.holding import Holding
from crawler.judge.jobs import MOST_HOPS, Job, Via
from crawler.judge.novelty import Finding
from crawler.reasons import Reason
from crawler.results import Page
from crawler.rules.scope import Scope
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen
from crawler.worker.messages import Visit

Outcome = Job | Page
"""What becomes of a discovered URL: a job for the queue, or a page that is refused without a request."""

_REL_NOFOLLOW = 'rel="nofollow"'
_LATELY = 10_000  # URLs; a link in the template is passed over on every page, but needs to be kept only once


class Frontier:
    """Lets each URL through once. Every method returns the outcomes, and the caller must go through all of them."""

    def __init__(self, scope: Scope, max_depth: int | None, holding: Holding) -> None:
        self.seen = Seen()
        self.holding = holding
        self._scope, self._max_depth = scope, max_depth
        self._next_level = DiskQueue[tuple[list[str], Via]](block=200)
        # Turned down as one page's link, but another page may still lead there.
        self._passed_over = DiskQueue[tuple[str, Via, Reason, str]](block=2000)
        self._lately_passed_over: set[str] = set()

    def has_met(self, url: str) -> bool:
        """Whether a link has led to `url`, even if it has not been requested."""
        return url in self.seen or url in self.holding

    def is_in_scope(self, url: str) -> bool:
        return self._scope.refusal(url) is None

    def seed(self, urls: Iterable[str], via: Via, is_start: bool = True) -> Iterator[Outcome]:
        for url in map(self._scope.own, urls):
            if url not in self.seen:
                yield self._admit(url, via, is_start)

    def follow(self, job: Job, visit: Visit, finding: Finding) -> list[Outcome]:
        """Takes in all that a visit points to."""
        url, via = job
        facts, holding = visit.facts, self.holding
        outcomes: list[Outcome] = []
        was_requested = bool(facts.status)
        if released := holding.account(job, finding, facts.reason, was_requested):
            outcomes += self._release(released)
        if finding.is_dead_end:
            return outcomes
        if facts.target and facts.target not in self.seen:
            outcomes += self._follow_target(job, facts.target, finding)
        if visit.links_to_follow and (links := self.seen.unseen(visit.links_to_follow.split("\n"))):
            onward = Via(url, via.depth + 1, 0, holding.trail_after(job, finding))
            if self._max_depth is None:
                outcomes += self._admit_links(links, onward)
            else:
                self._next_level.append((links, onward))
        if facts.nofollow_links:
            for link in self.seen.unseen(facts.nofollow_links.split("\n")):
                self._pass_over(link, Via(url, via.depth + 1), Reason.NOFOLLOW, facts.nofollow or _REL_NOFOLLOW)
        return outcomes

    def next_round(self) -> Iterator[Outcome | None]:
        """What to request once the queue is empty: links that were held back, or else the next level.

        It is empty when the crawl is over. None stands for work that led to no outcome.
        """
        is_empty = True
        for url, via in self.holding.next_round():
            is_empty = False
            yield None if url in self.seen else self._admit(url, via)
        if is_empty:
            yield from self._open_next_level()

    def refuse_the_rest(self, is_full: bool) -> Iterator[Page]:
        """The links that are still held back, and those that no page has let through."""
        for (url, via), reason in self.holding.take_the_rest():
            if url not in self.seen:
                yield self._refuse(url, via, Reason.PAGE_LIMIT if is_full else reason)
        for url, via, reason, detail in self._passed_over.drain():
            if url not in self.seen:
                refusal = self._scope.refusal(url)
                yield self._refuse(url, via, refusal or reason, "" if refusal else detail)

    def close(self) -> None:
        self._next_level.close()
        self._passed_over.close()
        self.holding.close()

    def _follow_target(self, job: Job, target: str, finding: Finding) -> list[Outcome]:
        """The target of a redirect or a canonical stands in for the page, so it is not a step deeper."""
        url, via = job
        trail = self.holding.trail_after(job, finding._replace(is_barren=False))
        if via.trail and via.trail.barren_steps:
            trail = via.trail._replace(parameter_sets=trail.parameter_sets if trail else ())
        onward = Via(url, via.depth, via.hops + 1, trail, via.found_in)
        if via.hops >= MOST_HOPS:
            self._pass_over(target, onward, Reason.REDIRECT_LOOP, f"more than {MOST_HOPS} in a row")
            return []
        is_start = via.depth == 0
        if not is_start and not self._scope.refusal(target) and self.holding.hold(target, onward, is_link=False):
            return []
        return [self._admit(target, onward, is_start)]

    def _open_next_level(self) -> Iterator[Outcome | None]:
        """Under a depth limit, a level waits for the one before, so that each depth is that of the shortest way."""
        for links, via in self._next_level.drain():
            if via.depth <= (self._max_depth or 0):
                yield from self._admit_links(self.seen.unseen(links), via)
            else:
                for link in links:
                    self._pass_over(link, via, Reason.TOO_DEEP)
            yield None

    def _admit_links(self, links: list[str], via: Via) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for link in links:
            if reason := self._scope.refusal(link):
                outcomes.append(self._refuse(link, via, reason))
                continue
            is_doubtful = via.trail is not None or "?" in link
            if is_doubtful and self.holding.hold(link, via, is_link=True):
                continue
            self.seen.add(link)
            outcomes.append((link, via))
        return outcomes

    def _release(self, jobs: Iterable[Job]) -> list[Outcome]:
        return [self._admit(url, via) for url, via in jobs if url not in self.seen]

    def _admit(self, url: str, via: Via, is_start: bool = False) -> Outcome:
        if reason := self._scope.refusal(url, is_start):
            return self._refuse(url, via, reason)
        self.seen.add(url)
        return url, via

    def _refuse(self, url: str, via: Via, reason: Reason, detail: str = "") -> Page:
        self.seen.add(url)
        return Page(url, via.source, via.depth, reason, detail, found_in="" if via.source else via.found_in)

    def _pass_over(self, url: str, via: Via, reason: Reason, detail: str = "") -> None:
        if url not in self._lately_passed_over:
            if len(self._lately_passed_over) > _LATELY:
                self._lately_passed_over.clear()
            self._lately_passed_over.add(url)
            self._passed_over.append((url, via, reason, detail))
