"""Fetching one file outside a crawl: redirects followed, passing faults retried."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response
from crawler.rules.retry import LASTING_KINDS, LONGEST_WAIT, RETRIES, back_off, may_pass, retry_after

MAX_REDIRECTS = 10


class TooManyRedirects(FetchError):
    pass


async def download(
    client: Client, request: Request, may_follow: Callable[[str], bool] = lambda url: True
) -> tuple[str, Response]:
    """The final URL and its response, whatever the status."""
    for _ in range(MAX_REDIRECTS + 1):
        response = await fetch_patiently(client, request)
        target = response.redirect_from(request.url)
        if not target:
            return request.url, response
        if not may_follow(target):
            raise FetchError(f"redirects to another site, {target}")
        request = replace(request, url=target)
    raise TooManyRedirects(f"more than {MAX_REDIRECTS} redirects")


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
