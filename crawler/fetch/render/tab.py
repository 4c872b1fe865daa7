"""One page in one tab, from its first byte until it has settled.

The tab is driven through DevTools' own protocol, since Playwright's routes do not see a request again once it has
been redirected.
"""

import asyncio
from base64 import b64decode, b64encode
from collections.abc import Iterable
from contextlib import suppress
from time import monotonic
from typing import Any, Self

from multidict import CIMultiDict
from playwright.async_api import BrowserContext, CDPSession, Error
from w3lib.encoding import html_to_unicode

from crawler.errors import FetchError
from crawler.fetch.client import PAGE_STATUSES, Request, Response, is_html, too_large
from crawler.fetch.render.parts import Parts
from crawler.urls import origin_of, resolve_header

CALM_LOOKS = 2  # in a row, of at least 50 ms each
MOST_LOOKS = 45  # since the last new part: a clock or a carousel is never calm
MOST_RELOADS = 3
_KINDS = {"Script": "script", "Other": "script", "Stylesheet": "style", "XHR": "data", "Fetch": "data"}
# These describe the bytes as they were sent. Nor do the shell's validators say anything about what it became.
_STALE_HEADERS = frozenset("content-length content-encoding transfer-encoding etag last-modified".split())

Event = dict[str, Any]


