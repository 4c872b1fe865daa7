"""Fetching one file outside a crawl: redirects followed, passing faults retried."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response
from crawler.rules.retry import LASTING_KINDS, LONGEST_WAIT, REDIRECTS, RETRIES, back_off, may_pass, retry_after
from crawler.urls import resolve_header

MAX_REDIRECTS = 10


async def download(
    client: Client, request: Request, may_follow: Callable[[str], bool] = lambda url: True
) -> tuple[str, Response]:
    """The final URL and its response, whatever the status."""
    for _ in range(MAX_REDIRECTS + 1):
        response = await fetch_patiently(client, request)
        location = response.headers.get("Location") if response.status in REDIRECTS else None
        target = location and resolve_header(request.url, location)
        if not target:
            return request.url, response
        if not may_follow(target):
            raise FetchError(f"redirects to another site, {target}")
        request = replace(request, url=target)
    raise FetchError(f"more than {MAX_REDIRECTS} redirects")


async def fetch_patiently(client: Client, request: Request) -> Response:
    for failures in range(1, RETRIES + 1):
        asked = 0.0
        try:
            response = await client.fetch(request)
        except FetchError as error:
            if error.kind in LASTING_KINDS:
                raise
        else:
            asked = retry_after(response.headers.get("Retry-After"), response.headers.get("Date"), time.time())
            if not may_pass(response.status) or asked > LONGEST_WAIT:
                return response
        await asyncio.sleep(max(asked, back_off(failures)))
    return await client.fetch(request)
