"""The sitemap that a run replaces: what it listed, and what has been added to it and removed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from crawler.judge.addresses import stem_of
from crawler.reasons import JUNK, Reason
from crawler.results import Page, Summary
from crawler.rules.scope import Scope
from crawler.sitemap.entry import Entry
from crawler.spill.packed_set import PackedSet

_FOR_GOOD = (200, 203, 301, 304, 308)  # a page's status counts for its canonical or instant refresh
_BLOCK = 5000


class PreviousSitemap:
    """`locs` and `entries` read it from the disk, as often as needed. By default there is none."""

    def __init__(
        self, locs: Callable[[], Iterable[str]] = tuple, entries: Callable[[], Iterable[Entry]] = tuple
    ) -> None:
        self._locs, self.entries = locs, entries
        self._account: _Account | None = None
        self._scope: Scope | None = None

    def __bool__(self) -> bool:
        return self._account is not None

    def __contains__(self, url: str) -> bool:
        return self._account is not None and not self._account.before.absent([url])

    def load(self, scope: Scope) -> Iterator[None]:
        self._scope = scope
        urls = self.urls()
        while block := list(islice(urls, _BLOCK)):
            self._account = self._account or _Account(scope)
            self._account.before.update(block)
            yield

    def urls(self) -> Iterator[str]:
        """As the crawl would request them."""
        assert self._scope
        return map(self._scope.own, self._locs())

    def note_rewritten(self, urls: Iterable[str]) -> None:
        """Pages that used to say something else. If one is junk now, it has not always been, so it is a loss."""
        if self._account:
            self._account.rewritten.update(urls)

    def note(self, page: Page) -> None:
        """Takes each URL's final verdict."""
        if self._account:
            self._account.note(page)

    def conclude(self, summary: Summary, end_of_redirects: Callable[[str], str]) -> None:
        if self._account:
            self._account.excuse_moves(end_of_redirects)
            summary.added, summary.removed = self._account.sorted_changes()

    def is_excused(self, loc: str) -> bool:
        """Whether a URL that the new sitemap lacks is no loss."""
        return self._account is not None and self._account.is_excused(loc)


class _Account:
    """The URLs that were added and removed, and which of the removed ones are a loss."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self.before, self.rewritten = PackedSet(), PackedSet()
        self._listed, self._lost, self._moved = PackedSet(), PackedSet(), PackedSet()
        self._added: list[str] = []
        self._removed: defaultdict[str, list[str]] = defaultdict(list)
        self._moves: defaultdict[str, list[str]] = defaultdict(list)  # the old addresses of each new one
        # By parameter names: the requested URLs that were lost, less those that were junk.
        self._lost_with = Counter[frozenset[str]]()

    def note(self, page: Page) -> None:
        was_listed = not self.before.absent([page.url])
        if page.entry:
            self._listed.update([page.url])
            if not was_listed:
                self._added.append(page.entry.loc)
        elif was_listed and page.reason:
            self._removed[page.reason.value].append(self._scope.public(page.url))
            self._weigh(page)

    def excuse_moves(self, end_of_redirects: Callable[[str], str]) -> None:
        """A URL that has moved for good is no loss if its new address is listed, and is not that of others too."""
        arrivals: defaultdict[str, list[str]] = defaultdict(list)
        while self._moves:
            target, urls = self._moves.popitem()
            arrivals[end_of_redirects(target)] += urls
        for target, urls in arrivals.items():
            if self._listed.absent([target]):
                continue
            # Other spellings of the new address, such as with a parameter or a final slash, take nothing from it.
            strangers = {url for url in urls if stem_of(url) != stem_of(target)}
            is_shared = len({*map(stem_of, strangers)}) > 1
            self._moved.update(url for url in urls if not (is_shared and url in strangers))

    def sorted_changes(self) -> tuple[list[str], dict[str, list[str]]]:
        for locs in (self._added, *self._removed.values()):
            locs.sort()
        return self._added, dict(sorted(self._removed.items()))

    def is_excused(self, loc: str) -> bool:
        url = [self._scope.own(loc)]
        return bool(self._lost.absent(url)) or not self._moved.absent(url)

    def _weigh(self, page: Page) -> None:
        """Requested URLs come first, so they can speak for those with the same parameters that were not."""
        url, names = page.url, _parameter_names(page.url)
        points_away = page.reason in (Reason.REDIRECT, Reason.CANONICAL) and page.status in _FOR_GOOD
        is_lost = page.reason not in JUNK or not self.rewritten.absent([url])
        if points_away and page.target:
            self._moves[page.target].append(url)
        elif names and page.status:
            self._lost_with[names] += 1 if is_lost else -1
        elif names:
            is_lost |= self._lost_with[names] > 0
        if is_lost:
            self._lost.update([url])


def _parameter_names(url: str) -> frozenset[str]:
    query = url.partition("?")[2]
    return frozenset(parameter.partition("=")[0] for parameter in query.split("&") if parameter)
