"""URLs in, facts out. The same code runs in the caller's loop, in child processes and on a cluster."""

import asyncio
from collections.abc import Callable
from time import perf_counter, time

from selectolax.lexbor import SelectolaxError
from w3lib.encoding import html_to_unicode

from crawler.engine.facts import Examiner, describe, directives_checksum
from crawler.engine.visit import Batch, Note, Setup, Visit
from crawler.errors import FetchError
from crawler.fetch.choose import choose_client
from crawler.fetch.client import Request, Response
from crawler.fetch.download import TooManyRedirects, download
from crawler.results import Reason
from crawler.rules.retry import may_pass, retry_after
from crawler.rules.robots import MAX_ROBOTS_BYTES

LONGEST_BATCH = 0.5  # seconds, after which the rest of a batch goes back to the frontier
_MOST_COOKIE_HOPS = 5
_PLAIN = Note()


class Worker:
    """`guard` is told the size of each page before it is parsed, and 0 afterwards."""

    def __init__(self, setup: Setup, guard: Callable[[int], None] = lambda size: None) -> None:
        self._client = choose_client(setup.options, setup.site)
        self._examiner = Examiner(setup.options)
        self._guard = guard
        self._halts = 0
        self._parsing_seconds = 0.0

    async def visit(self, batch: Batch) -> list[Visit]:
        """A visit for the first URL, and for as many of the next as is wise."""
        visits, halts, deadline = [], self._halts, perf_counter() + LONGEST_BATCH
        for url in batch.urls:
            visit = await self._visit(url, batch.notes.get(url, _PLAIN), batch.gap)
            visits.append(visit)
            if visit.status in (429, 503):
                self.halt()
            in_trouble = visit.reason is Reason.UNREACHABLE or visit.status == 403
            if in_trouble or halts != self._halts or perf_counter() > deadline:
                break
        return visits

    def halt(self) -> None:
        """Ends every batch at its current request."""
        self._halts += 1

    async def close(self) -> None:
        await self._client.close()

    async def _visit(self, url: str, note: Note, gap: float) -> Visit:
        started, parsed_before = perf_counter(), self._parsing_seconds
        try:
            if note.is_robots:
                return await self._read_robots(url)
            response = await self._client.fetch(Request(url, _conditions(note), True))
            if response.status == 304 and directives_checksum(response) != note.directives:
                await asyncio.sleep(gap)  # the body is the same, but headers such as X-Robots-Tag are not
                response = await self._client.fetch(Request(url, None, True))
            if 300 < response.status < 400:
                response = await self._follow_back(url, response, note.loop or (url,), gap)
        except FetchError as error:
            reason = Reason.TOO_LARGE if error.kind == "too-large" else Reason.UNREACHABLE
            return Visit(0, reason, str(error), fault=error.kind, seconds=perf_counter() - started)
        fetched = perf_counter()
        self._guard(len(response.body))
        try:
            visit = self._examiner.examine(url, response, note)
        except (MemoryError, SelectolaxError):
            visit = Visit(200, Reason.TOO_COMPLEX, "parsing it takes too much memory")
        self._guard(0)
        visit.seconds = fetched - started
        visit.waited = visit.seconds - (self._parsing_seconds - parsed_before)
        visit.hint = visit.hint or response.hint
        self._parsing_seconds += perf_counter() - fetched
        return visit

    async def _follow_back(self, url: str, first: Response, loop: tuple[str, ...], gap: float) -> Response:
        """A site that redirects back to the same URL insists on a cookie or a session id: let it have them."""
        response, at, asked = first, url, {(url, "")}
        cookies: dict[str, str] = {}
        for _ in range(_MOST_COOKIE_HOPS):
            target = response.redirect_from(at)
            if not target or self._examiner.clean(target) not in loop:
                return response if self._examiner.clean(at) == url else first
            for line in response.headers.getall("Set-Cookie", []):
                pair = line.partition(";")[0].strip()
                cookies[pair.partition("=")[0]] = pair
            at, cookie = target, "; ".join(cookies.values())
            if (at, cookie) in asked:
                break
            asked.add((at, cookie))
            await asyncio.sleep(gap)
            response = await self._client.fetch(Request(at, {"Cookie": cookie} if cookie else None, True))
        return first

    async def _read_robots(self, url: str) -> Visit:
        try:
            _, response = await download(self._client, Request(url, max_bytes=MAX_ROBOTS_BYTES, truncate=True))
        except TooManyRedirects:
            return Visit(404)
        if may_pass(response.status):
            wait = retry_after(response.headers, time())
            return Visit(response.status, Reason.UNREACHABLE, describe(response.status), retry_after=wait)
        body = response.body if response.status < 300 else b""
        whole_lines = body if len(body) < MAX_ROBOTS_BYTES else body.rpartition(b"\n")[0]
        return Visit(response.status, data=html_to_unicode("text/plain; charset=utf-8", whole_lines)[1])


def _conditions(note: Note) -> dict[str, str] | None:
    if note is _PLAIN:
        return None
    pairs = (("If-None-Match", note.etag), ("If-Modified-Since", note.last_modified))
    return {name: value for name, value in pairs if value}
