"""The one HTTP path.

aiohttp's connector opens connections (DNS, TLS, proxies) and its ResponseHandler parses replies (framing,
decompression). Skipping ClientSession, which joins the two, saves five sixths of a request's CPU. That lies below
aiohttp's documented surface: tests/fetch/test_http.py holds this module to ClientSession's results.
"""

import asyncio
import os
from collections import defaultdict
from time import monotonic

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError
from aiohttp.streams import EofStream, StreamReader

from crawler.errors import FetchError
from crawler.fetch.client import Request, Response, is_html, timed_out, too_large
from crawler.fetch.route import PinningResolver, Route
from crawler.options.connection import ConnectionOptions

MAX_HEADER_BYTES = 256 * 1024
MAX_HEADERS = 1000
MAX_IDLE_ORIGINS = 16
WORTH_DRAINING = 64 * 1024  # an unwanted body up to this size costs less than a new connection
LARGE_BODY = 4 * 2**20  # only a few bodies beyond this are read at once, which bounds memory
_FAULTS = (aiohttp.ClientError, HttpProcessingError, EofStream, OSError)


class HttpClient:
    """Credentials are sent only to the site of the URL `site`."""

    def __init__(self, options: ConnectionOptions, site: str) -> None:
        self._options, self._site = options, site
        self._loop = asyncio.get_running_loop()
        self._connector = aiohttp.TCPConnector(limit=0, resolver=PinningResolver(options.resolve), ttl_dns_cache=300)
        self._routes: dict[str, Route] = {}
        self._idle: defaultdict[str, list[_Line]] = defaultdict(list)
        self._large_bodies = asyncio.Semaphore(4)

    async def fetch(self, request: Request) -> Response:
        url = request.url
        origin = url[: url.index("/", 8)]
        route = self._routes.get(origin) or self._routes.setdefault(origin, Route(origin, self._options, self._site))
        idle = self._idle[origin]
        try:
            while idle:
                line = idle.pop()
                if not line.reusable():
                    line.close()
                    continue
                try:
                    return await self._exchange(line, route, request, origin)
                except _FAULTS as error:
                    if line.body is not None or isinstance(error, TimeoutError):
                        raise
                    break  # the server closed it just as we wrote: no fault of the page
            return await self._exchange(await self._connect(route), route, request, origin)
        except _FAULTS as error:
            raise _explain(error, self._options.timeout) from None

    async def close(self) -> None:
        for origin in list(self._idle):
            self._close_idle(origin)
        await self._connector.close()

    async def _connect(self, route: Route) -> "_Line":
        if len(self._idle) > MAX_IDLE_ORIGINS:
            self._close_idle(next(iter(self._idle)))
        request = aiohttp.ClientRequest(
            "GET", route.url, loop=self._loop, ssl=route.tls, proxy=route.proxy, proxy_headers=route.proxy_headers
        )
        async with asyncio.timeout(self._options.timeout):
            return _Line(await self._connector.connect(request, [], aiohttp.ClientTimeout()), self._options.timeout)

    def _close_idle(self, origin: str) -> None:
        lines = self._idle.pop(origin)
        while lines:
            lines.pop().close()

    async def _exchange(self, line: "_Line", route: Route, request: Request, origin: str) -> Response:
        line.body = None
        line.start_clock()
        finished = False
        try:
            line.send(_serialize(request, route))
            message, body = await line.handler.read()
            while message.code < 200 and message.code != 101:
                message, body = await line.handler.read()
            line.body = body
            headers = message.headers
            response = Response(message.code, headers)
            if not request.html_only or (message.code == 200 and is_html(headers.get("Content-Type", ""))):
                is_whole = body.is_eof() and body.total_bytes <= request.max_bytes  # most small pages
                response.body = body.read_nowait() if is_whole else await self._read(line, body, request)
            elif not body.is_eof() and int(headers.get("Content-Length", WORTH_DRAINING)) < WORTH_DRAINING:
                await self._read(line, body, Request(request.url, max_bytes=WORTH_DRAINING, truncate=True))
            finished = body.is_eof()
            return response
        finally:
            line.deadline = None
            if finished:
                self._idle[origin].append(line)
            else:
                line.handler.abort()
                line.close()

    async def _read(self, line: "_Line", body: StreamReader, request: Request) -> bytes:
        chunks, size, large = [], 0, False
        try:
            while size <= request.max_bytes and not body.at_eof():
                if size > LARGE_BODY and not large:
                    line.deadline = None  # waiting for our own turn is not the server's delay
                    large = await self._large_bodies.acquire()
                    line.start_clock()
                chunks.append(await body.readany())
                size += len(chunks[-1])
        finally:
            if large:
                self._large_bodies.release()
        if error := body.exception():
            raise error
        if size > request.max_bytes and not request.truncate:
            raise too_large(request)
        return b"".join(chunks)[: request.max_bytes]


