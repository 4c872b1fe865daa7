"""From one response to the facts that the coordinator needs."""

import copy
import re
import time
from http import HTTPStatus

from selectolax.lexbor import SelectolaxError
from w3lib.encoding import html_to_unicode
from zlib_ng.zlib_ng import crc32

from crawler.fetch.client import REDIRECTS, Response, is_html
from crawler.html.analysis import Analysis
from crawler.html.analyzer import HtmlAnalyzer
from crawler.html.content import masked_digest
from crawler.html.tree import parse
from crawler.options.crawl import CrawlOptions
from crawler.results import Reason
from crawler.rules.directives import header_links, parse_refresh, product_token, robots_rules
from crawler.rules.lastmod import find_lastmod
from crawler.rules.links import LinkResolver
from crawler.rules.retry import may_pass, retry_after
from crawler.urls import escape_header, resolve, resolve_header, same_site
from crawler.worker.messages import Links, Note, Visit

_DOCUMENT = re.compile(
    r"(?i)\s*(?:application/(?:pdf|msword|rtf|postscript|epub|vnd\.(?:ms-(?:excel|powerpoint|word)|openxmlformats|oasis))"
    r"|text/rtf)"
).match
# XML may close these in the start tag; an HTML parser would take the rest of the page for their text.
_EMPTY_RAW_ELEMENT = re.compile(r"<(script|title|style|textarea|iframe)\b([^<>]*)/>")
_DIRECTIVE_HEADERS = ("X-Robots-Tag", "Link", "Refresh")
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_FEW_LINKS = 30
_BOT_WALL = "A bot wall answers in place of the site. Let crawler through it by --user-agent, --header or address."


def describe(status: int) -> str:
    return f"HTTP {status} {_PHRASES.get(status, '')}".strip()


def directives_checksum(response: Response) -> int:
    lines = [line for name in _DIRECTIVE_HEADERS for line in response.headers.getall(name, ())]
    return crc32(ascii(lines).encode()) if lines else 0


