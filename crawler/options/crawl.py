"""What to crawl, and how."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from crawler.errors import UsageError
from crawler.options.base import host_and_port, option, positive, text, web_address, whole
from crawler.options.connection import ConnectionOptions
from crawler.options.output import GROUP as OUTPUT
from crawler.options.output import OutputOptions, path_glob

if TYPE_CHECKING:
    from crawler.events import Extension
    from crawler.fetch.client import Client
    from crawler.html.analysis import Analyzer

SCOPE, RULES, LOAD, EXTRAS = "Scope", "Rules", "Load on the site", "Google's extensions"
RERUNS, FINDINGS, BROWSER = "Resuming and re-crawling", "Reports", "JavaScript"
# A crawl that publishes nothing must not mark a state's changes as published.
NOT_WITHOUT_A_SITEMAP = (OUTPUT, RERUNS, "fail_on")
NOT_FOR_LINKS = (
    *NOT_WITHOUT_A_SITEMAP,
    EXTRAS,
    FINDINGS,
    "max_depth",
    "no_list",
    "list_only",
    "search_engine",
    "ignore_noindex",
)
_SECONDS_IN = {"h": 3600, "min": 60, "m": 60, "s": 1, "": 1}


def _seed(value: Any) -> str:
    """A URL, or a path on the start URL's host."""
    seed = text(value)
    return seed if seed.startswith("/") and not seed.startswith(("//", "/\\")) else web_address(seed.lstrip("/\\"))


def _duration(value: Any) -> float:
    """Seconds, from a number or from text such as `90m` or `1h30m`."""
    if isinstance(value, timedelta):
        return positive(value.total_seconds())
    typed = str(value).lower().replace(" ", "")
    part = r"(\d*\.?\d+)(h|min|m|s|$)"
    seconds = sum(float(number) * _SECONDS_IN[unit] for number, unit in re.findall(part, typed))
    if re.sub(part, "", typed) or not seconds:
        raise ValueError(f"expected a duration such as 45s, 90m or 1h30m, not {value!r}")
    return seconds


