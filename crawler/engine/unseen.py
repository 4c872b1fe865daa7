"""The URLs of the previous sitemap that the crawl has not come to. They leave it only on evidence."""

from collections.abc import Iterator

from crawler.engine.frontier import Frontier
from crawler.engine.previous import PreviousSitemap
from crawler.engine.second_look import SecondLook
from crawler.judge.jobs import PREVIOUS_SITEMAP
from crawler.judge.records import Record
from crawler.reasons import NOT_REACHED, Reason
from crawler.results import Page
from crawler.rules.scope import Scope
from crawler.spill.mapping import DiskMap

_GONE = (404, 410)


class UnseenUrls:
    """The published URLs that are in scope and have not been through the frontier."""

    def __init__(self, previous: PreviousSitemap, frontier: Frontier, scope: Scope, second_look: SecondLook) -> None:
        self._previous, self._frontier, self._scope, self._second_look = previous, frontier, scope, second_look
        self._unlinked = DiskMap[Page](block=2000)  # what those say that nothing links to

    def __iter__(self) -> Iterator[str]:
        frontier = self._frontier
        return (url for url in self._previous.urls() if url not in frontier.seen and frontier.is_in_scope(url))

    async def some_unlinked_are_alive(self) -> bool:
        """Requests those that nothing links to, apart from those of a pattern that gives no pages."""
        frontier, some_are_alive = self._frontier, False
        unlinked = (url for url in self if not (frontier.has_met(url) or frontier.holding.reason_for(url)))
        async for answer in self._second_look.at_each(unlinked):
            self._unlinked[answer.url] = _unlinked_page(answer)
            some_are_alive |= answer.status not in _GONE
        return some_are_alive

    def refuse_the_rest(self, is_full: bool) -> Iterator[Page]:
        """A page for each published URL that nothing has led to, in scope or not."""
        for url in self._previous.urls():
            if url in self._frontier.seen:
                continue
            self._frontier.seen.add(url)
            reason = self._scope.refusal(url) or self._frontier.holding.reason_for(url)
            if is_full:
                reason = reason or Reason.PAGE_LIMIT
            page = self._unlinked.get(url) or Page(url, reason=reason or Reason.UNLINKED)
            page.found_in = PREVIOUS_SITEMAP
            yield page

    def close(self) -> None:
        self._unlinked.close()


def _unlinked_page(answer: Record) -> Page:
    """It is no broken link even if it is gone, since nothing links to it."""
    points_elsewhere = answer.target not in (None, answer.url)
    reason = Reason.UNLINKED
    if points_elsewhere:
        reason = Reason.REDIRECT if answer.reason is Reason.REDIRECT else Reason.CANONICAL
    detail = answer.detail if answer.reason and answer.reason not in NOT_REACHED else ""
    target = answer.target if points_elsewhere else None
    return Page(answer.url, reason=reason, detail=detail, status=answer.status or None, target=target)
