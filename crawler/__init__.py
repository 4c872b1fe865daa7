"""Turn a website into a sitemap; build, read and check sitemaps.

Names load on first use, so that a program pays only for the part it needs. `__init__.pyi` lists them for type checkers.
"""

from importlib import import_module

from crawler.version import __version__ as __version__

_NAMES_BY_MODULE = {
    "api.audit": "Audit audit_async",
    "api.bench": "bench",
    "api.build": "BuildSummary build build_async",
    "api.check": "check check_async",
    "api.crawl": "crawl_async pages",
    "api.diff": "diff diff_async",
    "errors": "CrawlerError FetchError OutputError SitemapError StateError UsageError",
    "events": "Events Extension Failed Finished Finishing LinkFound Listed MissingBody PageCrawled Skipped Started "
    "WrongContentType",
    "fetch.client": "Client Request Response",
    "api.blocking_calls": "audit crawl links",
    "api.links": "links_async",
    "options.build": "BuildOptions",
    "options.crawl": "CrawlOptions",
    "options.read": "CheckOptions ReadOptions",
    "api.read": "read read_async",
    "reasons": "Reason",
    "results": "CrawlFailed FailedOn Page Pattern Summary",
    "html.analysis": "Analysis Analyzer",
    "html.analyzer": "HtmlAnalyzer",
    "sitemap.changes": "Change",
    "sitemap.entry": "Alternate Entry News Video",
    "sitemap.check.finding": "Finding",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> object:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'crawler' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"crawler.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
