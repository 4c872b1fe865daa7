"""What the crawl needs from an HTTP client."""

import errno
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol

from multidict import CIMultiDict, CIMultiDictProxy, MultiMapping

from crawler.errors import FetchError
from crawler.urls import resolve_header

MAX_PAGE_BYTES = 32 * 2**20
PAGE_STATUSES = frozenset({200, 203})  # 203 is a 200 that has passed through a transforming proxy
REDIRECTS = frozenset({301, 302, 303, 307, 308})
OUT_OF_DESCRIPTORS = frozenset({errno.EMFILE, errno.ENFILE})  # of this process, and of the whole system
_HTML_TYPE = re.compile(r"\s*(?:text/html|application/xhtml\+xml)(?![\w+.-])", re.IGNORECASE).match


@dataclass(slots=True)
class Request:
    """What to ask a client for: a GET, or a POST if `post` holds a body."""

    url: str
    headers: Mapping[str, str] | None = None
    html_only: bool = False
    """The body is needed only if the reply is a 200 or 203 with HTML."""
    max_bytes: int = MAX_PAGE_BYTES
    """A longer body, after decompression, is a FetchError of kind too-large."""
    truncate: bool = False
    """Return the first `max_bytes` of a longer body instead."""
    post: bytes | None = None
    gap: float = 0.0
    """Seconds to keep between any further requests that the client makes for this one."""


class Response:
    """A server's reply, with its body decompressed."""

    __slots__ = ("body", "headers", "hint", "may_be_cut", "status")

    def __init__(
        self, status: int, headers: Mapping[str, str] | Iterable[tuple[str, str]] = (), body: bytes = b""
    ) -> None:
        self.status = status
        self.headers: MultiMapping[str] = headers if type(headers) is CIMultiDictProxy else CIMultiDict(headers)
        self.body = body
        self.hint = ""
        """Advice for the user; each line is shown once in the summary."""
        self.may_be_cut = False
        """The body had no length, chunks or compression, so a lost connection would have looked like its end."""

    def redirect_from(self, url: str) -> str | None:
        """The http(s) URL that this reply to `url` redirects to."""
        location = self.headers.get("Location") if self.status in REDIRECTS else None
        return resolve_header(url, location) if location else None

    def add_cookies_to(self, jar: dict[str, str]) -> str:
        """Returns the Cookie header for all in `jar`."""
        for line in self.headers.getall("Set-Cookie", []):
            pair = line.partition(";")[0].strip()
            jar[pair.partition("=")[0]] = pair
        return "; ".join(jar.values())


class PartFailed(FetchError):
    """A script or data that the page needs got a status that may pass."""

    def __init__(self, message: str, status: int, retry_after: float) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Client(Protocol):
    """Anything that answers requests: HTTP, a folder, a browser, or the user's own."""

    async def fetch(self, request: Request) -> Response:
        """One request, with no redirect followed. Raises FetchError, OSError or TimeoutError without a reply."""

    async def close(self) -> None:
        """Called once when the crawl ends."""


@lru_cache(maxsize=16)  # it is asked twice for each page, and a site has few types
def is_html(content_type: str) -> bool:
    return _HTML_TYPE(content_type) is not None


def out_of_descriptors() -> FetchError:
    message = "no file descriptor is left for a connection: raise the limit with `ulimit -n`, or lower --concurrency"
    return FetchError(message, "descriptors")


def timed_out(seconds: float) -> FetchError:
    return FetchError(f"timed out after {seconds:g} s", "timeout")


def too_large(request: Request) -> FetchError:
    return FetchError(f"larger than the size limit of {request.max_bytes / 2**20:g} MiB", "too-large")
