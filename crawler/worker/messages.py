"""What passes between the coordinator and the workers: URLs out, facts back."""

from dataclasses import dataclass, fields
from enum import IntFlag
from operator import attrgetter
from typing import Any, NamedTuple

from crawler.options.crawl import CrawlOptions
from crawler.results import Reason
from crawler.sitemap.entry import Entry

EXPIRED = "expired"  # Visit.fault of a page that has failed in too many runs to keep its entry


class Setup(NamedTuple):
    """All that a worker knows about the crawl."""

    options: CrawlOptions
    site: str


class Note(NamedTuple):
    """What is special about one request."""

    etag: str = ""
    last_modified: str = ""
    directives: int = 0  # as they were when those validators were stored
    wants_text: bool = False
    loop: tuple[str, ...] = ()  # redirects that lead back here, to be followed with the cookies that they set
    is_robots: bool = False


class Links(IntFlag):
    """Which of a page's links to report. Most repeat, and only the new ones matter to the frontier."""

    ALL = 1
    NEW = 2  # those that this worker has not reported as new before; the coordinator must follow them


class Batch(NamedTuple):
    """URLs to visit one after the other, so that a batch is one request at a time."""

    urls: list[str]
    notes: dict[str, Note]
    gap: float = 0.0  # seconds between any further requests that a URL needs
    links: Links = Links.ALL  # of the URLs without a note


@dataclass(slots=True)
class Visit:
    status: int = 0
    reason: Reason | None = None
    detail: str = ""
    target: str | None = None  # of a redirect or a canonical
    noindex: bool = False
    lastmod: str | None = None
    title: str = ""
    size: int = 0
    checksum: int = 0
    links: str = ""  # one a line: far cheaper to send and store than a list
    nofollow_links: str = ""
    text: int | None = None  # see masked_digest
    digest: int = 0  # see content_digest
    etag: str = ""
    last_modified: str = ""
    directives: int = 0  # checksum of the headers that hold rules
    sets_cookie: bool = False
    media: Entry | None = None
    data: Any = None
    # The rest describes this one request, and is not stored.
    new_links: str | None = None  # see Links.NEW
    has_scripts: bool = False
    seconds: float = 0.0
    waited: float = 0.0  # the part of `seconds` that was not spent on our own parsing
    retry_after: float = 0.0
    fault: str = ""  # FetchError.kind
    hint: str = ""

    @classmethod
    def failure(cls, reason: Reason, detail: str) -> "Visit":
        """The visit to a URL that gave no reply."""
        return cls(0, reason, detail)

    def __reduce__(self) -> tuple[type["Visit"], tuple[Any, ...]]:
        return Visit, _values(self)  # several times faster than pickle's own way with slots


_values = attrgetter(*(each.name for each in fields(Visit)))
