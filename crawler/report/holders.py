"""Which pages hold the links that need mending: those to a dead URL, to an invalid one, or to a redirect."""

from collections import defaultdict
from io import RawIOBase
from typing import IO, NamedTuple

from crawler.reasons import BROKEN_LINKS, Reason
from crawler.results import Page
from crawler.spill.disk_groups import DiskGroups
from crawler.spill.disk_list import DiskList

MAX_TRACED = 100_000  # dead URLs, and again redirects, whose holders are looked for; it bounds memory

DEAD_LINKS = BROKEN_LINKS | {Reason.UNREACHABLE, Reason.INVALID_URL}
_REDIRECT = Reason.REDIRECT
# With these reasons, a page's target is the canonical that it names.
_NAMES_A_CANONICAL = {None, Reason.CANONICAL, Reason.NOINDEX, Reason.NO_LIST}


class Route(NamedTuple):
    """The pages that lead to a URL by holding one address: the URL itself, or a redirect that ends there."""

    address: str
    is_canonical: bool
    """They hold the address as their canonical, and not in a link."""
    pages: list[str]


class Holders:
    """`add` every page, call `trace` once, and then ask for `routes_to` any URL in `traced`."""

    def __init__(self, links: RawIOBase, canonicals: RawIOBase, redirects: RawIOBase, found: IO[bytes]) -> None:
        self.traced: set[str] = set()
        self._links, self._canonicals, self._redirects = DiskList(links), DiskList(canonicals), DiskList(redirects)
        self._found = DiskGroups(found)  # by address for links, and by (address,) for canonicals
        self._dead: list[str] = []
        self._redirect_count = 0
        self._redirects_to: defaultdict[str, list[str]] = defaultdict(list)

    def add(self, page: Page) -> None:
        url, reason = page.url, page.reason
        if reason is _REDIRECT:
            self._redirects.append((url, page.target), 100 + len(url))
            self._redirect_count += 1
            if self._redirect_count <= MAX_TRACED:
                self.traced.add(url)
        elif reason in DEAD_LINKS:  # the links of an error page are not the site's to mend
            if len(self._dead) < MAX_TRACED:
                self._dead.append(url)
        else:
            if page.link_lines:
                self._links.append((url, page.link_lines), 100 + len(page.link_lines))
            if page.target and reason in _NAMES_A_CANONICAL:
                self._canonicals.append((url, page.target), 100 + len(url))

    def trace(self) -> None:
        """Reads every page's links once, and files the page under each address of interest that it holds."""
        self.traced.update(self._dead)
        if not self.traced:
            return
        dead_ends = self._dead_ends()
        for redirect, end in dead_ends.items():
            if redirect != end:
                self._redirects_to[end].append(redirect)
        wanted = self.traced.union(dead_ends)
        for page, link_lines in self._links:
            if held := wanted.intersection(link_lines.split("\n")):
                self._found.add(held, page)
        for page, canonical in self._canonicals:
            if canonical in wanted:
                self._found.add([(canonical,)], page)

    def routes_to(self, url: str) -> list[Route]:
        routes = []
        for address in (url, *self._redirects_to.get(url, ())):
            if pages := self._found.get(address):
                routes.append(Route(address, False, pages))
            if pages := self._found.get((address,)):
                routes.append(Route(address, True, pages))
        return routes

    def _dead_ends(self) -> dict[str, str]:
        """The dead URL at which each address ends. One pass for each hop, so that the redirects stay on disk."""
        ends = {url: url for url in self._dead}
        known = 0
        while known < len(ends):
            known = len(ends)
            for url, target in self._redirects:
                if target in ends:
                    ends[url] = ends[target]
        return ends


def pages_of(routes: list[Route]) -> list[str]:
    """Each page once, even if it leads to the URL in several ways."""
    if len(routes) == 1:
        return routes[0].pages
    return list(dict.fromkeys(page for route in routes for page in route.pages))
