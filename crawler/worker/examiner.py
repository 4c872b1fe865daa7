"""From one response to the facts that the coordinator needs."""

import copy
import re
import time
from codecs import BOM_UTF8
from functools import partial
from http import HTTPStatus
from itertools import filterfalse

from selectolax.lexbor import SelectolaxError
from w3lib.encoding import html_to_unicode
from zlib_ng.zlib_ng import crc32

from crawler.fetch.client import PAGE_STATUSES, REDIRECTS, Response, is_html
from crawler.html.analysis import Analysis
from crawler.html.analyzer import HtmlAnalyzer
from crawler.html.reading import read_content
from crawler.html.tree import parse
from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.rules.lastmod import find_lastmod
from crawler.rules.links import LinkResolver
from crawler.rules.masking import words_of
from crawler.worker.messages import Batch, Facts, Order
from crawler.worker.page_rules import DirectiveReader, Directives
from crawler.worker.validators import validators_of

_DOCUMENT = re.compile(
    r"(?i)\s*(?:application/(?:pdf|msword|rtf|postscript|epub|vnd\.(?:ms-(?:excel|powerpoint|word)|openxmlformats|oasis))"
    r"|text/rtf)"
).match
# XML may close these in the start tag; an HTML parser would take the rest of the page for their text.
_EMPTY_RAW_ELEMENT = re.compile(r"<(script|title|style|textarea|iframe)\b([^<>]*)/>")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_MOST_TOLD = 40_000  # links; forgetting them only has some told again
_LARGEST_SPOT_CHECK = 160_000  # bytes; reading one huge page would cost as much as dozens of spot checks
# Bytes of HTML. What is allocated while such a tree lives keeps its memory from going back to the system.
_LARGE_TREE = 160_000

Examined = tuple[Facts, str]
"""The facts, and the links to follow."""


def describe(status: int) -> str:
    return f"HTTP {status} {_PHRASES.get(status, '')}".strip()


