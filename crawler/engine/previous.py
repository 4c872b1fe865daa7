"""The sitemap that a run replaces: what it listed, and what has been added to it and removed."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from crawler.judge.addresses import stem_of
from crawler.results import Page, Reason, Summary
from crawler.rules.scope import Scope
from crawler.sitemap.entry import Entry
from crawler.spill.packed_set import PackedSet

# A URL that turns out to be junk is no loss to the sitemap.
_JUNK = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.PARAMETER, Reason.TRAP})
_FOR_GOOD = (200, 203, 301, 304, 308)  # a page's status counts for its canonical or instant refresh
_BLOCK = 5000


class PreviousSitemap:
    """`locs` and `entries` read it from the disk, as often as needed. By default there is none."""

    def __init__(
        self, locs: Callable[[], Iterable[str]] = tuple, entries: Callable[[], Iterable[Entry]] = tuple
    ) -> None:
        self._locs, self.entries = locs, entries
        self._scope: Scope | None = None
        self._urls: PackedSet | None = None
        self._listed_now: PackedSet | None = None
        self._added: list[str] = []
        self._removed: defaultdict[str, list[str]] = defaultdict(list)
        self._lost: set[str] = set()
        self._moved_to: defaultdict[str, list[str]] = defaultdict(list)

    def __bool__(self) -> bool:
        return self._urls is not None

    def __contains__(self, url: str) -> bool:
        return self._urls is not None and not self._urls.absent([url])

    def load(self, scope: Scope) -> Iterator[None]:
        self._scope = scope
        urls = self.urls()
        while block := list(islice(urls, _BLOCK)):
            if self._urls is None:
                self._urls, self._listed_now = PackedSet(), PackedSet()
            self._urls.update(block)
            yield

    def urls(self) -> Iterator[str]:
        """As the crawl would request them."""
        assert self._scope
        return map(self._scope.own, self._locs())

    def note(self, page: Page) -> None:
        """Takes each URL's final verdict."""
        if self._listed_now is None:
            return
        assert self._scope
        was_listed = page.url in self
        if page.entry:
            self._listed_now.update([page.url])
            if not was_listed:
                self._added.append(page.entry.loc)
        elif was_listed and page.reason:
            self._removed[page.reason.value].append(self._scope.public(page.url))
            if page.reason not in _JUNK:
                self._lost.add(page.url)
            if page.reason in (Reason.REDIRECT, Reason.CANONICAL) and page.target and page.status in _FOR_GOOD:
                self._moved_to[page.target].append(page.url)

    def conclude(self, summary: Summary, end_of_redirects: Callable[[str], str]) -> None:
        """A URL that has moved for good is no loss if its new address is listed, and is not that of others too."""
        if self._listed_now is None:
            return
        arrivals: defaultdict[str, list[str]] = defaultdict(list)
        for target, urls in self._moved_to.items():
            arrivals[end_of_redirects(target)] += urls
        for target, urls in arrivals.items():
            if not self._listed_now.absent([target]):
                strangers = [url for url in urls if stem_of(url) != stem_of(target)]
                self._lost -= set(urls) - set(strangers if len({*map(stem_of, strangers)}) > 1 else ())
        summary.added = sorted(self._added)
        summary.removed = {reason: sorted(locs) for reason, locs in sorted(self._removed.items())}

    def is_excused(self, loc: str) -> bool:
        """Whether a URL that the new sitemap lacks is no loss."""
        return self._scope is not None and self._scope.own(loc) not in self._lost
