"""What passes between the coordinator and the workers: URLs out, facts back."""

from typing import TYPE_CHECKING, Any, NamedTuple

from crawler.html.content import Content
from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.rules.lastmod import Lastmod
from crawler.rules.retry import Fault

if TYPE_CHECKING:  # most workers never need it
    from crawler.sitemap.entry import Entry


class Setup(NamedTuple):
    """All that a worker knows about the crawl."""

    options: CrawlOptions
    site: str


class Validators(NamedTuple):
    """What makes a request conditional."""

    etag: str
    last_modified: str
    directives: str
    """Checksums of the headers that held rules, such as X-Robots-Tag. A 304 may bring new ones."""


class Order(NamedTuple):
    """What is special about one request. A URL without an order is treated like one with `Order()`."""

    validators: Validators | None = None
    wants_content: bool = False
    cookie_loop: tuple[str, ...] = ()
    """Redirects that lead back to this URL, to be followed with the cookies that they set."""
    is_robots: bool = False
    is_spot_check: bool = False
    """Read the content unless that is costly."""


class Batch(NamedTuple):
    """URLs to visit one after the other, so that a batch is one request at a time."""

    urls: list[str]
    orders: dict[str, Order]
    gap: float = 0.0
    """Seconds between any further requests that a URL needs."""
    keeps_links: bool = False
    """Fill in `Facts.links`, for the state file, a report or a handler."""
    repeats_links: bool = False
    """The coordinator may not follow all that it is told, so `Visit.links_to_follow` must leave nothing out."""
    soft_404_title: frozenset[bytes] | None = None
    """Read the content of each page whose title has these words."""


class Facts(NamedTuple):
    """What a URL answered. This is what the state file keeps; it never changes once it is made."""

    status: int = 0
    reason: Reason | None = None
    """None for a page. Whether a page is listed is for the judge to say."""
    detail: str = ""
    target: str | None = None
    """Of a redirect, or the page's canonical."""
    noindex: str = ""
    """The meta tag or header that says so."""
    nofollow: str = ""
    """The meta tag or header that makes all the page's links nofollow."""
    lastmod: Lastmod | None = None
    title: str = ""
    size: int = 0
    checksum: int = 0
    digest: int = 0
    """See `change_digest`."""
    content: Content | None = None
    """Read only where there is reason to doubt the page."""
    links: str = ""
    """One a line, which is far cheaper to send and store than a list."""
    nofollow_links: str = ""
    validators: Validators | None = None
    sets_cookie: bool = False
    media: "Entry | None" = None
    data: Any = None


class Visit(NamedTuple):
    """The outcome of one request, or of doing without one."""

    facts: Facts
    links_to_follow: str = ""
    """One a line. Links that this worker has reported before may be left out."""
    seconds: float = 0.0
    waited: float = 0.0
    """The part of `seconds` that was not spent on our own parsing."""
    fault: Fault | None = None
    """Set if a retry may go better, or if there was no reply at all."""
    hint: str = ""
    """Advice for the user, one piece a line."""
    unchanged: bool = False
    """The reply was 304, so the facts are those that were stored."""
    trusted: bool = False
    """No request was made: the facts are those of an earlier run."""
    kept_despite: Facts | None = None
    """The transient error in whose place the facts of an earlier run stand."""
    has_expired: bool = False
    """The URL has failed in too many runs in a row to keep its entry."""
    robots_txt: str = ""
    """The text, for an order with `is_robots`."""

    @classmethod
    def failure(cls, reason: Reason, detail: str = "") -> "Visit":
        """The visit to a URL that gave no reply, or was not requested."""
        return cls(Facts(reason=reason, detail=detail))

    def __reduce__(self) -> tuple[Any, ...]:
        return _rebuild_visit, (self.facts[:], self[1:])  # half the time of pickle's own way with two named tuples


def _rebuild_visit(facts: tuple[Any, ...], rest: tuple[Any, ...]) -> Visit:
    return tuple.__new__(Visit, (tuple.__new__(Facts, facts), *rest))
