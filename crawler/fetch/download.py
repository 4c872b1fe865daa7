"""Fetching one file outside a crawl: redirects followed, passing faults retried."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from w3lib.encoding import html_to_unicode

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response
from crawler.rules.retry import LASTING_KINDS, LONGEST_WAIT, RETRIES, back_off, may_pass, retry_after
from crawler.rules.robots import MAX_ROBOTS_BYTES
from crawler.urls import origin_of

MAX_REDIRECTS = 10


class TooManyRedirects(FetchError):
    pass


async def download(
    client: Client, request: Request, check_target: Callable[[str], None] = lambda url: None
) -> tuple[str, Response]:
    """The final URL and its response, whatever the status. `check_target` raises to refuse a redirect."""
    jars: dict[str, dict[str, str]] = {}  # by origin: some sites redirect until their cookie comes back
    for _ in range(MAX_REDIRECTS + 1):
        response = await fetch_patiently(client, request)
        target = response.redirect_from(request.url)
        if not target:
            return request.url, response
        check_target(target)
        origin = origin_of(request.url)
        cookie = response.add_cookies_to(jars.setdefault(origin, {}))
        headers = {"Cookie": cookie} if cookie and origin_of(target) == origin else None
        request = replace(request, url=target, headers=headers)
    raise TooManyRedirects(f"more than {MAX_REDIRECTS} redirects")


async def download_robots(client: Client, url: str) -> tuple[Response, str]:
    """The reply for a robots.txt, and the text that counts."""
    try:
        _, response = await download(client, Request(url, max_bytes=MAX_ROBOTS_BYTES, truncate=True))
    except TooManyRedirects:
        return Response(404), ""
    body = response.body if response.status < 300 else b""
    whole_lines = body if len(body) < MAX_ROBOTS_BYTES else body.rpartition(b"\n")[0]
    return response, html_to_unicode("text/plain; charset=utf-8", whole_lines)[1]


async def fetch_patiently(client: Client, request: Request) -> Response:
    for failures in range(1, RETRIES + 1):
        asked = 0.0
        try:
            response = await client.fetch(request)
        except FetchError as error:
            if error.kind in LASTING_KINDS:
                raise
        else:
            asked = retry_after(response.headers, time.time())
            if not may_pass(response.status) or asked > LONGEST_WAIT:
                return response
        await asyncio.sleep(max(asked, back_off(failures)))
    return await client.fetch(request)
