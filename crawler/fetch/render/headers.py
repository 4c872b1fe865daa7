"""The headers that pass between the browser and the crawl."""

from multidict import CIMultiDict

from crawler.fetch.client import Response

# These describe the bytes as they were sent. Nor do the shell's validators say anything about what it became.
_STALE_HEADERS = frozenset("content-length content-encoding transfer-encoding etag last-modified".split())


def content_type(page: Response, encoding: str) -> str:
    return f"{page.headers['Content-Type'].partition(';')[0]}; charset={encoding}"


def current_headers(response: Response) -> list[tuple[str, str]]:
    return [(name, value) for name, value in response.headers.items() if name.lower() not in _STALE_HEADERS]


def is_optional(headers: CIMultiDict[str]) -> bool:
    """The page's icon, a stream that never ends, or a guess at what the next page will need."""
    is_guess = "Sec-Purpose" in headers or "Purpose" in headers
    return is_guess or headers.get("Accept", "").startswith(("image/", "text/event-stream"))


def preflight_headers(asked: CIMultiDict[str]) -> list[tuple[str, str]]:
    """Permission to send a cross-origin request. Its reply must still allow the page to read it."""
    echoed = {
        "Origin": "Origin",
        "Methods": "Access-Control-Request-Method",
        "Headers": "Access-Control-Request-Headers",
    }
    allowed = [(f"Access-Control-Allow-{what}", asked[name]) for what, name in echoed.items() if name in asked]
    return [*allowed, ("Access-Control-Allow-Credentials", "true")]
