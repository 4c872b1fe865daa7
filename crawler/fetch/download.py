"""Following redirects with their cookies, and fetching one file outside a crawl."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from w3lib.encoding import html_to_unicode

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response
from crawler.rules.retry import NOTICEABLE_WAIT, Fault, fault_of, retry_delay
from crawler.rules.robots import MAX_ROBOTS_BYTES
from crawler.urls import origin_of

log = logging.getLogger("crawler")

MAX_REDIRECTS = 10

Fetch = Callable[[Request], Awaitable[Response]]


class TooManyRedirects(FetchError):
    """The redirects go round in a loop, or on for too long."""


async def follow_redirects(
    fetch: Fetch, request: Request, response: Response, may_follow: Callable[[str], bool] = lambda url: True
) -> tuple[str, Response]:
    """The last URL on the way from `response`, and its reply. Some sites redirect until their cookie comes back."""
    jars: dict[str, dict[str, str]] = {}  # by origin
    asked = {(request.url, "")}
    while (target := response.redirect_from(request.url)) and may_follow(target):
        origin = origin_of(request.url)
        cookie = response.add_cookies_to(jars.setdefault(origin, {}))
        if origin_of(target) != origin:
            cookie = ""
        if (target, cookie) in asked or len(asked) > MAX_REDIRECTS:
            raise TooManyRedirects(f"a loop, or more than {MAX_REDIRECTS} redirects")
        asked.add((target, cookie))
        await asyncio.sleep(request.gap)
        request = replace(request, url=target, headers={"Cookie": cookie} if cookie else None)
        response = await fetch(request)
    return request.url, response


async def download(
    client: Client, request: Request, check_target: Callable[[str], None] = lambda url: None
) -> tuple[str, Response]:
    """The final URL and its response, whatever the status. `check_target` raises to refuse a redirect."""

    def may_follow(target: str) -> bool:
        check_target(target)
        return True

    fetch = partial(fetch_patiently, client)
    return await follow_redirects(fetch, request, await fetch(request), may_follow)


async def download_robots(client: Client, url: str) -> tuple[Response, str]:
    """The reply for a robots.txt, and the text that counts. It makes one attempt: waiting is not a worker's job."""
    request = Request(url, max_bytes=MAX_ROBOTS_BYTES, truncate=True)
    try:
        _, response = await follow_redirects(client.fetch, request, await client.fetch(request))
    except TooManyRedirects:
        return Response(404), ""
    body = response.body if response.status < 300 else b""
    whole_lines = body if len(body) < MAX_ROBOTS_BYTES else body.rpartition(b"\n")[0]
    return response, html_to_unicode("text/plain; charset=utf-8", whole_lines)[1]


async def fetch_patiently(client: Client, request: Request) -> Response:
    """One request, retried after transient errors."""
    failures = 0
    while True:
        failures += 1
        try:
            response = await client.fetch(request)
        except FetchError as error:
            if (delay := retry_delay(Fault(kind=error.kind), failures)) is None:
                raise
        else:
            fault = fault_of(response.status, response.headers, time.time())
            if fault is None or (delay := retry_delay(fault, failures)) is None:
                return response
        if delay > NOTICEABLE_WAIT:
            log.warning("%s asks us to wait %.0f s (Retry-After).", origin_of(request.url), delay)
        await asyncio.sleep(delay)
