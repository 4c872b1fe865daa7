"""Tells search engines which URLs were added, changed or removed."""

import json

from crawler.errors import FetchError
from crawler.fetch.client import Request
from crawler.fetch.download import fetch_patiently
from crawler.fetch.http import HttpClient
from crawler.options.connection import ConnectionOptions
from crawler.options.crawl import CrawlOptions
from crawler.results import Summary
from crawler.state.store import State
from crawler.urls import authority_of, origin_of

BATCH = 10_000
_REFUSALS = {
    400: "the request was malformed",
    403: "the key file is missing or does not hold the key",
    422: "the URLs are not on the key's host",
    429: "too many requests",
}


async def submit(state: State, options: CrawlOptions, summary: Summary) -> None:
    """A failure is a hint, not an error: the sitemap is out, and the URLs wait in the state for the next run."""
    route = ("timeout", "user_agent", "proxy", "ca_file", "resolve")  # none of the site's credentials
    connection = ConnectionOptions.of({name: getattr(options, name) for name in route})
    client = HttpClient(connection, "https://invalid./")
    summary.submitted, after = 0, ""
    try:
        while urls := state.unsent(after, BATCH):
            origin = origin_of(urls[0])
            urls = [url for url in urls if origin_of(url) == origin]
            after = urls[-1]
            if refusal := await _send(client, options, urls):
                summary.hints.append(f"IndexNow did not take the URLs of {origin}: {refusal}. The next run sends them.")
                after = origin + "/\U0010ffff"
            else:
                state.mark_sent(urls)
                summary.submitted += len(urls)
    finally:
        await client.close()


async def _send(client: HttpClient, options: CrawlOptions, urls: list[str]) -> str | None:
    message = {"host": authority_of(urls[0]), "key": options.indexnow, "urlList": urls}
    headers = {"Content-Type": "application/json; charset=utf-8"}
    request = Request(options.indexnow_endpoint, headers, post=json.dumps(message).encode())
    try:
        status = (await fetch_patiently(client, request)).status
    except FetchError as error:
        return str(error)
    return None if status in (200, 202) else f"{status}, {_REFUSALS.get(status, 'an unexpected answer')}"
