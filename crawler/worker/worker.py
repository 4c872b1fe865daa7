"""URLs in, facts out. The same code runs in the caller's loop, in child processes and on a cluster."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter, time

from crawler.errors import FetchError
from crawler.fetch.choose import choose_client
from crawler.fetch.client import REDIRECTS, PartFailed, Request, Response
from crawler.fetch.download import TooManyRedirects, download_robots, follow_redirects
from crawler.reasons import Reason
from crawler.rules.retry import Fault, fault_of
from crawler.worker.examiner import Examiner, describe
from crawler.worker.messages import Batch, Facts, Order, Setup, Visit
from crawler.worker.validators import brings_new_directives, conditions_of

LONGEST_BATCH = 1.0  # seconds, after which the rest of a batch goes back to the frontier
_PLAIN_ORDER = Order()
_BOT_WALL_HEADERS = ("cf-mitigated", "x-amzn-waf-action", "x-datadome", "x-sucuri-block")
_BOT_WALL = "A bot wall answers in place of the site. Let crawler through it by --user-agent, --header or address."

# A reply that waits to be parsed: its batch, that batch's visits, its place among them, and two times.
_Unread = tuple[Batch, dict[int, Visit], int, Response, float, float]


class Worker:
    """Visits batches of URLs. `guard` is told the size of each page before it is parsed, and 0 after the last."""

    def __init__(self, setup: Setup, guard: Callable[[int], None] = lambda size: None) -> None:
        self._client = choose_client(setup.options, setup.site)
        self._examiner = Examiner(setup.options)
        self._guard = guard
        self._halts = 0
        self._stalls = _Stalls()
        self._loop = asyncio.get_running_loop()
        self._unread = deque[_Unread]()
        self._bug: Exception | None = None

    async def visit(self, batch: Batch) -> list[Visit]:
        """A visit for the first URL, and for as many of the next as is wise."""
        visits: dict[int, Visit] = {}
        halts, deadline = self._halts, perf_counter() + LONGEST_BATCH
        for place, url in enumerate(batch.urls):
            order = batch.orders.get(url, _PLAIN_ORDER)
            started, stalled_before = perf_counter(), self._stalls.total
            try:
                if order.is_robots:
                    return [await self._read_robots(url)]
                conditions = conditions_of(order.validators) if order.validators else None
                request = Request(url, conditions, html_only=True, gap=batch.gap)
                response = await self._client.fetch(request)
                if 300 < response.status < 400:
                    response = await self._after_3xx(request, response, order)
            except FetchError as error:
                visits[place] = _without_reply(error, perf_counter() - started)
                break
            finished = perf_counter()
            seconds = finished - started
            waited = seconds - self._stalls.lately(stalled_before)
            if response.status >= 400 and (refused := _refused(response, seconds, waited)):
                visits[place] = refused
                if response.status in (429, 503):
                    self.halt()
                break
            # Parse once the next request is out, with all replies of this turn: the wait for the server is put to use,
            # and fetching and parsing do not keep evicting each other from the processor's caches.
            if not self._unread:
                self._loop.call_soon(self._examine)
            self._unread.append((batch, visits, place, response, seconds, waited))
            del response
            if halts != self._halts or finished > deadline:
                break
        self._examine()
        if self._bug:
            raise self._bug
        return [visits[place] for place in range(len(visits))]

    def halt(self) -> None:
        """Ends every batch at its current request."""
        self._halts += 1

    async def close(self) -> None:
        await self._client.close()

    async def _after_3xx(self, request: Request, response: Response, order: Order) -> Response:
        """The reply that counts. For most 304s and redirects it is the first."""
        if response.status == 304 and order.validators and brings_new_directives(response, order.validators):
            await asyncio.sleep(request.gap)
            response = await self._fetch_extra(replace(request, headers=None))
        if response.status in REDIRECTS:
            return await self._follow_back(request, response, order.cookie_loop or (request.url,))
        return response

    async def _fetch_extra(self, request: Request) -> Response:
        """A request that the coordinator has not counted, so the gap after it is kept here."""
        response = await self._client.fetch(request)
        await asyncio.sleep(request.gap)
        return response

    async def _follow_back(self, request: Request, first: Response, loop: tuple[str, ...]) -> Response:
        """A site that redirects back to the same URL insists on a cookie or a session id: let it have them."""
        clean = self._examiner.clean
        try:
            end, last = await follow_redirects(self._fetch_extra, request, first, lambda url: clean(url) in loop)
        except TooManyRedirects:
            return first
        return last if clean(end) == request.url else first

    def _examine(self) -> None:
        started = perf_counter()
        try:
            while self._unread:
                batch, visits, place, response, seconds, waited = self._unread.popleft()
                url = batch.urls[place]
                order = batch.orders.get(url, _PLAIN_ORDER)
                if response.status == 304 and order.validators:
                    visits[place] = Visit(Facts(304), "", seconds, waited, unchanged=True)
                    continue
                self._guard(len(response.body))
                facts, links = self._examiner.examine(url, response, order, batch)
                hint = _hint_of(response) if facts.reason else response.hint
                visits[place] = Visit(facts, links, seconds, waited, None, hint)
        except Exception as error:  # ours or the user's analyzer's: it ends the crawl
            self._bug = error
        self._guard(0)
        self._stalls.add(perf_counter() - started)

    async def _read_robots(self, url: str) -> Visit:
        response, text = await download_robots(self._client, url)
        refused = _refused(response, 0.0, 0.0) if response.status != 403 else None
        return refused or Visit(Facts(response.status), robots_txt=text)


def _refused(response: Response, seconds: float, waited: float) -> Visit | None:
    """The visit for a status that may be about the host and not the page. A 403 is often a passing block."""
    status = response.status
    fault = Fault(status) if status == 403 else fault_of(status, response.headers, time())
    if fault is None:
        return None
    facts = Facts(status, Reason.BROKEN if status == 403 else Reason.UNREACHABLE, describe(status))
    return Visit(facts, "", seconds, waited, fault, _hint_of(response))


def _without_reply(error: FetchError, seconds: float) -> Visit:
    if error.kind == "too-large":
        return Visit.failure(Reason.TOO_LARGE, str(error))
    fault = Fault(kind=error.kind)
    if isinstance(error, PartFailed):
        fault = Fault(error.status, retry_after=error.retry_after)
    return Visit(Facts(fault.status, Reason.UNREACHABLE, str(error)), "", seconds, seconds, fault)


def _hint_of(response: Response) -> str:
    is_bot_wall = response.status >= 202 and any(name in response.headers for name in _BOT_WALL_HEADERS)
    return _BOT_WALL if is_bot_wall else response.hint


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
