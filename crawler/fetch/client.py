"""What the crawl needs from an HTTP client."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Protocol

from multidict import CIMultiDict, CIMultiDictProxy, MultiMapping

from crawler.errors import FetchError
from crawler.urls import resolve_header

MAX_PAGE_BYTES = 32 * 2**20
REDIRECTS = frozenset({301, 302, 303, 307, 308})


@dataclass(slots=True)
class Request:
    url: str
    headers: Mapping[str, str] | None = None
    html_only: bool = False
    """The body is needed only if the reply is a 200 with HTML."""
    max_bytes: int = MAX_PAGE_BYTES
    """A longer body, after decompression, is a FetchError of kind too-large."""
    truncate: bool = False
    """Return the first `max_bytes` of a longer body instead."""
    post: bytes | None = None
    gap: float = 0.0
    """Seconds to keep between any further requests that the client makes for this one."""


class Response:
    __slots__ = ("body", "headers", "hint", "status")

    def __init__(
        self, status: int, headers: Mapping[str, str] | Iterable[tuple[str, str]] = (), body: bytes = b""
    ) -> None:
        self.status = status
        self.headers: MultiMapping[str] = headers if type(headers) is CIMultiDictProxy else CIMultiDict(headers)
        self.body = body
        self.hint = ""
        """Advice for the user; each line is shown once in the summary."""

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
    async def fetch(self, request: Request) -> Response:
        """One request, with no redirect followed. Raises FetchError, OSError or TimeoutError without a reply."""

    async def close(self) -> None:
        """Called once when the crawl ends."""


def is_html(content_type: str) -> bool:
    return content_type.lstrip().lower().startswith(("text/html", "application/xhtml+xml"))


def timed_out(seconds: float) -> FetchError:
    return FetchError(f"timed out after {seconds:g} s", "timeout")


def too_large(request: Request) -> FetchError:
    return FetchError(f"larger than the size limit of {request.max_bytes / 2**20:g} MiB", "too-large")
