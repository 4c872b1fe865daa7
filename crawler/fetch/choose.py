"""Picks the client that the options ask for."""

import asyncio

from crawler.errors import FetchError
from crawler.fetch.client import Client, Request, Response, too_large
from crawler.options.crawl import CrawlOptions


def choose_client(options: CrawlOptions, site: str) -> Client:
    client: Client
    if options.client:
        client = _Supervised(options.client, options.timeout)
    else:
        from crawler.fetch.http import HttpClient

        client = HttpClient(options, site)
    return client


class _Supervised:
    """Holds a user's client to the crawl's limits and its one error type."""

    def __init__(self, client: Client, timeout: float) -> None:
        self._client, self._timeout = client, timeout

    async def fetch(self, request: Request) -> Response:
        await asyncio.sleep(0)  # a client that never waits must not starve the loop
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._client.fetch(request)
        except TimeoutError:
            raise FetchError(f"timed out after {self._timeout:g} s", "timeout") from None
        except OSError as error:
            raise FetchError(str(error)) from None
        if len(response.body) > request.max_bytes and not request.truncate:
            raise too_large(request)
        response.body = response.body[: request.max_bytes]
        return response

    async def close(self) -> None:
        await self._client.close()
