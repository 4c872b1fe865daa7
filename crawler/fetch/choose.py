"""Picks the client that the options ask for."""

import asyncio

from crawler.errors import FetchError
from crawler.extras import RENDER
from crawler.fetch.client import OUT_OF_DESCRIPTORS, Client, Request, Response, out_of_descriptors, timed_out, too_large
from crawler.options.crawl import CrawlOptions
lazy from crawler.fetch.folder import FolderClient
lazy from crawler.fetch.http import HttpClient


def choose_client(options: CrawlOptions, site: str) -> Client:
    if options.render:
        RENDER.require()
    client: Client = _Supervised(options.client, options.timeout) if options.client else HttpClient(options, site)
    if not options.render:
        return client
    from crawler.fetch.render.renderer import RenderClient

    outside = HttpClient(options, site) if isinstance(options.client, FolderClient) else client
    return RenderClient(options, client, outside)


class _Supervised:
    """A user's client, held to the crawl's limits and its one error type."""

    def __init__(self, client: Client, timeout: float) -> None:
        self._client, self._timeout = client, timeout

    async def fetch(self, request: Request) -> Response:
        await asyncio.sleep(0)  # a client that never waits must not starve the loop
        try:
            async with asyncio.timeout(self._timeout):
                response = await self._client.fetch(request)
        except TimeoutError:
            raise timed_out(self._timeout) from None
        except OSError as error:
            if error.errno in OUT_OF_DESCRIPTORS:
                raise out_of_descriptors() from None
            raise FetchError(str(error)) from None
        if len(response.body) > request.max_bytes and not request.truncate:
            raise too_large(request)
        response.body = response.body[: request.max_bytes]
        return response

    async def close(self) -> None:
        await self._client.close()
