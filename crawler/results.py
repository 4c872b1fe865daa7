"""What a crawl says about each URL, and about the whole run."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from crawler.errors import CrawlerError
from crawler.sitemap.entry import Entry


class Reason(StrEnum):
    """Why a discovered URL is not in the sitemap."""

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> "Reason":
        member = str.__new__(cls, name)
        member._value_, member.meaning = name, meaning
        return member

    OTHER_SITE = "other-site", "On another site (--subdomains, --host)."
    OUTSIDE_FOLDER = "outside-folder", "Not under the start URL's path."
    EXCLUDED = "excluded", "Matches --exclude, or no --include."
    ROBOTS = "robots-txt", "Banned by robots.txt (--ignore-robots)."
    NOFOLLOW = "nofollow", "Only nofollow links lead to it (--ignore-nofollow)."
    INVALID_URL = "invalid-url", "The link is not a URL."
    TOO_LONG = "url-too-long", "2,048 characters or more."
    TOO_DEEP = "max-depth", "Beyond --max-depth."
    PAGE_LIMIT = "max-pages", "Still queued when --max-pages was reached."
    TRAP = "trap", "Part of an endless set of URLs."
    REDIRECT = "redirect", "Redirects to another URL."
    NOT_HTML = "not-html", "Its Content-Type is not HTML (--documents)."
    MISSING_BODY = "missing-body", "The reply is blank."
    NOINDEX = "noindex", "Marked noindex (--ignore-noindex)."
    CANONICAL = "canonical", "Names another URL as its canonical (--ignore-canonical)."
    DUPLICATE = "duplicate", "An index file with the same bytes as its folder."
    NO_LIST = "no-list", "Matches --no-list, or is a start page outside --include."
    BROKEN = "broken", "Answers with a lasting error, such as 404."
    REDIRECT_LOOP = "redirect-loop", "Its redirects never end."
    UNREACHABLE = "unreachable", "Kept failing: a network fault, a timeout, 408, 429 or 5xx."
    TOO_LARGE = "too-large", "Over 32 MiB after decompression."
    TOO_COMPLEX = "too-complex", "Parsing it takes too much time or memory."


BROKEN_LINKS = frozenset({Reason.BROKEN, Reason.REDIRECT_LOOP})
INCOMPLETE = frozenset({Reason.UNREACHABLE, Reason.TOO_LARGE, Reason.TOO_COMPLEX})
FAILURES = BROKEN_LINKS | INCOMPLETE


@dataclass(slots=True)
class Page:
    """The final word on one discovered URL: it has either an `entry` or a `reason`."""

    url: str
    source: str | None = None
    """The page that linked or redirected to it first; None for a start URL."""
    depth: int = 0
    reason: Reason | None = None
    detail: str = ""
    status: int | None = None
    """None if it was not requested, or never answered."""
    target: str | None = None
    """Where it redirects, the canonical it names (even a void one), or the twin it duplicates."""
    title: str = ""
    size: int = 0
    seconds: float = 0.0
    checksum: int = 0
    """Equal for equal bodies."""
    link_lines: str = ""
    data: Any = None
    """Whatever a custom analyzer attached."""
    entry: Entry | None = None

    @property
    def listed(self) -> bool:
        return self.entry is not None

    @property
    def links(self) -> list[str]:
        """The page's absolute links, each once, outside and nofollow ones included."""
        # The lines hold a link twice if the page has it both with and without nofollow.
        return list(dict.fromkeys(self.link_lines.split("\n"))) if self.link_lines else []


@dataclass
class Summary:
    url: str
    scope: str = ""
    """The folder URL under which the site's pages are listed."""
    listed: int = 0
    crawled: int = 0
    """HTML pages read."""
    requests: int = 0
    bytes: int = 0
    queued: int = 0
    skipped: dict[Reason, int] = field(default_factory=dict)
    """Every URL that is not listed, counted by reason."""
    examples: dict[Reason, list[Page]] = field(default_factory=dict)
    """The first few of each reason."""
    kept: int = 0
    """Listed on the word of an earlier run, because they fail for now."""
    kept_examples: list[Page] = field(default_factory=list)
    limit_reached: bool = False
    traps: dict[str, int] = field(default_factory=dict)
    """URLs cut, by pattern."""
    hints: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    sitemap_urls: list[str] = field(default_factory=list)
    """For robots.txt: one for each host."""
    changes: dict[str, int] | None = None
    """With a state file: the URLs added, changed and removed since the last finished run."""
    submitted: int | None = None
    """URLs that IndexNow took."""
    seconds: float = 0.0
    latency: dict[str, float] = field(default_factory=dict)
    """Seconds a request took: p50, p90 and p99."""
    processes: int = 0
    cpu_seconds: float = 0.0
    memory: int = 0
    """Peak bytes, summed over this process and its workers."""
    error: str | None = None
    """Why the run failed, if it did."""

    def count(self, reasons: frozenset[Reason]) -> int:
        return sum(self.skipped.get(reason, 0) for reason in reasons)

    @property
    def failed(self) -> int:
        return self.count(FAILURES)

    @property
    def complete(self) -> bool:
        """False if some pages stayed unreachable or were past a limit."""
        return not (self.kept or self.count(INCOMPLETE))


class CrawlFailed(CrawlerError):
    """Nothing was published. `summary` tells what the crawl found."""

    def __init__(self, message: str, summary: Summary) -> None:
        super().__init__(message)
        self.summary = summary
