"""Turn a website into a sitemap; build, read and check sitemaps.

Names load on first use, so that a program pays only for the part it needs.
"""

from crawler.version import __version__ as __version__
lazy from crawler.api.audit import Audit, audit_async
lazy from crawler.api.bench import bench
lazy from crawler.api.blocking_calls import audit, crawl, links
lazy from crawler.api.build import BuildSummary, build, build_async
lazy from crawler.api.check import check, check_async
lazy from crawler.api.crawl import crawl_async, pages
lazy from crawler.api.diff import diff, diff_async
lazy from crawler.api.links import links_async
lazy from crawler.api.read import read, read_async
lazy from crawler.errors import CrawlerError, FetchError, OutputError, SitemapError, StateError, UsageError
lazy from crawler.events import (
    Events,
    Extension,
    Failed,
    Finished,
    Finishing,
    LinkFound,
    Listed,
    MissingBody,
    PageCrawled,
    Skipped,
    Started,
    WrongContentType,
)
lazy from crawler.fetch.client import Client, Request, Response
lazy from crawler.html.analysis import Analysis, Analyzer
lazy from crawler.html.analyzer import HtmlAnalyzer
lazy from crawler.options.build import BuildOptions
lazy from crawler.options.crawl import CrawlOptions
lazy from crawler.options.read import CheckOptions, ReadOptions
lazy from crawler.reasons import Reason
lazy from crawler.results import CrawlFailed, FailedOn, Page, Pattern, Summary
lazy from crawler.sitemap.changes import Change
lazy from crawler.sitemap.check.finding import Finding
lazy from crawler.sitemap.entry import Alternate, Entry, News, Video

__all__ = [
    "Alternate",
    "Analysis",
    "Analyzer",
    "Audit",
    "BuildOptions",
    "BuildSummary",
    "Change",
    "CheckOptions",
    "Client",
    "CrawlFailed",
    "CrawlOptions",
    "CrawlerError",
    "Entry",
    "Events",
    "Extension",
    "Failed",
    "FailedOn",
    "FetchError",
    "Finding",
    "Finished",
    "Finishing",
    "HtmlAnalyzer",
    "LinkFound",
    "Listed",
    "MissingBody",
    "News",
    "OutputError",
    "Page",
    "PageCrawled",
    "Pattern",
    "ReadOptions",
    "Reason",
    "Request",
    "Response",
    "SitemapError",
    "Skipped",
    "Started",
    "StateError",
    "Summary",
    "UsageError",
    "Video",
    "WrongContentType",
    "audit",
    "audit_async",
    "bench",
    "build",
    "build_async",
    "check",
    "check_async",
    "crawl",
    "crawl_async",
    "diff",
    "diff_async",
    "links",
    "links_async",
    "pages",
    "read",
    "read_async",
]