class Tab:
    """Has a browser context to itself, so that no other tab sees its cookies or storage."""

    def __init__(self, context: BrowserContext, session: CDPSession, frame: str) -> None:
        self.context, self._send, self._frame = context, session.send, frame
        self.uses = 0
        self._events: asyncio.Queue[Event | asyncio.Task[bool] | FetchError] = asyncio.Queue()
        self._loading: set[str] = set()
        self._refreshing = False
        session.on("Fetch.requestPaused", self._events.put_nowait)
        session.on("Network.requestWillBeSent", lambda event: self._loading.add(event["requestId"]))
        session.on("Network.loadingFinished", lambda event: self._loading.discard(event["requestId"]))
        session.on("Network.loadingFailed", lambda event: self._loading.discard(event["requestId"]))
        session.on("Page.frameRequestedNavigation", self._note_navigation)

    @classmethod
    async def open(cls, context: BrowserContext) -> Self:
        page = await context.new_page()
        session = await context.new_cdp_session(page)
        tab = cls(context, session, (await session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"])
        page.on("crash", lambda _: tab._events.put_nowait(FetchError("its tab crashed")))
        page.on("close", lambda _: tab._events.put_nowait(FetchError("the browser crashed")))
        await session.send("Page.enable")
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await session.send("Fetch.enable")
        return tab

    async def render(self, request: Request, shell: Response, parts: Parts, timeout: float) -> Response:
        """The page as its scripts leave it, or a redirect to where they go."""
        self.uses += 1
        self._request, self._shell, self._parts, self._loads = request, shell, parts, 0
        self._looking = self._start_look(navigate=True)
        try:
            return await self._settle(timeout) or await self._snapshot(timeout)
        finally:
            self._looking.cancel()

    async def wipe(self) -> None:
        """Leaves nothing that the next page could see."""
        await self._send("Page.stopLoading")
        await self._evaluate("__crawler.retire()")
        origin = origin_of(self._request.url)
        await asyncio.gather(
            self._send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"}),
            self._send("Network.clearBrowserCookies"),
        )

    async def _settle(self, timeout: float) -> Response | None:
        """Answers the page's requests until it is calm. Returns a response only if the page has gone elsewhere."""
        started, parts = monotonic(), self._parts
        calm = looks = 0
        while True:
            left = started + timeout + parts.paused - monotonic()
            try:
                async with asyncio.timeout(left):
                    await asyncio.sleep(0)  # or a full queue would never time out
                    event = await self._events.get()
            except TimeoutError:
                raise FetchError(f"did not settle in the browser within {timeout:g} s", "render") from None
            if isinstance(event, FetchError):
                raise event
            if isinstance(event, dict):
                known = len(parts.paths)
                if elsewhere := await self._answer(event):
                    return elsewhere
                calm, looks = -1, looks * (len(parts.paths) == known)  # the look under way began too early
            elif event is self._looking:
                calm, looks = calm + 1 if event.result() and not self._loading else 0, looks + 1
                enough = calm >= CALM_LOOKS or looks >= MOST_LOOKS or (looks > CALM_LOOKS and left < timeout / 4)
                if enough and self._events.empty():
                    return None
                self._looking = self._start_look()

    def _start_look(self, navigate: bool = False) -> asyncio.Task[bool]:
        async def is_calm() -> bool:
            with suppress(Error):  # the page is reloading, or else a crash is about to be reported
                if navigate:
                    await self._send("Page.navigate", {"url": self._request.url})
                return bool(await self._evaluate("__crawler.isCalm()"))
            await asyncio.sleep(0.05)
            return False

        task = asyncio.create_task(is_calm())
        task.add_done_callback(self._events.put_nowait)
        return task

    async def _evaluate(self, script: str) -> Any:
        outcome = await self._send(
            "Runtime.evaluate", {"expression": script, "awaitPromise": True, "returnByValue": True}
        )
        if "exceptionDetails" in outcome:
            raise Error("the page cannot be read")
        return outcome["result"].get("value")

    async def _snapshot(self, timeout: float) -> Response:
        request, shell = self._request, self._shell
        async with asyncio.timeout(timeout):
            address, html = await self._evaluate(f"__crawler.snapshot({request.max_bytes + 1})")
        if (target := resolve_header(request.url, address)) != request.url:
            if target is None:
                raise FetchError("its scripts leave for something that is not a web page")
            return _redirect(target)
        body = html.encode(self._encoding, "xmlcharrefreplace")  # the encoding decides how its queries are escaped
        if len(body) > request.max_bytes:
            raise too_large(request)
        headers = CIMultiDict(_current_headers(shell))
        headers["Content-Type"] = _content_type(shell, self._encoding)
        return Response(200, headers, body)

    def _note_navigation(self, event: Event) -> None:
        if event["frameId"] == self._frame:
            self._refreshing = event["reason"] == "metaTagRefresh"

    async def _answer(self, event: Event) -> Response | None:
        asked, kind = event["request"], _KINDS.get(event["resourceType"])
        url, method, headers = resolve_header(self._request.url, asked["url"]), asked["method"], asked["headers"]
        is_navigation = event["resourceType"] == "Document" and event["frameId"] == self._frame and method == "GET"
        if not self._loads:  # all else is left over from the previous page
            if is_navigation and url == self._request.url:
                return await self._load(event)
        elif url and is_navigation:
            if not self._refreshing:  # the rules judge a refresh by its tag
                return await self._navigate(event, url)
        elif method == "OPTIONS":
            await self._fulfill(event, 204, _preflight_headers(CIMultiDict(headers)), b"")
            return None
        elif url and kind and method in ("GET", "HEAD", "POST") and not _is_optional(CIMultiDict(headers)):
            post = b"".join(b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ()))
            request = Request(url, headers, post=post if method == "POST" else None)
            if reply := await self._parts.get(kind, request):
                await self._fulfill(event, reply.status, _current_headers(reply), reply.body * (method != "HEAD"))
                return None
        await self._resume("Fetch.failRequest", event, errorReason="Aborted")
        return None

    async def _navigate(self, event: Event, url: str) -> Response | None:
        if url != self._request.url or self._loads > MOST_RELOADS:
            return _redirect(url)
        self._shell = await self._parts.fetch(Request(url, event["request"]["headers"], html_only=True))
        return await self._load(event) if is_page(self._shell) else self._shell

    async def _load(self, event: Event) -> Response | None:
        self._loads += 1
        self._loading.intersection_update([event.get("networkId")])
        shell = self._shell
        self._encoding, html = html_to_unicode(shell.headers["Content-Type"], shell.body)
        cookies = [("Set-Cookie", line) for line in shell.headers.getall("Set-Cookie", ())]
        await self._fulfill(event, 200, [("Content-Type", _content_type(shell, "utf-8")), *cookies], html.encode())
        return None

    async def _fulfill(self, event: Event, status: int, headers: Iterable[tuple[str, str]], body: bytes) -> None:
        block = "\0".join(f"{name}: {value}" for name, value in headers).encode("utf-8", "surrogateescape")
        await self._resume(
            "Fetch.fulfillRequest", event, responseCode=status, responsePhrase="-",
            binaryResponseHeaders=b64encode(block).decode(), body=b64encode(body).decode(),
        )  # fmt: skip

    async def _resume(self, command: str, event: Event, **how: object) -> None:
        with suppress(Error):  # the page has lost interest in it
            await self._send(command, {"requestId": event["requestId"], **how})


def is_page(response: Response) -> bool:
    has_html = response.status in PAGE_STATUSES and is_html(response.headers.get("Content-Type", ""))
    return has_html and bool(response.body.strip())


def _redirect(target: str) -> Response:
    return Response(302, {"Location": target})


def _content_type(page: Response, encoding: str) -> str:
    return f"{page.headers['Content-Type'].partition(';')[0]}; charset={encoding}"


def _current_headers(response: Response) -> list[tuple[str, str]]:
    return [(name, value) for name, value in response.headers.items() if name.lower() not in _STALE_HEADERS]


def _is_optional(headers: CIMultiDict[str]) -> bool:
    """The page's icon, a stream that never ends, or a guess at what the next page will need."""
    is_guess = "Sec-Purpose" in headers or "Purpose" in headers
    return is_guess or headers.get("Accept", "").startswith(("image/", "text/event-stream"))


def _preflight_headers(asked: CIMultiDict[str]) -> list[tuple[str, str]]:
    """Leave to send the request. Its reply must still allow the page to read it."""
    echoed = {
        "Origin": "Origin",
        "Methods": "Access-Control-Request-Method",
        "Headers": "Access-Control-Request-Headers",
    }
    allowed = [(f"Access-Control-Allow-{what}", asked[name]) for what, name in echoed.items() if name in asked]
    return [*allowed, ("Access-Control-Allow-Credentials", "true")]
