"""The one HTTP path.

aiohttp's connector opens connections (DNS, TLS, proxies) and its ResponseHandler parses replies. Skipping
ClientSession, which joins the two, saves five sixths of a request's CPU. That lies below aiohttp's documented
surface: tests/fetch/test_http.py holds this module to ClientSession's results.
"""

import asyncio
from collections import defaultdict
from contextlib import suppress
from functools import partial

import aiohttp
from aiohttp.http import HttpProcessingError
from aiohttp.streams import StreamReader

from crawler.errors import FetchError
from crawler.fetch.client import PAGE_STATUSES, REDIRECTS, Request, Response, is_html, too_large
from crawler.fetch.codings import codings_of, decode
from crawler.fetch.faults import NETWORK_ERRORS, explain, invalid_reply
from crawler.fetch.keepalive import KeptConnection, ReplyParser
from crawler.fetch.route import PinningResolver, Route
from crawler.options.connection import ConnectionOptions

MAX_IDLE_ORIGINS = 16  # a crawl of many subdomains must not hold a descriptor for each
WORTH_DRAINING = 64 * 1024  # an unwanted body up to this size costs less than a new connection
LARGE_BODY = 4 * 2**20
LARGE_BODIES_AT_ONCE = 4  # which bounds memory
DNS_CACHE_SECONDS = 300


class HttpClient:
    """An HTTP/1.1 client that keeps its connections. Credentials are sent only to the site of the URL `site`."""

    def __init__(self, options: ConnectionOptions, site: str) -> None:
        self._options, self._site = options, site
        self._loop = asyncio.get_running_loop()
        resolver = PinningResolver(options.resolve)
        self._connector = aiohttp.TCPConnector(limit=0, resolver=resolver, ttl_dns_cache=DNS_CACHE_SECONDS)
        self._connector._factory = partial(ReplyParser, loop=self._loop)  # type: ignore[assignment]
        self._routes: dict[str, Route] = {}
        self._idle: defaultdict[str, list[KeptConnection]] = defaultdict(list)
        self._large_bodies = asyncio.Semaphore(LARGE_BODIES_AT_ONCE)

    async def fetch(self, request: Request) -> Response:
        url = request.url
        origin = url[: url.index("/", 8)]
        try:
            route = self._routes.get(origin) or self._add_route(origin)
            if connection := self._take_idle(origin):
                try:
                    return await self._exchange(connection, route, request)
                except NETWORK_ERRORS as error:
                    # The server may have closed it just as we wrote, which is no fault of the page.
                    if connection.body is not None or isinstance(error, TimeoutError):
                        raise
            return await self._exchange(await self._connect(route), route, request)
        except NETWORK_ERRORS as error:
            raise explain(error, self._options.timeout) from None

    async def close(self) -> None:
        for origin in list(self._idle):
            self._close_idle(origin)
        await self._connector.close()

    def _add_route(self, origin: str) -> Route:
        route = self._routes[origin] = Route(origin, self._options, self._site)
        return route

    def _take_idle(self, origin: str) -> KeptConnection | None:
        idle = self._idle[origin]
        while idle:
            connection = idle.pop()
            if connection.is_reusable():
                return connection
            connection.close()
        return None

    def _close_idle(self, origin: str) -> None:
        for connection in self._idle.pop(origin):
            connection.close()

    async def _connect(self, route: Route) -> KeptConnection:
        if len(self._idle) > MAX_IDLE_ORIGINS:
            self._close_idle(next(iter(self._idle)))
        request = aiohttp.ClientRequest(
            "GET", route.url, loop=self._loop, ssl=route.tls, proxy=route.proxy, proxy_headers=route.proxy_headers
        )
        async with asyncio.timeout(self._options.timeout):
            connection = await self._connector.connect(request, [], aiohttp.ClientTimeout())
        return KeptConnection(connection, self._options.timeout)

    async def _exchange(self, connection: KeptConnection, route: Route, request: Request) -> Response:
        connection.start_clock()
        can_be_kept = False
        try:
            connection.send(_serialize(request, route))
            head, body = await connection.parser.read()
            while head.code < 200 and head.code != 101:  # such as 103 Early Hints
                head, body = await connection.parser.read()
            connection.body = body
            status, headers = head.code, head.headers
            response = Response(status, headers)
            if request.html_only and not (status in PAGE_STATUSES and is_html(headers.get("Content-Type", ""))):
                await self._drain(connection, body, response)
            elif body.is_eof() and body.total_bytes <= request.max_bytes and _is_plain(response):
                response.body = body.read_nowait()  # most small pages
            elif status < 300:
                await self._read_body(connection, body, request, response)
            else:
                with suppress(FetchError, *NETWORK_ERRORS):  # a redirect or an error stands without its body
                    await self._read_body(connection, body, request, response)
            can_be_kept = body.is_eof()
            return response
        except HttpProcessingError as error:
            if connection.body is not None:
                raise
            return await _salvage_redirect(connection, error)
        finally:
            connection.stop_clock()
            if can_be_kept:
                self._idle[route.origin].append(connection)
            else:
                connection.abort()

    async def _drain(self, connection: KeptConnection, body: StreamReader, response: Response) -> None:
        """Reads a short body that nobody wants, so that the connection can be used again."""
        if not body.is_eof() and int(response.headers.get("Content-Length", WORTH_DRAINING)) < WORTH_DRAINING:
            with suppress(*NETWORK_ERRORS):
                await self._receive(connection, body, WORTH_DRAINING)

    async def _read_body(
        self, connection: KeptConnection, body: StreamReader, request: Request, response: Response
    ) -> None:
        """Gives `response` its whole body, decompressed."""
        limit = request.max_bytes
        data = body.read_nowait() if body.is_eof() else await self._receive(connection, body, limit)
        is_whole = len(data) <= limit
        codings = codings_of(response.headers)
        if not codings:
            response.may_be_cut = _ends_by_closing(response)
        elif data or _ends_by_closing(response):  # an empty body is often labelled like any other
            data, is_whole = await self._decompress(data, codings, limit, is_whole)
        if not is_whole and not request.truncate:
            raise too_large(request)
        response.body = data[:limit]

    async def _receive(self, connection: KeptConnection, body: StreamReader, limit: int) -> bytes:
        """The body as it is sent, until it ends or exceeds `limit`."""
        chunks, size, has_turn = [], 0, False
        try:
            while size <= limit and not body.at_eof():
                if size > LARGE_BODY and not has_turn:
                    connection.stop_clock()  # waiting for our own turn is not the server's delay
                    has_turn = await self._large_bodies.acquire()
                    connection.start_clock()
                chunks.append(await body.readany())
                size += len(chunks[-1])
        finally:
            if has_turn:
                self._large_bodies.release()
        if error := body.exception():
            raise error
        return b"".join(chunks)

    async def _decompress(self, data: bytes, codings: list[str], limit: int, is_whole: bool) -> tuple[bytes, bool]:
        decoded, is_all = decode(data, codings, min(limit, LARGE_BODY), is_whole)
        if is_all or limit <= LARGE_BODY:
            return decoded, is_all
        del decoded
        async with self._large_bodies:
            await asyncio.sleep(0)  # lets the caller finish with earlier large bodies
            return decode(data, codings, limit, is_whole)