class _Line:
    """One kept-alive connection, and the reply that it is reading."""

    __slots__ = ("_alarm", "_connection", "_timeout", "body", "deadline", "handler")

    def __init__(self, connection: Connection, timeout: float) -> None:
        assert connection.protocol is not None
        self._connection, self._timeout = connection, timeout
        self._alarm: asyncio.TimerHandle | None = None
        self.deadline: float | None = None
        self.handler: ResponseHandler = connection.protocol
        self.body: StreamReader | None = None
        self.handler.set_response_params(
            read_until_eof=True,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    def reusable(self) -> bool:
        return self.handler.is_connected() and not self.handler.should_close

    def send(self, data: bytes) -> None:
        transport = self.handler.transport
        if transport is None or transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        transport.write(data)

    def start_clock(self) -> None:
        """One timer serves many requests: setting and cancelling one for each would cost a tenth of the request."""
        self.deadline = monotonic() + self._timeout
        if self._alarm is None:
            self._check_clock()

    def close(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._connection.close()

    def _check_clock(self) -> None:
        self._alarm = None
        if self.deadline is None:
            return
        if (left := self.deadline - monotonic()) > 0:
            self._alarm = asyncio.get_running_loop().call_later(left, self._check_clock)
        else:
            (self.handler if self.body is None else self.body).set_exception(TimeoutError())


def _serialize(request: Request, route: Route) -> bytes:
    headers = route.header_block_with(request.headers.items()) if request.headers else route.header_block
    head = f"{request.url[route.target_start :]} HTTP/1.1\r\n{headers}"
    if request.post is None:
        return f"GET {head}\r\n".encode("utf-8", "surrogateescape")
    return f"POST {head}Content-Length: {len(request.post)}\r\n\r\n".encode() + request.post


def _explain(error: Exception, timeout: float) -> FetchError:
    """Our own words throughout: aiohttp's may quote the proxy's password or the site's bytes."""
    match error:
        case TimeoutError():
            return timed_out(timeout)
        case aiohttp.ClientConnectorDNSError():
            return FetchError(f"DNS lookup of {error.host} failed", "dns")
        case aiohttp.ClientConnectorCertificateError():
            cause = getattr(error.certificate_error, "verify_message", "")
            return FetchError(f"TLS certificate not trusted: {cause}", "tls")
        case aiohttp.ClientSSLError():
            return FetchError(f"TLS handshake failed: {getattr(error.os_error, 'reason', '')}", "tls")
        case aiohttp.ClientHttpProxyError():
            return FetchError(f"the proxy answered {error.status}")
        case aiohttp.ClientConnectorError():
            whom = "the proxy " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            cause = os.strerror(error.errno).lower() if error.errno else "connection refused or reset"
            return FetchError(f"cannot connect to {whom}{error.host}:{error.port}: {cause}", "refused")
        case aiohttp.ClientPayloadError():
            return FetchError("the body is cut off or wrongly encoded")
        case HttpProcessingError():
            return FetchError("the reply is not valid HTTP")
    return FetchError("the connection was closed without a reply")
