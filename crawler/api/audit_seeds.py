"""The published sitemap as an audit reads it: its entries become start URLs once no link is left to follow."""

from collections.abc import AsyncIterator, Callable
from contextlib import aclosing
from dataclasses import replace
from typing import NoReturn

from crawler.api.read import documents_of
from crawler.api.source import url_of
from crawler.errors import SitemapError
from crawler.options.crawl import CrawlOptions
from crawler.options.read import ReadOptions
from crawler.reasons import Reason
from crawler.report.findings import PublishedSitemap
from crawler.results import Page
from crawler.rules.links import INVALID
from crawler.rules.scope import Scope
from crawler.sitemap.read.parser import parse_document
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen
from crawler.urls import normalize, origin_of, same_site, without_password


class PublishedEntries:
    """What the sitemap at `source`, or else the site's own, lists. All is known once `seeds` has run."""

    def __init__(self, source: str | None, options: CrawlOptions) -> None:
        self._source, self._options = source, options
        self.sitemap = PublishedSitemap()
        self.urls = Seen()
        """The entries, under the addresses at which the crawl reaches them."""
        self.unlinked = Seen()
        """Those of `urls` that no link led to."""
        self.misspelled = DiskQueue[tuple[Page, str]](block=500)
        """A row and a finding for each entry that is wrong as it is written, whatever its page says."""
        self.beyond_depth = DiskQueue[str](block=2000)
        """Unlinked entries that are not requested, because --max-depth rules them out."""
        self._spellings = Seen()

    async def seeds(self, scope: Scope, is_seen: Callable[[str], bool]) -> AsyncIterator[list[str]]:
        """The entries to request. Linked ones are among them, because the crawl may have held them back.

        Raises SitemapError unless the sitemap can be read whole: a part would make the rest look missing.
        """
        source = self._source or scope.origin + "/"
        async with aclosing(documents_of(source, self._reading(source, scope), _give_up)) as documents:
            async for document in documents:
                for entries in parse_document(document, _give_up):
                    urls = filter(None, (self._take(entry.loc, scope) for entry in entries))
                    yield [url for url in urls if is_seen(url) or self._take_unlinked(url, scope)]
                self.sitemap.name = self.sitemap.name or without_password(document.name)
                self.sitemap.files += 1
                self.sitemap.size += document.size

    def close(self) -> None:
        self.misspelled.close()
        self.beyond_depth.close()

    def _reading(self, source: str, scope: Scope) -> ReadOptions:
        reading = replace(ReadOptions.sharing(self._options), own=scope.own)
        address = url_of(source)
        if address and not same_site(scope.start, address):
            return replace(reading, auth=None, header=(), cookie=())  # they are for the crawled site
        return reading

    def _take(self, loc: str, scope: Scope) -> str | None:
        """Counts an entry. Returns the address at which the crawl reaches it, unless it has none or is a repeat."""
        try:
            spelling = normalize(loc)
        except ValueError:
            spelling = INVALID + without_password(loc)
        if spelling in self._spellings:
            return None
        self._spellings.add(spelling)
        self.sitemap.urls += 1
        if spelling.startswith(INVALID):
            self.misspelled.append((Page(spelling, reason=Reason.INVALID_URL, found_in="sitemap"), "invalid-url"))
            return None
        url = scope.own(spelling)
        if url != spelling and origin_of(spelling) != origin_of(public := scope.public(url)):
            detail = f"the site's address is {origin_of(public)}"
            page = Page(spelling, reason=Reason.OTHER_SITE, detail=detail, target=url, found_in="sitemap")
            self.misspelled.append((page, "wrong-origin"))
        if url in self.urls:
            return None
        self.urls.add(url)
        return url

    def _take_unlinked(self, url: str, scope: Scope) -> bool:
        """Notes that no link led to `url`. Returns whether to hand it to the crawl."""
        self.unlinked.add(url)
        if self._options.max_depth is not None and not scope.refusal(url):
            self.beyond_depth.append(url)
            return False
        return True


def _give_up(problem: str) -> NoReturn:
    raise SitemapError(problem)