def _is_plain(response: Response) -> bool:
    """Whether the body has no coding, and a length or chunks that mark its end."""
    headers = response.headers
    if "Content-Encoding" in headers:
        return False
    return "Content-Length" in headers or headers.get("Transfer-Encoding") == "chunked"


def _ends_by_closing(response: Response) -> bool:
    """Whether only the closing of the connection marks the end of the body."""
    headers = response.headers
    if "Content-Length" in headers or response.status == 204:
        return False
    return "chunked" not in headers.get("Transfer-Encoding", "").lower()


async def _salvage_redirect(connection: KeptConnection, error: HttpProcessingError) -> Response:
    """A reply that the parser refused still counts if it is a redirect and only its body was at fault."""
    head = await connection.parser.refused_head()
    if head and head.code in REDIRECTS:
        return Response(head.code, head.headers)
    raise invalid_reply(error, has_valid_head=head is not None) from None


def _serialize(request: Request, route: Route) -> bytes:
    headers = route.header_block_with(request.headers.items()) if request.headers else route.header_block
    head = f"{request.url[route.target_start :]} HTTP/1.1\r\n{headers}"
    if request.post is None:
        return f"GET {head}\r\n".encode("utf-8", "surrogateescape")
    return f"POST {head}Content-Length: {len(request.post)}\r\n\r\n".encode() + request.post