class Examiner:
    def __init__(self, options: CrawlOptions) -> None:
        self._options = options
        self._token = product_token(options.user_agent)
        self._links = LinkResolver(options.drop_param, options.drop_query)
        self._reported = LinkResolver(options.drop_param, options.drop_query)  # knows only what Links.NEW has told
        self.clean = self._links.clean
        self._analyzer = options.analyzer or HtmlAnalyzer()
        if isinstance(self._analyzer, HtmlAnalyzer):
            self._analyzer = copy.copy(self._analyzer)
            self._analyzer.options = options

    def examine(self, url: str, response: Response, note: Note, wanted: Links, visit: Visit) -> None:
        """Fills in `visit`."""
        headers = response.headers
        content_type = headers.get("Content-Type", "")
        if response.status != 200:
            self._examine_status(url, response, note, visit)
        elif is_html(content_type):
            try:
                self._examine_html(url, response, note, wanted, visit, content_type)
            except (MemoryError, SelectolaxError):
                visit.reason, visit.detail = Reason.TOO_COMPLEX, "parsing it takes too much memory"
                self._reported.forget()
        elif self._options.documents and _DOCUMENT(content_type):
            visit.digest = crc32(ascii(headers.get("Content-Length")).encode())
            self._apply_directives(url, url, "utf-8", response, Analysis(), Links.ALL, visit)
        else:
            visit.reason, visit.detail = Reason.NOT_HTML, _ascii(content_type) or "no Content-Type"

    def _examine_status(self, url: str, response: Response, note: Note, visit: Visit) -> None:
        status, headers = response.status, response.headers
        visit.detail, visit.hint = describe(status), _BOT_WALL if _is_bot_wall(response) else visit.hint
        if status in REDIRECTS and headers.get("Location"):
            target = response.redirect_from(url)
            visit.reason, visit.target = Reason.REDIRECT, target and self.clean(target)
            visit.sets_cookie = "Set-Cookie" in headers
        elif may_pass(status):
            visit.reason = Reason.UNREACHABLE
            visit.retry_after = retry_after(headers, time.time())
        elif status != 304 or not (note.etag or note.last_modified):
            visit.reason = Reason.MISSING_BODY if status in (204, 205) else Reason.BROKEN

    def _examine_html(
        self, url: str, response: Response, note: Note, wanted: Links, visit: Visit, content_type: str
    ) -> None:
        encoding, html = html_to_unicode(content_type, response.body)
        if not html or html.isspace():
            visit.reason = Reason.MISSING_BODY
            return
        if "xhtml" in content_type:
            html = _EMPTY_RAW_ELEMENT.sub(r"<\1\2></\1>", html)
        found = self._analyzer.analyze(url, html)
        visit.size, visit.checksum = len(response.body), crc32(response.body)
        visit.title, visit.data = found.title, found.data
        visit.digest = visit.checksum if found.digest is None else found.digest
        visit.has_scripts = wanted is Links.ALL and len(found.links) < _FEW_LINKS and "<script" in html
        if note.wants_text:
            visit.text = masked_digest(parse(html))
        base = url if found.base is None else _base_of(url, found.base)
        self._apply_directives(url, base, encoding, response, found, wanted, visit)

    def _apply_directives(
        self, url: str, base: str, encoding: str, response: Response, found: Analysis, wanted: Links, visit: Visit
    ) -> None:
        options, headers, links, now = self._options, response.headers, self._links, time.time()
        robots_lines = found.robots + headers.getall("X-Robots-Tag", [])
        rules = robots_rules(robots_lines, self._token, now) if robots_lines else ()
        visit.noindex = "noindex" in rules and not options.ignore_noindex
        visit.lastmod = find_lastmod(found.modified, headers, now)
        if options.state and not any("unavailable_after" in line.lower() for line in robots_lines):
            _keep_validators(response, visit)

        followed, unfollowed = found.links, found.nofollow_links
        canonicals = [links.resolve(base, href, encoding) for href in found.canonicals]
        alternates = []
        for href, relations, hreflang in header_links(headers.getall("Link")) if "Link" in headers else ():
            if target := resolve_header(url, href):
                if "canonical" in relations:
                    canonicals.append(links.clean(target))
                elif hreflang or not relations.isdisjoint(("next", "prev")):
                    followed = [*followed, target]
                    alternates += [(hreflang, target)] if hreflang and options.hreflang else []
        if canonicals or found.body_canonicals:
            in_body = [links.resolve(base, href, encoding) for href in found.body_canonicals]
            followed = [*followed, *_choose_canonical(url, canonicals, in_body, visit)]
            if options.ignore_canonical and visit.target:
                followed, visit.target = [*followed, visit.target], None

        if refresh := (found.refresh or "Refresh" in headers) and parse_refresh(
            [*map(escape_header, headers.getall("Refresh", [])), *found.refresh]
        ):
            target = links.resolve(base, refresh[1], encoding)
            if refresh[0] and target and target != url:
                visit.reason, visit.target, visit.detail = Reason.REDIRECT, target, "instant refresh"
                return
            followed = [*followed, refresh[1]]

        if options.ignore_nofollow:
            followed, unfollowed = followed + unfollowed, []
        elif "nofollow" in rules:
            followed, unfollowed = [], followed + unfollowed
        # A page with a query may lead into a filter trap, and what is cut there may have a better way in.
        if wanted is Links.ALL or "?" in url:
            visit.links = "\n".join(links.resolve_page(base, followed, encoding)[0])
        else:
            every, new = self._reported.resolve_page(base, followed, encoding, only_new=wanted is Links.NEW)
            visit.links, visit.new_links = "\n".join(every), "\n".join(new)
        if unfollowed:
            visit.nofollow_links = "\n".join(links.resolve_page(base, unfollowed, encoding)[0])
        if found.media or alternates:
            from crawler.html.media import resolve_media

            visit.media = resolve_media(found.media, base, alternates, "noimageindex" not in rules, encoding)


def _choose_canonical(url: str, named: list[str | None], in_body: list[str | None], visit: Visit) -> list[str]:
    """Sets the visit's canonical. Returns those that contradict each other, and so count only as links."""
    choices = list(dict.fromkeys(filter(None, named or in_body)))
    if len(choices) > 1:
        visit.detail = f"its canonicals disagree: {' and '.join(choices[:2])}"
        return choices
    if choices and (named or same_site(url, choices[0]) or same_site(choices[0], url)):
        visit.target = choices[0]
    return []


def _keep_validators(response: Response, visit: Visit) -> None:
    headers = response.headers
    etag, modified = headers.get("ETag", ""), headers.get("Last-Modified", "")
    # A second change within the same second would hide behind these validators for good.
    if modified != headers.get("Date") and (etag + modified).isascii():
        visit.etag, visit.last_modified, visit.directives = etag, modified, directives_checksum(response)


def _base_of(url: str, href: str) -> str:
    try:
        return resolve(url, href) or url
    except ValueError:
        return url


def _is_bot_wall(response: Response) -> bool:
    return any(
        name in response.headers for name in ("cf-mitigated", "x-amzn-waf-action", "x-datadome", "x-sucuri-block")
    )


def _ascii(header: str) -> str:
    return header[:100].encode("ascii", "replace").decode()
