"""Tells search engines which URLs were added, changed or removed."""

import json
from collections.abc import Iterator
from contextlib import AsyncExitStack
from dataclasses import replace

from crawler.errors import FetchError
from crawler.fetch.client import PAGE_STATUSES, Client, Request
from crawler.fetch.download import download, fetch_patiently
from crawler.fetch.http import HttpClient
from crawler.options.connection import ConnectionOptions
from crawler.options.crawl import CrawlOptions
from crawler.results import Summary
from crawler.state.store import State
from crawler.urls import authority_of, origin_of

BATCH = 10_000  # the most that the protocol allows in one request
_KEY_FILE_BYTES = 1024  # a key has at most 128 characters
_NO_SITE = "https://invalid./"
_LAST_CHARACTER = "\U0010ffff"
_ACCEPTED, _KEY_NOT_VERIFIED = 200, 202
_REFUSALS = {
    400: "the request was malformed",
    403: "the key file is missing or does not hold the key",
    422: "the URLs are not on the key's host",
    429: "too many requests",
}


class _NotTaken(Exception):
    """Why a host's URLs have to wait for the next run."""


async def submit(state: State, options: CrawlOptions, summary: Summary) -> None:
    """A failure is a hint, not an error: the sitemap is out, and the URLs wait in the state for the next run."""
    # None of the site's credentials: the endpoint must not see them, and search engines read the key without them.
    names = ("timeout", "user_agent", "proxy", "ca_file", "resolve")
    connection = ConnectionOptions.of({name: getattr(options, name) for name in names})
    async with AsyncExitStack() as stack:
        endpoint = HttpClient(connection, _NO_SITE)
        stack.push_async_callback(endpoint.close)
        site = HttpClient(replace(connection, insecure=options.insecure), _NO_SITE)
        stack.push_async_callback(site.close)
        submission = _Submission(state, options, site, endpoint)
        for origin in _origins(state):
            try:
                await submission.send_all(origin, summary.scope)
            except _NotTaken as reason:
                summary.hints.append(f"IndexNow has not taken the URLs of {origin}: {reason}. The next run sends them.")
        summary.submitted = submission.accepted


class _Submission:
    """One run's requests: to `site` for key files, and to `endpoint` with the URLs."""

    def __init__(self, state: State, options: CrawlOptions, site: Client, endpoint: Client) -> None:
        self._state, self._site, self._endpoint = state, site, endpoint
        self._key, self._endpoint_url = options.indexnow, options.indexnow_endpoint
        self.accepted = 0

    async def send_all(self, origin: str, site_folder: str) -> None:
        root = origin + "/"
        folders = [site_folder, root] if site_folder.startswith(root) and site_folder != root else [root]
        key_folder = await self._find_key(folders)
        is_pending = False
        for batch in _batches(self._state, root):
            # A key speaks only for its own folder, and one URL outside it would have the whole batch refused.
            urls = [url for url in batch if url.startswith(key_folder)]
            if urls and await self._post(urls, None if key_folder == root else key_folder) == _KEY_NOT_VERIFIED:
                is_pending = True
                continue
            self._state.mark_sent(batch)
            self.accepted += len(urls)
        if is_pending:
            raise _NotTaken("it has yet to verify the key (HTTP 202)")

    async def _find_key(self, folders: list[str]) -> str:
        """The first of `folders` whose key file holds the key."""
        faults, hidden = [], []
        for folder in folders:
            request = Request(self._key_file(folder), max_bytes=_KEY_FILE_BYTES, truncate=True)
            try:
                _, response = await download(self._site, request)
            except FetchError:
                hidden.append(folder)
                continue
            # The key itself stays out of every message.
            if response.status == 403:
                hidden.append(folder)
            elif response.status not in PAGE_STATUSES:
                faults.append(f"{folder}KEY.txt answers HTTP {response.status}")
            elif response.body.decode("utf-8-sig", "replace").strip() != self._key:
                faults.append(f"{folder}KEY.txt does not hold the key")
            else:
                return folder
        if hidden:  # a firewall or a bot wall may keep us out and let search engines in: the endpoint will know
            return hidden[-1]
        raise _NotTaken(f"the key file {' and '.join(faults)}")

    async def _post(self, urls: list[str], key_folder: str | None) -> int:
        message = {"host": authority_of(urls[0]), "key": self._key, "urlList": urls}
        if key_folder:
            message["keyLocation"] = self._key_file(key_folder)
        headers = {"Content-Type": "application/json; charset=utf-8"}
        request = Request(self._endpoint_url, headers, post=json.dumps(message).encode())
        try:
            status = (await fetch_patiently(self._endpoint, request)).status
        except FetchError as error:
            raise _NotTaken(error) from None
        if status not in (_ACCEPTED, _KEY_NOT_VERIFIED):
            raise _NotTaken(f"{_REFUSALS.get(status, 'it gave an unexpected answer')} (HTTP {status})")
        return status

    def _key_file(self, folder: str) -> str:
        return f"{folder}{self._key}.txt"


def _origins(state: State) -> Iterator[str]:
    """Each origin that has unsent URLs."""
    after = ""
    while first := state.unsent(after, 1):
        origin = origin_of(first[0])
        yield origin
        after = f"{origin}/{_LAST_CHARACTER}"


def _batches(state: State, root: str) -> Iterator[list[str]]:
    """The unsent URLs that begin with `root`."""
    after = root.removesuffix("/") + "." + _LAST_CHARACTER  # sorts just before `root`, as "." does before "/"
    while urls := [url for url in state.unsent(after, BATCH) if url.startswith(root)]:
        yield urls
        after = urls[-1]
