"""The names that `import crawler` offers."""

from crawler.checking import check as check
from crawler.checking import check_async as check_async
from crawler.diffing import diff as diff
from crawler.diffing import diff_async as diff_async
from crawler.options.read import CheckOptions as CheckOptions
from crawler.options.read import ReadOptions as ReadOptions
from crawler.reading import read as read
from crawler.reading import read_async as read_async
from crawler.sitemap.changes import Change as Change
from crawler.sitemap.finding import Finding as Finding
from crawler.auditing import Audit as Audit, audit as audit, audit_async as audit_async
from crawler.crawling import crawl as crawl, crawl_async as crawl_async, pages as pages
from crawler.linking import links as links, links_async as links_async
from crawler.building import BuildSummary as BuildSummary
from crawler.building import build as build
from crawler.building import build_async as build_async
from crawler.options.build import BuildOptions as BuildOptions