def _token(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", text(value)):
        raise ValueError(f"expected a robot's name as robots.txt has it, such as bingbot, not {value!r}")
    return text(value).lower()


def _indexnow_key(value: Any) -> str:
    if not re.fullmatch(r"[A-Za-z0-9-]{8,128}", text(value)):
        raise ValueError("a key is 8 to 128 letters, digits and dashes")
    return text(value)


@dataclass
class CrawlOptions(ConnectionOptions, OutputOptions):
    """The options of `crawl`."""

    include: tuple[str, ...] = option((), "Crawl only URLs whose path and query match.", SCOPE, "GLOB", path_glob)
    exclude: tuple[str, ...] = option((), "Never request URLs that match.", SCOPE, "GLOB", path_glob)
    no_list: tuple[str, ...] = option((), "Follow URLs that match, but do not list them.", SCOPE, "GLOB", path_glob)
    list_only: tuple[str, ...] = option(
        (), "Crawl everything, but list only URLs that match.", SCOPE, "GLOB", path_glob
    )
    seed: tuple[str, ...] = option((), "Also start from this URL or path.", SCOPE, "URL", _seed)
    seed_sitemap: bool = option(False, "Also start from the sitemap that the site publishes.", SCOPE)
    whole_site: bool = option(False, "Leave the start URL's folder.", SCOPE)
    subdomains: bool = option(False, "Also crawl subdomains, each into its own sitemap.", SCOPE)
    host: tuple[str, ...] = option((), "Also crawl this host, into its own sitemap.", SCOPE, "HOST", host_and_port)
    any_scheme: bool = option(False, "Crawl http and https as two sites, instead of folding them.", SCOPE)
    public_url: str | None = option(None, "List this address in place of the one crawled.", SCOPE, "URL", web_address)
    max_pages: int | None = option(None, "Stop after this many pages.", SCOPE, "N", whole(1))
    max_depth: int | None = option(None, "Follow at most this many links from the start.", SCOPE, "N", whole(0))
    max_time: float | None = option(
        None,
        "Stop asking after this long, such as 90m, and keep the old entries of the rest.",
        SCOPE,
        "DURATION",
        _duration,
    )
    drop_param: tuple[str, ...] = option((), "Remove this query parameter; * is a wildcard.", SCOPE, "NAME")
    keep_param: tuple[str, ...] = option((), "URLs with this query parameter are pages, and keep it.", SCOPE, "NAME")
    drop_query: bool = option(False, "Remove all query parameters.", SCOPE)

    trust: tuple[str, ...] = option(
        (), "Never take URLs that match for duplicates, views or traps.", RULES, "GLOB", path_glob
    )
    search_engine: str = option("googlebot", "List only what this robot may index.", RULES, "TOKEN", _token)
    ignore_robots: bool = option(False, "Do not read robots.txt.", RULES)
    ignore_noindex: bool = option(False, "List pages marked noindex.", RULES)
    ignore_nofollow: bool = option(False, "Follow links marked nofollow.", RULES)
    ignore_canonical: bool = option(False, "List pages that name another canonical.", RULES)

    concurrency: int | None = option(
        None, "Requests at once. By default 4, growing to 64 while the site keeps up.", LOAD, "N", whole(1, 4096)
    )
    rate: float | None = option(None, "Most requests a second to one host.", LOAD, "N", positive)
    processes: int | None = option(
        None, "Worker processes; 0 for none. By default as many as help.", LOAD, "N", whole(0, 256)
    )
    cluster: str | None = option(None, "Fetch on the workers of this Dask scheduler.", LOAD, "ADDRESS")

    images: bool = option(False, "List each page's images.", EXTRAS)
    hreflang: bool = option(False, "List each page's language versions.", EXTRAS)
    videos: bool = option(False, "List videos from structured data.", EXTRAS)
    news: bool = option(False, "Mark news articles of the last two days, from structured data.", EXTRAS)
    documents: bool = option(False, "List PDF and office files.", EXTRAS)

    render: bool = option(False, "Run each page's scripts in Chromium.", BROWSER)
    browser: str | None = option(None, "Chromium's program, if it is not on PATH.", BROWSER, "FILE")
    render_host: tuple[str, ...] = option(
        (), "Let pages load scripts and data from it.", BROWSER, "HOST", host_and_port
    )

    state: str | None = option(None, "Resume from, and re-crawl against, this file.", RERUNS, "FILE")
    revisit: int | None = option(
        None, "Ask for only an Nth of the pages that seldom change; needs --state.", RERUNS, "N", whole(1)
    )
    indexnow: str | None = option(
        None, "Submit changed URLs to IndexNow; needs --state.", RERUNS, "KEY", _indexnow_key, secret=True
    )
    indexnow_endpoint: str = option("https://api.indexnow.org/indexnow", "Where to submit.", RERUNS, "URL", web_address)

    report: tuple[str, ...] = option((), "Explain every URL in a .csv, .jsonl or .html file.", FINDINGS, "FILE")
    fail_on: tuple[str, ...] = option(
        (),
        "Publish, but exit with 1 on: broken-links, removed, a reason, or removed:REASON.",
        FINDINGS,
        "WHAT",
        lambda value: text(value).lower(),
    )

    client: "Client | None" = field(default=None, kw_only=True)
    analyzer: "Analyzer | None" = field(default=None, kw_only=True)
    on: Mapping[type, Callable[[Any], object]] = field(default_factory=dict, kw_only=True)
    extensions: "Sequence[Extension]" = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.indexnow and not self.state:
            raise UsageError("--indexnow needs --state, which is how changes are known")
        if self.revisit and not self.state:
            raise UsageError("--revisit needs --state, which remembers the pages that are not asked for")
        if (self.browser or self.render_host) and not self.render:
            raise UsageError("--browser and --render-host need --render")
