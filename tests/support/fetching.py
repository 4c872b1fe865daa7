"""Requests through the HTTP client, without a crawl."""

import asyncio

from crawler.fetch.http import HttpClient
from crawler.options.connection import ConnectionOptions


def fetch_all(site, *requests, **options):
    async def run():
        client = HttpClient(ConnectionOptions(**options), site.url)
        try:
            return [await client.fetch(request) for request in requests]
        finally:
            await client.close()

    return asyncio.run(run())
