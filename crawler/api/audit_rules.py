"""Which finding or note, if any, each URL of an audit gets."""

import re
from collections.abc import Iterator

from crawler.api.audit_seeds import PublishedEntries
from crawler.judge.addresses import first_page_of, is_pager
from crawler.options.crawl import CrawlOptions
from crawler.reasons import INCOMPLETE, Reason
from crawler.report.findings import FINDINGS
from crawler.report.headline import LIMITS
from crawler.results import Page
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen
from crawler.urls import matcher

# The links on such a page are unknown, though search engines may follow them.
_UNREAD = {Reason.EXCLUDED, *LIMITS, *INCOMPLETE}
_NUMBERED = re.compile(r"([^?]+)/([1-9]\d?)(/?)").fullmatch
# In WordPress and others, these number articles as often as pages.
_ID_OR_PAGE = re.compile(r"(?i)[?&](?:p|\w*id)=(\d+)")
_WORDS = re.compile(r"\w+").findall


class Comparison:
    """A crawl against the published entries. `add` every page, then read `verdicts` once."""

    def __init__(self, published: PublishedEntries, options: CrawlOptions, is_folder: bool) -> None:
        self._published = published
        self._is_unlisted = matcher(options.no_list)
        self._pages = DiskQueue[Page](block=500)
        self._crawled = Seen()
        self._titles = DiskQueue[tuple[str, str]](block=2000)
        self._duplicates = DiskQueue[tuple[str, str]](block=2000)
        self._numbered = DiskQueue[tuple[str, str]](block=2000)  # the titles of URLs whose number may be a page's
        # A folder's files are all read in the end, so no page shows that the depth limit was met.
        self._may_miss_links = is_folder and options.max_depth is not None
        self._other_addresses = Seen()
        self._linked_as_duplicate = Seen()
        self._later_parts = Seen()

    def add(self, page: Page) -> None:
        self._pages.append(page)
        self._crawled.add(page.url)
        if page.listed:
            self._titles.append((page.url, page.title))
            if _NUMBERED(page.url) or _id_or_page_number(page.url):
                self._numbered.append((page.url, page.title))
        elif page.reason is Reason.DUPLICATE and page.target:
            self._duplicates.append((page.url, page.target))
        elif page.reason in _UNREAD:
            is_only_in_a_list = not page.source and (page.url in self._published.unlinked or page.found_in == "folder")
            self._may_miss_links |= not is_only_in_a_list

    def pages(self) -> Iterator[Page]:
        """The pages without verdicts, for an audit that did not finish."""
        return self._pages.drain()

    def verdicts(self) -> Iterator[tuple[Page, str]]:
        """Every URL with its finding, its note or "". Entries that the crawl did not request come last."""
        published = self._published
        self._pair_duplicates()
        self._find_later_parts()
        for page in self._pages.drain():
            if page.source is None and page.url in published.unlinked:
                page.found_in = "sitemap"
            yield page, self._of_published(page) if page.url in published.urls else self._of_unpublished(page)
        for url in published.beyond_depth.drain():
            if url not in self._crawled:
                page = Page(url, reason=Reason.TOO_DEEP, detail="no link leads to it within the limit")
                page.found_in = "sitemap"
                yield page, "not-judged" if self._may_miss_links else "orphan"
        yield from published.misspelled.drain()

    def close(self) -> None:
        for queue in (self._pages, self._titles, self._numbered, self._duplicates):
            queue.close()

    def _of_published(self, page: Page) -> str:
        url, reason = page.url, page.reason
        if reason is None or url in self._other_addresses:
            if url in self._published.unlinked and url not in self._linked_as_duplicate:
                return "maybe-orphan" if self._may_miss_links else "orphan"
            return "other-address" if reason else ""
        if reason is Reason.NOT_HTML:  # a sitemap may list documents
            return ""
        if reason is Reason.NO_LIST and not self._is_unlisted(url):  # it is only outside --include or --list-only
            return "not-judged"
        return reason.value if reason in FINDINGS else "not-judged"

    def _of_unpublished(self, page: Page) -> str:
        if not page.listed:
            return ""
        if page.url in self._other_addresses:
            return "other-address"
        is_surely_a_pager = is_pager(page.url) and not _id_or_page_number(page.url)
        return "pager" if is_surely_a_pager or page.url in self._later_parts else "missing"

    def _pair_duplicates(self) -> None:
        """Where no canonical chooses between a page's addresses, the sitemap is free to list any one of them."""
        published = self._published
        for url, chosen in self._duplicates.drain():
            if url in published.urls and chosen not in published.urls and chosen not in self._other_addresses:
                self._other_addresses.add(url)
                self._other_addresses.add(chosen)
                if chosen in self._crawled and chosen not in published.unlinked:
                    self._linked_as_duplicate.add(url)
            if url not in published.unlinked:
                self._linked_as_duplicate.add(chosen)

    def _find_later_parts(self) -> None:
        """`/story/2/` continues `/story/` if its title is the same, or adds only something like "Page 2"."""
        parts_of: dict[str, list[tuple[str, str, str]]] = {}
        for url, title in self._numbered.drain():
            if url in self._published.urls:
                continue
            if found := _NUMBERED(url):
                first, number, slash = found.groups()
                if f"{first}/1{slash}" not in self._crawled:  # items are numbered from 1, later parts from 2
                    parts_of.setdefault(first + slash, []).append((url, number, title))
            else:
                parts_of.setdefault(first_page_of(url), []).append((url, _id_or_page_number(url), title))
        for first, first_title in self._titles.drain():
            for url, number, title in parts_of.get(first, ()):
                if _continues(first_title, title, number):
                    self._later_parts.add(url)


def _id_or_page_number(url: str) -> str:
    """The number by which `url` looks like a pager, if it may as well be an article's; otherwise nothing."""
    found = _ID_OR_PAGE.search(url)
    if not found or not is_pager(url) or _ID_OR_PAGE.search(first_page_of(url)):  # `?id=7&page=2` is clear
        return ""
    return found[1]


def _continues(first_title: str, title: str, number: str) -> bool:
    first_words, words = set(_WORDS(first_title)), set(_WORDS(title))
    if not first_words or not first_words <= words:
        return False
    return words == first_words or (number in words and len(words - first_words - {number}) <= 1)
