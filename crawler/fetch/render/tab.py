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
from crawler.fetch.render.calm import Calm
from crawler.fetch.render.headers import content_type, current_headers, is_optional, preflight_headers
from crawler.fetch.render.parts import Parts
from crawler.urls import origin_of, resolve_header

MOST_RELOADS = 3  # enough for a page that sets a cookie or two; more is a loop
_LAST_SHARE = 0.25  # of the timeout, in which a page that is still busy is taken as it is
_LOOK_SECONDS = 0.05
_KINDS = {"Script": "script", "Other": "script", "Stylesheet": "style", "XHR": "data", "Fetch": "data"}

Event = dict[str, Any]


class Tab:
    """A browser tab that renders one page after another.

    It has a browser context to itself, so that no other tab sees its cookies or storage.
    """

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
        frames = await session.send("Page.getFrameTree")
        tab = cls(context, session, frames["frameTree"]["frame"]["id"])
        page.on("crash", lambda _: tab._events.put_nowait(FetchError("its tab crashed")))
        page.on("close", lambda _: tab._events.put_nowait(FetchError("the browser crashed")))
        await session.send("Page.enable")
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxResourceBufferSize": 0})
        await session.send("Fetch.enable")
        return tab

    async def render(self, request: Request, shell: Response, parts: Parts, timeout: float) -> Response:
        """The page as its scripts leave it, or a redirect to where they go."""
        self.uses += 1
        self._request, self._shell, self._parts = request, shell, parts
        self._loads = 0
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
        deadline, calm = monotonic() + timeout, Calm()
        while True:
            seconds_left = deadline + self._parts.paused - monotonic()
            try:
                async with asyncio.timeout(seconds_left):
                    await asyncio.sleep(0)  # or a full queue would never time out
                    event = await self._events.get()
            except TimeoutError:
                raise FetchError(f"did not settle in the browser within {timeout:g} s", "render") from None
            if isinstance(event, FetchError):
                raise event
            if isinstance(event, dict):
                known_parts = len(self._parts.paths)
                if elsewhere := await self._answer(event):
                    return elsewhere
                calm.note_request(is_new_part=len(self._parts.paths) > known_parts)
            elif event is self._looking:
                calm.note_look(was_calm=event.result() and not self._loading)
                is_short_of_time = seconds_left < timeout * _LAST_SHARE
                if calm.has_settled(is_short_of_time) and self._events.empty():
                    return None
                self._looking = self._start_look()

    def _start_look(self, navigate: bool = False) -> asyncio.Task[bool]:
        async def is_calm() -> bool:
            with suppress(Error):  # the page is reloading, or else a crash is about to be reported
                if navigate:
                    await self._send("Page.navigate", {"url": self._request.url})
                return bool(await self._evaluate("__crawler.isCalm()"))
            await asyncio.sleep(_LOOK_SECONDS)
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
        target = resolve_header(request.url, address)
        if target is None:
            raise FetchError("its scripts leave for something that is not a web page")
        if target != request.url:
            return _redirect(target)
        body = html.encode(self._encoding, "xmlcharrefreplace")  # the encoding decides how its queries are escaped
        if len(body) > request.max_bytes:
            raise too_large(request)
        headers = CIMultiDict(current_headers(shell))
        headers["Content-Type"] = content_type(shell, self._encoding)
        return Response(200, headers, body)

    def _note_navigation(self, event: Event) -> None:
        if event["frameId"] == self._frame:
            self._refreshing = event["reason"] == "metaTagRefresh"

    async def _answer(self, event: Event) -> Response | None:
        """Answers one request of the page. Returns a response only if the page has gone elsewhere."""
        url = resolve_header(self._request.url, event["request"]["url"])
        is_navigation = self._is_navigation(event)
        has_loaded = self._loads > 0  # until then, all but the page itself is left over from the previous one
        if not has_loaded and is_navigation and url == self._request.url:
            await self._load(event)
        elif not has_loaded or url is None:
            await self._block(event)
        elif not is_navigation:
            await self._serve_part(event, url)
        elif self._refreshing:  # the rules judge a refresh by its tag
            await self._block(event)
        else:
            return await self._navigate(event, url)
        return None

    def _is_navigation(self, event: Event) -> bool:
        is_main_document = event["resourceType"] == "Document" and event["frameId"] == self._frame
        return bool(is_main_document and event["request"]["method"] == "GET")

    async def _serve_part(self, event: Event, url: str) -> None:
        """Gives the page a script, a style or data, if it may have that."""
        asked, kind = event["request"], _KINDS.get(event["resourceType"])
        method, headers = asked["method"], CIMultiDict(asked["headers"])
        if method == "OPTIONS":
            return await self._fulfill(event, 204, preflight_headers(headers), b"")
        if kind is None or method not in ("GET", "HEAD", "POST") or is_optional(headers):
            return await self._block(event)
        post = None
        if method == "POST":
            post = b"".join(b64decode(entry.get("bytes", "")) for entry in asked.get("postDataEntries", ()))
        reply = await self._parts.get(kind, Request(url, asked["headers"], post=post))
        if reply is None:
            return await self._block(event)
        body = b"" if method == "HEAD" else reply.body
        return await self._fulfill(event, reply.status, current_headers(reply), body)

    async def _block(self, event: Event) -> None:
        await self._resume("Fetch.failRequest", event, errorReason="Aborted")

    async def _navigate(self, event: Event, url: str) -> Response | None:
        if url != self._request.url or self._loads > MOST_RELOADS:
            return _redirect(url)
        self._shell = await self._parts.fetch(Request(url, event["request"]["headers"], html_only=True))
        if not is_page(self._shell):
            return self._shell
        await self._load(event)
        return None

    async def _load(self, event: Event) -> None:
        """Gives the browser the page's HTML as the server sent it."""
        self._loads += 1
        self._loading.intersection_update([event.get("networkId")])
        shell = self._shell
        self._encoding, html = html_to_unicode(shell.headers["Content-Type"], shell.body)
        cookies = [("Set-Cookie", line) for line in shell.headers.getall("Set-Cookie", ())]
        await self._fulfill(event, 200, [("Content-Type", content_type(shell, "utf-8")), *cookies], html.encode())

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
