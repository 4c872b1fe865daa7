"""Finds and downloads the sitemaps that a site publishes."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass

from crawler.errors import FetchError
from crawler.fetch.client import Request
from crawler.fetch.download import download
from crawler.fetch.http import HttpClient
from crawler.options.read import ReadOptions
from crawler.rules.retry import is_transient
from crawler.rules.robots import Robots
from crawler.sitemap.check.doubts import is_private
from crawler.sitemap.read.blocks import blocks_of
from crawler.sitemap.read.document import Document, OnProblem, SourceFiles, Unreadable, in_memory
from crawler.urls import authority_of, origin_of, resolve_header, same_site, target_of, without_password

MAX_DOWNLOAD_BYTES = 100 * 2**20  # twice the protocol's limit
MAX_AT_ONCE = 8
BYTES_AT_ONCE = 16 * 2**20
USUAL_NAMES = (
    "sitemap.xml", "sitemap_index.xml", "sitemap-index.xml", "sitemap.xml.gz", "wp-sitemap.xml", "sitemap.txt",
)  # fmt: skip


@dataclass
class _Wanted:
    """A file still to download. The fields are those of its Document."""

    url: str
    depth: int = 0
    vouched_for: str | None = None


class _Missing(FetchError):
    """The server says that there is no such file."""


class PublishedSitemaps:
    """The sitemaps at `url`, which is a sitemap or, if it has no path, a site. Create it inside the loop.

    With `cross_submission`, the hosts of the sitemaps that the site's robots.txt names may be asked too.
    """

    def __init__(self, url: str, options: ReadOptions, on_problem: OnProblem, cross_submission: bool = False) -> None:
        self._url, self._options, self._on_problem = url, options, on_problem
        self._cross_submission = cross_submission
        self._named_hosts: set[str] = set()
        self._client = HttpClient(options, url)
        self._files = SourceFiles(on_problem)
        self._queue: deque[_Wanted] = deque()
        self._read: set[str] = set()

    async def documents(self) -> AsyncGenerator[Document]:
        """In the order listed. No request is open while the caller has a document, so none can time out then."""
        try:
            ready = await self._first()
            at_once, largest = 2, 1
            while ready or self._queue:
                if not ready:
                    wanted = [self._queue.popleft() for _ in range(min(at_once, len(self._queue)))]
                    ready = await self._download_all(wanted)
                    continue
                yield (document := ready.pop(0))
                self._want(self._files.new_children(document), document.name, document.depth + 1, document.vouched_for)
                document.open = in_memory(b"")  # the caller may hold on to it during the next downloads
                if not document.children:  # the shards so far tell how many more will fit in memory
                    largest = max(largest, document.stored)
                    at_once = max(1, min(MAX_AT_ONCE, BYTES_AT_ONCE // largest))
        finally:
            await self._client.close()

    async def _first(self) -> list[Document]:
        if target_of(self._url) != "/":
            self._queue.append(_Wanted(self._url, vouched_for=await self._site_that_names_it()))
            return []
        try:
            if await self._ask_robots():
                return []
            for name in USUAL_NAMES:
                if document := await self._guess(self._url + name):
                    return [document]
            self._on_problem(f"{self._url}: no sitemap in robots.txt, nor at /{', /'.join(USUAL_NAMES)}")
        except FetchError as error:
            self._on_problem(f"{self._url}: {error}")
        return []

    async def _ask_robots(self) -> bool:
        """False if the site's robots.txt names no sitemap."""
        url = self._url + "robots.txt"
        final, status, named = await self._sitemap_lines(url)
        if is_transient(status):
            self._on_problem(f"{url}: HTTP {status}, so the sitemaps that it names are unknown")
        site = final if same_site(url, final) else url
        if self._cross_submission:
            urls = filter(None, (resolve_header(site, loc) for loc in named))
            # A public site may not send us into the network that we run in.
            self._named_hosts = {authority_of(each) for each in urls if is_private(site) or not is_private(each)}
        self._want(named, site, 0, origin_of(site))
        return bool(named)

    async def _site_that_names_it(self) -> str | None:
        """Of the hosts in the options, the one whose robots.txt names the sitemap that we were given."""
        scheme = self._url.partition(":")[0]
        for host in self._options.host if self._cross_submission else ():
            with suppress(FetchError):
                url = f"{scheme}://{host}/robots.txt"
                final, _, named = await self._sitemap_lines(url)
                site = final if same_site(url, final) else url
                if any(resolve_header(site, loc) == self._url for loc in named):
                    return origin_of(site)
        return None

    async def _sitemap_lines(self, robots_url: str) -> tuple[str, int, list[str]]:
        """The final URL of a robots.txt, its status, and the sitemaps that it names."""
        final, response = await download(self._client, Request(robots_url))
        text = response.body.decode("utf-8-sig", "replace") if response.status == 200 else ""
        return final, response.status, Robots(text).sitemaps

    def _allows(self, url: str) -> bool:
        return self._options.allows(self._url, url) or authority_of(url) in self._named_hosts

    async def _guess(self, url: str) -> Document | None:
        """Many sites answer any address with a web page."""
        try:
            document = await self._download(_Wanted(url))
            blocks_of(document)
        except _Missing, Unreadable:
            return None
        self._read.add(document.name)
        return document

    def _want(self, locs: list[str], named_in: str, depth: int, vouched_for: str | None) -> None:
        for loc in locs:
            url = resolve_header(named_in, loc)
            if url and self._options.own and same_site(self._url, own := self._options.own(url)):
                url = own  # a staging copy's robots.txt and index name the public site
            if url is None:
                self._on_problem(f"{named_in}: {without_password(loc)} is not an http or https URL")
            elif not self._allows(url):
                self._on_problem(f"{named_in}: {url} is on another site; --host {authority_of(url)} reads it")
            elif url not in self._read:
                self._queue.append(_Wanted(url, depth, vouched_for))

    async def _download_all(self, wanted: list[_Wanted]) -> list[Document]:
        fresh = {each.url: each for each in wanted if each.url not in self._read}
        results = await asyncio.gather(*map(self._download, fresh.values()), return_exceptions=True)
        documents = []
        for url, result in zip(fresh, results, strict=True):
            if isinstance(result, FetchError):
                self._on_problem(f"{url}: {result}")
            elif isinstance(result, BaseException):
                raise result
            elif result.name not in self._read:  # several URLs may redirect to one file
                self._read.add(result.name)
                documents.append(result)
        self._read.update(fresh)
        return documents

    def _refuse_other_site(self, target: str) -> None:
        if not self._allows(target):
            raise FetchError(f"redirects to another site, {target}; --host {authority_of(target)} reads it")

    async def _download(self, wanted: _Wanted) -> Document:
        request = Request(wanted.url, max_bytes=MAX_DOWNLOAD_BYTES)
        url, response = await download(self._client, request, self._refuse_other_site)
        if response.status != 200:
            lasting = not is_transient(response.status) and response.status != 401
            raise (_Missing if lasting else FetchError)(f"HTTP {response.status}")
        body = response.body
        return Document(url, in_memory(body), url, wanted.depth, wanted.vouched_for, stored=len(body))
