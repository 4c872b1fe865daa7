"""Listed, or why not. A verdict that depends on other pages waits until the crawl has seen them all."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from crawler.engine.frontier import MOST_HOPS, Job
from crawler.results import FAILURES, Page, Reason
from crawler.rules.scope import Scope
from crawler.rules.twins import folder_twin, is_folder
from crawler.sitemap.entry import Entry
from crawler.spill.mapping import DiskMap
from crawler.spill.queue import DiskQueue
from crawler.worker.messages import EXPIRED, Visit

_DEAD_ENDS = FAILURES | {Reason.MISSING_BODY}


class Verdicts:
    """`announce` gets each page once, with the digest of its content."""

    def __init__(self, scope: Scope, announce: Callable[[Page, int], None]) -> None:
        self._scope, self._announce = scope, announce
        self._waiting = DiskQueue[tuple[Page, int]](block=500)
        # Only the exceptions are remembered: (reason, target, whether it set a cookie).
        self._marks = DiskMap[tuple[Reason | None, str | None, bool]]()
        self._folders = DiskMap[int]()
        self._kept = DiskMap[Entry](block=2000)
        self.some_unreachable = False

    def judge(self, job: Job, visit: Visit) -> None:
        url, via = job
        reason, target = visit.reason, visit.target
        links = f"{visit.links}\n{visit.nofollow_links}".strip() if visit.nofollow_links else visit.links
        page = Page(
            url, via.source, via.depth, reason, visit.detail, visit.status or None, None if target == url else target,
            visit.title, visit.size, visit.waited, visit.checksum, links, visit.data,
        )  # fmt: skip
        if reason is None and visit.noindex:
            page.reason = Reason.NOINDEX
        elif reason is None:
            page.entry = self._entry(url, visit)
            if page.target:
                self._marks[url] = Reason.CANONICAL, target, False
            if visit.checksum and is_folder(url) and self._scope.lists(url):
                self._folders[url] = visit.checksum
            if page.target or (target is None and folder_twin(url)):
                return self._waiting.append((page, visit.digest))
        elif reason is Reason.REDIRECT or reason in _DEAD_ENDS:
            self._marks[url] = reason, target, visit.sets_cookie
            may_keep = reason is Reason.UNREACHABLE and visit.fault != EXPIRED
            self.some_unreachable |= may_keep
            if may_keep or reason is Reason.REDIRECT:
                return self._waiting.append((page, visit.digest))
        return self._conclude(page, visit.digest)

    def cookie_loop(self, url: str) -> tuple[str, ...]:
        """The redirects that lead from `url` back to it, if one of them sets a cookie."""
        way = self._way(url, (Reason.REDIRECT,))
        if len(way) > 2 and way[-1] == url and any((mark := self._marks.get(step)) and mark[2] for step in way):
            return tuple(way[:-1])
        return ()

    def retract_redirect(self, url: str) -> None:
        self._marks[url] = None, None, False

    def keep(self, previous: Iterable[Entry]) -> None:
        """Entries of the previous sitemap stand in for pages that fail only for now."""
        for entry in previous:
            if self._reason(url := self._scope.own(entry.loc)) is Reason.UNREACHABLE:
                self._kept[url] = replace(entry, loc=self._scope.public(url), news=None)

    def conclude_the_rest(self) -> Iterator[None]:
        for page, digest in self._waiting.drain():
            if page.reason is Reason.REDIRECT:
                if self._reason(page.url) is not Reason.REDIRECT:
                    continue  # it answered in the end, and has its verdict
                if self._loops(page.url):
                    page.reason = Reason.REDIRECT_LOOP
            elif page.reason is Reason.UNREACHABLE:
                if entry := self._kept.get(page.url):
                    page.reason, page.entry = None, entry
                    page.detail = f"kept from the previous sitemap: {page.detail}"
            elif page.target and not (flaw := self._canonical_flaw(page.url, page.target)):
                page.reason = Reason.CANONICAL
            else:
                page.detail = f"void canonical: {flaw}" if page.target else page.detail
                twin = folder_twin(page.url)
                if twin and self._folders.get(twin) == page.checksum and self._stands(twin):
                    page.reason, page.target = Reason.DUPLICATE, twin
            self._conclude(page, digest)
            yield

    def close(self) -> None:
        for store in (self._waiting, self._marks, self._folders, self._kept):
            store.close()

    def _conclude(self, page: Page, digest: int) -> None:
        if page.reason is None and not self._scope.lists(page.url):
            page.reason = Reason.NO_LIST
        if page.reason:
            page.entry = None
        self._announce(page, digest)

    def _entry(self, url: str, visit: Visit) -> Entry:
        loc = self._scope.public(url)
        if visit.media is None:
            return Entry(loc, visit.lastmod)
        from crawler.html.media import publish_media

        media = publish_media(visit.media, lambda link: self._scope.public(self._scope.own(link)), loc, time.time())
        return replace(media, loc=loc, lastmod=visit.lastmod)

    def _reason(self, url: str) -> Reason | None:
        mark = self._marks.get(url)
        return mark[0] if mark else None

    def _way(self, url: str, through: tuple[Reason, ...]) -> list[str]:
        """`url` and where it points, step by step. A ring ends with its first repeated URL."""
        way = [url]
        while len(way) <= 2 * MOST_HOPS and (mark := self._marks.get(way[-1])) and mark[0] in through and mark[1]:
            way.append(mark[1])
            if mark[1] in way[:-1]:
                break
        return way

    def _loops(self, url: str) -> bool:
        way = self._way(url, (Reason.REDIRECT,))
        return way[-1] in way[:-1]

    def _canonical_flaw(self, url: str, target: str) -> str | None:
        if self._way(url, (Reason.REDIRECT, Reason.CANONICAL))[-1] == url:
            return "it leads back to the page"
        end = self._reason(self._way(target, (Reason.REDIRECT,))[-1])
        if end in _DEAD_ENDS or end is Reason.REDIRECT:  # the latter: in a loop, or to no web address
            return "it ends in an error"
        return None

    def _stands(self, url: str) -> bool:
        mark = self._marks.get(url)
        return not (mark and mark[1]) or self._canonical_flaw(url, mark[1]) is not None
