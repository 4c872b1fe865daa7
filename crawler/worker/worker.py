"""URLs in, facts out. The same code runs in the caller's loop, in child processes and on a cluster."""

import asyncio
from collections import deque
from collections.abc import Callable
from time import perf_counter, time

from crawler.errors import FetchError
from crawler.fetch.choose import choose_client
from crawler.fetch.client import PartFailed, Request, Response
from crawler.fetch.download import download_robots
from crawler.results import Reason
from crawler.rules.retry import may_pass, retry_after
from crawler.worker.examiner import Examiner, describe, directives_checksum
from crawler.worker.messages import Batch, Links, Note, Setup, Visit

LONGEST_BATCH = 1.0  # seconds, after which the rest of a batch goes back to the frontier
_MOST_COOKIE_HOPS = 5
_PLAIN = Note()


class Worker:
    """`guard` is told the size of each page before it is parsed, and 0 after the last in a run."""

    def __init__(self, setup: Setup, guard: Callable[[int], None] = lambda size: None) -> None:
        self._client = choose_client(setup.options, setup.site)
        self._examiner = Examiner(setup.options)
        self._guard = guard
        self._halts = 0
        self._stalls = _Stalls()
        self._loop = asyncio.get_running_loop()
        self._unread = deque[tuple[str, Response, Note, Links, Visit]]()
        self._bug: Exception | None = None

    async def visit(self, batch: Batch) -> list[Visit]:
        """A visit for the first URL, and for as many of the next as is wise."""
        visits, halts, deadline = [], self._halts, perf_counter() + LONGEST_BATCH
        for url in batch.urls:
            note = batch.notes.get(url, _PLAIN)
            visit, response = await self._fetch(url, note, batch.gap)
            visits.append(visit)
            if response:
                # Once the next request is out, with all replies of this turn: the wait for the server is put to use,
                # and fetching and parsing do not keep evicting each other from the processor's caches.
                if not self._unread:
                    self._loop.call_soon(self._examine)
                self._unread.append((url, response, note, batch.links if note is _PLAIN else Links.ALL, visit))
                del response
            if visit.status in (429, 503):
                self.halt()
            in_trouble = visit.reason or (visit.status != 200 and (visit.status == 403 or may_pass(visit.status)))
            if in_trouble or halts != self._halts or perf_counter() > deadline:
                break
        self._examine()
        if self._bug:
            raise self._bug
        return visits

    def halt(self) -> None:
        """Ends every batch at its current request."""
        self._halts += 1

    async def close(self) -> None:
        await self._client.close()

    async def _fetch(self, url: str, note: Note, gap: float) -> tuple[Visit, Response | None]:
        """Without a response, the visit is complete."""
        started, stalled_before = perf_counter(), self._stalls.total
        try:
            if note.is_robots:
                return await self._read_robots(url), None
            conditions = None if note is _PLAIN else _conditions(note)
            response = await self._client.fetch(Request(url, conditions, True, gap=gap))
            if response.status == 304 and directives_checksum(response) != note.directives:
                await asyncio.sleep(gap)  # the body is the same, but headers such as X-Robots-Tag are not
                response = await self._client.fetch(Request(url, None, True))
            if 300 < response.status < 400:
                response = await self._follow_back(url, response, note.loop or (url,), gap)
        except PartFailed as error:
            return Visit(error.status, Reason.UNREACHABLE, str(error), retry_after=error.retry_after), None
        except FetchError as error:
            reason = Reason.TOO_LARGE if error.kind == "too-large" else Reason.UNREACHABLE
            seconds = perf_counter() - started
            return Visit(0, reason, str(error), fault=error.kind, seconds=seconds, waited=seconds), None
        visit = Visit(response.status)
        visit.seconds = perf_counter() - started
        visit.waited = visit.seconds - self._stalls.lately(stalled_before)
        visit.hint = response.hint
        return visit, response

    def _examine(self) -> None:
        started = perf_counter()
        try:
            while self._unread:
                page = self._unread.popleft()
                self._guard(len(page[1].body))
                self._examiner.examine(*page)
        except Exception as error:  # ours or the user's analyzer's: it ends the crawl
            self._bug = error
        self._guard(0)
        self._stalls.add(perf_counter() - started)

    async def _follow_back(self, url: str, first: Response, loop: tuple[str, ...], gap: float) -> Response:
        """A site that redirects back to the same URL insists on a cookie or a session id: let it have them."""
        response, at, asked = first, url, {(url, "")}
        cookies: dict[str, str] = {}
        for _ in range(_MOST_COOKIE_HOPS):
            target = response.redirect_from(at)
            if not target or self._examiner.clean(target) not in loop:
                return response if self._examiner.clean(at) == url else first
            at, cookie = target, response.add_cookies_to(cookies)
            if (at, cookie) in asked:
                break
            asked.add((at, cookie))
            await asyncio.sleep(gap)
            response = await self._client.fetch(Request(at, {"Cookie": cookie} if cookie else None, True, gap=gap))
        return first

    async def _read_robots(self, url: str) -> Visit:
        response, text = await download_robots(self._client, url)
        if may_pass(response.status):
            wait = retry_after(response.headers, time())
            return Visit(response.status, Reason.UNREACHABLE, describe(response.status), retry_after=wait)
        return Visit(response.status, data=text)


class _Stalls:
    """Time spent parsing, during which a reply that has arrived goes unnoticed. It must not count as the server's."""

    def __init__(self) -> None:
        self.total = 0.0
        self._before_turn = deque([0.0], maxlen=4)  # a reply takes a few turns of the loop to reach its task
        self._in_turn = False

    def add(self, seconds: float) -> None:
        if not self._in_turn:
            self._in_turn = True
            self._before_turn.append(self.total)
            asyncio.get_running_loop().call_soon(setattr, self, "_in_turn", False)
        self.total += seconds

    def lately(self, since: float) -> float:
        return self.total - max(since, self._before_turn[0])


def _conditions(note: Note) -> dict[str, str]:
    pairs = (("If-None-Match", note.etag), ("If-Modified-Since", note.last_modified))
    return {name: value for name, value in pairs if value}