class Examiner:
    """Applies the rules that need only one reply."""

    def __init__(self, options: CrawlOptions) -> None:
        self._options = options
        self._links = LinkResolver(options.drop_param, options.drop_query, options.keep_param)
        self._directives = DirectiveReader(options, self._links)
        self._told: set[str] = set()
        self.clean = self._links.clean
        self._analyzer = options.analyzer or HtmlAnalyzer()
        if isinstance(self._analyzer, HtmlAnalyzer):
            self._analyzer = copy.copy(self._analyzer)
            self._analyzer.options = options
        # A subclass does not count: it may override `analyze`, or change the tree.
        self._built_in = self._analyzer if type(self._analyzer) is HtmlAnalyzer else None

    def examine(self, url: str, response: Response, order: Order, batch: Batch) -> Examined:
        status, content_type = response.status, response.headers.get("Content-Type", "")
        if status not in PAGE_STATUSES:
            return self._examine_status(url, response), ""
        if is_html(content_type):
            try:
                return self._examine_html(url, response, order, batch, content_type)
            except MemoryError, SelectolaxError:
                self._links.forget()
                self._told.clear()
                return Facts(status, Reason.TOO_COMPLEX, "parsing it takes too much memory"), ""
        if self._options.documents and _DOCUMENT(content_type):
            return self._examine_document(url, response)
        shown_type = content_type[:100].encode("ascii", "replace").decode()
        return Facts(status, Reason.NOT_HTML, shown_type or "no Content-Type"), ""

    def _examine_status(self, url: str, response: Response) -> Facts:
        status, headers = response.status, response.headers
        if status in REDIRECTS and headers.get("Location"):
            target = response.redirect_from(url)
            target = target and self.clean(target)
            return Facts(status, Reason.REDIRECT, describe(status), target, sets_cookie="Set-Cookie" in headers)
        return Facts(status, Reason.MISSING_BODY if status in (204, 205) else Reason.BROKEN, describe(status))

    def _examine_document(self, url: str, response: Response) -> Examined:
        said = self._directives.read(url, Analysis(), response.headers, "utf-8")
        links = "\n".join(self._links.links_of(url, said.followed))
        facts = Facts(
            response.status,
            detail=said.detail,
            target=said.canonical,
            noindex=said.noindex,
            lastmod=find_lastmod((), response.headers, time.time()),
            digest=crc32(ascii(response.headers.get("Content-Length")).encode()),
            links=links,
            validators=validators_of(url, response, said) if self._options.state else None,
            media=said.media,
        )
        return facts, links

    def _examine_html(self, url: str, response: Response, order: Order, batch: Batch, content_type: str) -> Examined:
        encoding, html = html_to_unicode(content_type, response.body)
        if not html or html.isspace():
            return Facts(response.status, Reason.MISSING_BODY), ""
        as_utf8 = response.body if _is_verbatim(html, response.body, encoding) else None
        if "xhtml" in content_type:
            html, as_utf8 = _EMPTY_RAW_ELEMENT.sub(r"<\1\2></\1>", html), None
        if self._built_in:
            found = self._built_in.analyze_tree(url, html, parse(html, as_utf8))
        else:
            found = self._analyzer.analyze(url, html)
        said = self._directives.read(url, found, response.headers, encoding)
        if said.refresh:
            return Facts(response.status, Reason.REDIRECT, "instant refresh", said.refresh, title=found.title), ""

        is_doubted = _is_doubted(len(response.body), found.title, order, batch)
        if not is_doubted and len(response.body) > _LARGE_TREE and self._built_in:
            found.tree = None  # it can be parsed again if it is needed after all
        every, to_follow, has_views = self._links_of(url, said, encoding, batch, is_doubted)
        links_of, content = self._links.links_of, None
        if is_doubted or has_views:
            resolve = partial(links_of, said.base, encoding=encoding)
            content = read_content(found.tree or parse(html), url, found.title, "<script" in html, resolve)

        checksum = crc32(response.body)
        facts = Facts(
            response.status,
            detail=said.detail,
            target=said.canonical,
            noindex=said.noindex,
            nofollow=said.nofollow,
            lastmod=find_lastmod(found.modified, response.headers, time.time()),
            title=found.title,
            size=len(response.body),
            checksum=checksum,
            digest=checksum if found.digest is None else found.digest,
            content=content,
            links=every if batch.keeps_links else "",
            nofollow_links="\n".join(links_of(said.base, said.unfollowed, encoding)) if said.unfollowed else "",
            validators=validators_of(url, response, said) if self._options.state else None,
            media=said.media,
            data=found.data,
        )
        return facts, to_follow

    def _links_of(
        self, url: str, said: Directives, encoding: str, batch: Batch, is_doubted: bool
    ) -> tuple[str, str, bool]:
        """All links if they are wanted, those to follow, and whether one of them is `url` with a further parameter.

        Most links repeat, and are told only once. But those of a doubted page may be held back or never followed, so
        they do not count as told.
        """
        page = said.base, said.followed, encoding
        start_of_a_view = f"{url}&" if "?" in url else f"{url}?"
        tells_all = is_doubted or batch.repeats_links
        if not (tells_all or batch.keeps_links):
            to_follow = "\n".join(self._links.unreported_links_of(*page))
            if start_of_a_view not in to_follow:
                return "", to_follow, False
            self._links.forget()  # the page is in doubt after all, so its links were not told
        links = self._links.links_of(*page)
        every = "\n".join(links)
        has_views = start_of_a_view in every
        to_follow = every if tells_all or has_views else self._untold(links)
        return every, to_follow, has_views

    def _untold(self, links: list[str]) -> str:
        """Like `unreported_links_of`, for links that have been resolved anyway."""
        if len(self._told) > _MOST_TOLD:
            self._told.clear()
        untold = list(filterfalse(self._told.__contains__, links))
        self._told.update([link for link in untold if "?" not in link])
        return "\n".join(untold)


def _is_verbatim(html: str, body: bytes, encoding: str) -> bool:
    """Whether `body` is exactly `html` in UTF-8."""
    return encoding == "utf-8" and not body.startswith(BOM_UTF8) and "\N{REPLACEMENT CHARACTER}" not in html


def _is_doubted(size: int, title: str, order: Order, batch: Batch) -> bool:
    """Whether the coordinator doubts the page, or it may be a soft 404."""
    if order.wants_content or (order.is_spot_check and size <= _LARGEST_SPOT_CHECK):
        return True
    return batch.soft_404_title is not None and batch.soft_404_title.issubset(words_of(title))
