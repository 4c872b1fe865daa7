"""The parts that a page asks for while it renders: scripts, styles and data, under the rules of the crawl."""

import asyncio
import time
from collections import OrderedDict

from crawler.errors import FetchError
from crawler.fetch.client import PAGE_STATUSES, Client, PartFailed, Request, Response
from crawler.fetch.download import download_robots
from crawler.options.crawl import CrawlOptions
from crawler.rules.directives import product_token
from crawler.rules.retry import is_transient, retry_after
from crawler.rules.robots import Robots
from crawler.urls import matcher, origin_of, same_site

MOST_REQUESTS = 1000  # for one page
CACHE_BYTES = 64 * 2**20
_ENTRY_BYTES = 2000  # about what a reply's headers and objects weigh
# The client's own business, or conditions that only the browser's cache could make sense of.
_NOT_FORWARDED = "user-agent accept-encoding host connection content-length if-none-match if-modified-since".split()

Key = tuple[str, bytes | None]


class Cache:
    """Replies by URL and posted body. When it is full, those that have gone unused for longest are forgotten."""

    def __init__(self) -> None:
        self._replies: OrderedDict[Key, Response] = OrderedDict()
        self._size = 0

    def get(self, key: Key) -> Response | None:
        if key in self._replies:
            self._replies.move_to_end(key)
        return self._replies.get(key)

    def put(self, key: Key, reply: Response) -> None:
        if key not in self._replies:
            self._replies[key] = reply
            self._size += _weight(key, reply)
        while self._size > CACHE_BYTES:
            self._size -= _weight(*self._replies.popitem(last=False))


class Supply:
    """What all the pages of a crawl share. `outside` reaches the hosts of --render-host."""

    def __init__(self, options: CrawlOptions, client: Client, outside: Client) -> None:
        self.options, self.client, self.outside = options, client, outside
        self.excluded = matcher(options.exclude)
        self.robots: dict[str, Robots] = {}
        self.cache = Cache()


class Parts:
    """One page's requests. They go one at a time, `page.gap` apart, so the page needs no more than its one slot."""

    def __init__(self, supply: Supply, page: Request) -> None:
        self._supply, self._options, self._page = supply, supply.options, page
        self._answers = Cache()  # a page that polls gets its first answer again
        self._asked_at = time.monotonic()
        self._requests = 0
        self._hints: dict[str, None] = {}
        self.paths: set[str] = set()
        self.paused = 0.0
        """Seconds spent keeping the gap before new paths, which are not the page's fault."""

    @property
    def hint(self) -> str:
        return "\n".join(self._hints)

    async def get(self, kind: str, request: Request) -> Response | None:
        """The reply for a "script", a "style" or "data"; None if it is not to be had. FetchError if it may be later."""
        key, shared = (request.url, request.post), self._supply.cache
        reply = self._answers.get(key) or (shared.get(key) if kind != "data" else None)
        if reply is None:
            if refusal := await self._refusal(request.url):
                if kind != "style":
                    self._hints[f"Pages ask for {'scripts' if kind == 'script' else kind} {refusal}"] = None
                return None
            reply = await self.fetch(request)
            if kind != "style" or reply.status == 429:
                _raise_passing_fault(request.url, reply)
            if reply.status in PAGE_STATUSES:
                self._answers.put(key, reply)
                if kind != "data" and "no-store" not in reply.headers.get("Cache-Control", ""):
                    shared.put(key, reply)
        self.paths.add(_without_query(request.url))
        return reply

    async def fetch(self, request: Request) -> Response:
        self._requests += 1
        if self._requests > MOST_REQUESTS:
            raise FetchError(f"makes more than {MOST_REQUESTS:,} requests", "too-large")
        pause = await self._keep_gap()
        if _without_query(request.url) not in self.paths:
            self.paused += pause
        users_own = {line.partition(":")[0].lower() for line in self._options.header} - {"cookie"}
        dropped = users_own.union(_NOT_FORWARDED)
        request.headers = {name: text for name, text in (request.headers or {}).items() if name.lower() not in dropped}
        client = self._supply.client if same_site(self._page.url, request.url) else self._supply.outside
        try:
            return await client.fetch(request)
        except FetchError as error:
            raise FetchError(f"it needs {_without_query(request.url)}: {error}", error.kind) from None
        finally:
            self._asked_at = time.monotonic()

    async def close(self) -> None:
        """Keeps the next page at its distance from this one's last request."""
        if self._requests:
            await self._keep_gap()

    async def _keep_gap(self) -> float:
        pause = max(0.0, self._asked_at + self._page.gap - time.monotonic())
        await asyncio.sleep(pause)
        return pause

    async def _refusal(self, url: str) -> str | None:
        origin = origin_of(url)
        host = origin.partition("://")[2]
        if same_site(self._page.url, url):
            if self._supply.excluded(url):
                return "that --exclude keeps from them, so links may be missing."
        elif host not in self._options.render_host:
            return f"from {host}, which is blocked. If their links need that, use --render-host {host}."
        if not self._options.ignore_robots and not (await self._robots(origin)).allows(url):
            return f"that {origin}/robots.txt bans, so links may be missing. --ignore-robots overrides that."
        return None

    async def _robots(self, origin: str) -> Robots:
        known, url = self._supply.robots, f"{origin}/robots.txt"
        if origin not in known:
            reply, text = await download_robots(self, url)
            _raise_passing_fault(url, reply)
            known[origin] = Robots(text, product_token(self._options.user_agent))
        return known[origin]


def _raise_passing_fault(url: str, reply: Response) -> None:
    if is_transient(reply.status):
        message = f"it needs {_without_query(url)}: HTTP {reply.status}"
        raise PartFailed(message, reply.status, retry_after(reply.headers, time.time()))


def _without_query(url: str) -> str:
    return url.partition("?")[0]  # in messages too: a script's query may hold a token


def _weight(key: Key, reply: Response) -> int:
    return _ENTRY_BYTES + len(key[0]) + len(key[1] or b"") + len(reply.body)
