"""What a crawl says about each URL, and about the whole run."""

from dataclasses import dataclass, field
from typing import Any

from crawler.errors import CrawlerError
from crawler.reasons import FAILURES, INCOMPLETE, Reason
from crawler.sitemap.entry import Entry


@dataclass(slots=True)
class Page:
    """The final word on one discovered URL: it has either an `entry` or a `reason`."""

    url: str
    source: str | None = None
    """The page that linked or redirected to it first; None for a start URL."""
    depth: int = 0
    reason: Reason | None = None
    detail: str = ""
    """The evidence: the error, or the robots.txt line, meta tag or header that decided."""
    status: int | None = None
    """None if it was not requested, or never answered."""
    target: str | None = None
    """Where it redirects, the canonical it names (even a void one), or the page that it is a duplicate or a view of."""
    title: str = ""
    size: int = 0
    seconds: float = 0.0
    checksum: int = 0
    """Equal for equal bodies."""
    link_lines: str = ""
    data: Any = None
    """Whatever a custom analyzer attached."""
    entry: Entry | None = None
    kept: bool = False
    """It is listed on the word of an earlier run, because it fails for now."""
    pattern: str = ""
    """The `Pattern.name` of the group with which it was left out, if any."""
    found_in: str = ""
    """For a URL without a `source`: "start", "sitemap", "previous-sitemap" or "folder"."""

    @property
    def listed(self) -> bool:
        return self.entry is not None

    @property
    def links(self) -> list[str]:
        """The page's absolute links, each once, outside and nofollow ones included."""
        # The lines hold a link twice if the page has it both with and without nofollow.
        return list(dict.fromkeys(self.link_lines.split("\n"))) if self.link_lines else []


@dataclass
class Pattern:
    """A group of URLs that were left out for one reason."""

    name: str
    """A glob such as `/calendar/*`, or a folder and parameters such as `/shop/*?sort=`."""
    reason: Reason
    option: str
    """What overrides the rule, as it is typed, such as `--keep-param sort`."""
    example: str
    count: int = 0
    requests: int = 0
    """How many of them were requested: what the group cost."""


@dataclass
class Summary:
    """The figures and findings of one crawl."""

    url: str
    scope: str = ""
    """The folder URL under which the site's pages are listed."""
    crawled_scope: str = ""
    """The same folder as it was requested. It differs from `scope` under --public-url."""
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
    trusted: int = 0
    """Listed on the word of an earlier run without a request, because of --revisit or --max-time."""
    errors_so_far: int = 0
    """URLs that have failed, for a progress line. `failed` has the final count."""
    growing: str = ""
    """The pattern that has most of the latest requests, for a progress line."""
    unpublished: list[str] = field(default_factory=list)
    """Other hosts whose previous sitemap was kept, because the new one had lost too many URLs."""
    limit_reached: bool = False
    traps: dict[str, int] = field(default_factory=dict)
    """URLs cut, by pattern."""
    patterns: list[Pattern] = field(default_factory=list)
    """The groups of duplicates, views, soft 404s, traps and skipped parameters, the largest first."""
    hints: list[str] = field(default_factory=list)
    sections: dict[str, int] = field(default_factory=dict)
    """With --section: the URLs listed in each, by name. The rest are under ""."""
    added: list[str] | None = None
    """The listed URLs that the previous sitemap lacked. None if there was no previous sitemap."""
    removed: dict[str, list[str]] | None = None
    """The previous sitemap's URLs that are no longer listed, by reason."""
    crawl_ended: bool = False
    """Every URL has its verdict. With an `error`, it was the publishing that failed or was refused."""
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
    concurrency: int = 0
    """The requests at once that the crawl settled at."""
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
        return not (self.kept or self.unpublished or self.count(INCOMPLETE))


class CrawlFailed(CrawlerError):
    """Nothing was published. `summary` tells what the crawl found."""

    def __init__(self, message: str, summary: Summary) -> None:
        super().__init__(message)
        self.summary = summary


class FailedOn(CrawlFailed):
    """The sitemap was published, but the crawl found something that `fail_on` names."""
