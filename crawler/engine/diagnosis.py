"""Why a result is empty or small, and what helps."""

import re

from crawler.judge.addresses import stem_of
from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.results import Page, Summary
from crawler.urls import origin_of
from crawler.worker.messages import Visit

TINY = 5  # listed URLs; with fewer, a rule that left as many out is probably not what was meant
_FEW_PAGES = 3
_FEW_LINKS = 30

_FOR_FAULT = {
    "dns": "Check the name's spelling. --resolve HOST:PORT:ADDRESS pins it, and --proxy goes through a proxy.",
    "refused": "Check the port, the scheme and that the server is running. --proxy goes through a proxy.",
    "timeout": "--timeout allows more time.",
    "robots": "Nothing may be crawled until robots.txt allows it. On your own site, --ignore-robots overrides that.",
    "downgrade": "Start from the http:// address if that is intended.",
}
_FOR_STATUS = {
    401: "It needs a password: use --auth USER:PASSWORD, or set CRAWLER_AUTH.",
    403: "A firewall or bot wall may be refusing crawlers: try --user-agent, --header or --cookie, or a lower --rate.",
    407: "The proxy needs a password: --proxy http://USER:PASSWORD@HOST:PORT.",
    429: "The site is throttling us: try again later, with a lower --rate.",
}
_SITES_RULES = {
    Reason.ROBOTS: ("banned by robots.txt", "On your own site, --ignore-robots overrides that."),
    Reason.NOINDEX: ("marked noindex", "If that is only so on a staging copy, use --ignore-noindex."),
    Reason.NOFOLLOW: ("linked only as nofollow", "--ignore-nofollow follows such links."),
    Reason.OUTSIDE_FOLDER: ("outside the start folder", "Start higher up, or use --whole-site."),
}
_INCLUDE_ADVICE = (
    "--include also keeps the crawl from the pages that lead to those you want, such as lists. "
    "To crawl everything and list only what matches, use --list-only."
)
_GLOB_ADVICE = "A glob must match the whole path and query."
_SHELL_HINT = "The site gives the same empty page for every address and fills it by JavaScript, so use --render."
_SITEMAP_ADVICE = (
    "If it is a sitemap, `crawler read` prints it and `crawler check --live` tests its URLs. "
    "To crawl a site from its sitemap, start at its home page and add --seed-sitemap."
)
_SITEMAP_TYPE = re.compile(r"(?i)xml|gzip|text/plain").search
_DOCUMENT_TYPE = re.compile(r"(?i)pdf|msword|rtf|officedocument|opendocument|ms-excel|ms-powerpoint").search
_NOT_A_PAGE = re.compile(r"(?i)\.(?!html?$|php$|aspx?$|jsp$)\w{1,4}$").search


def why_empty(summary: Summary, start: Visit | None, options: CrawlOptions) -> str:
    """`start` is the last visit on the way from the start URL, if one was made."""
    pages = {page.url: page for examples in summary.examples.values() for page in examples}
    page, way = pages.get(summary.url), set[str]()
    while page and page.reason is Reason.REDIRECT and page.target in pages and page.url not in way:
        way.add(page.url)
        page = pages[page.target]
    if page is None or page.reason is None:
        return "nothing to list"
    where = f"{summary.url} redirects to {page.url}, which" if way else page.url
    evidence = f" ({page.detail})" if page.detail else ""
    if page.reason is Reason.OTHER_SITE:
        return f"{where} is on another site. Crawl that address, or if it is a login page, use --cookie or --header."
    if page.reason is Reason.CANONICAL:
        return f"{where} names {page.target} as its canonical. {_canonical_advice(page)}"
    if page.reason in _SITES_RULES:
        state, advice = _SITES_RULES[page.reason]
        return f"{where} is {state}{evidence}. {advice}"
    if page.reason in (Reason.EXCLUDED, Reason.NO_LIST):
        advice = _INCLUDE_ADVICE if options.include else _GLOB_ADVICE
        return f"--include, --exclude, --no-list or --list-only leave out every page that was found. {advice}"
    cause = page.detail or page.reason.meaning.rstrip(".").lower()
    return f"{where} cannot be listed: {cause}. {_advice_for(page, start, options)}".strip()


def hints(summary: Summary, start: Visit | None, options: CrawlOptions, saw_shell: bool) -> list[str]:
    if not summary.listed:
        return []
    found = [*_rule_hints(summary, options), *_canonical_hints(summary)]
    for page in summary.examples.get(Reason.BROKEN, []):
        if page.status in _FOR_STATUS and summary.skipped[Reason.BROKEN] >= summary.listed:
            found.append(f"Pages such as {page.url} answer {page.status}. {_for_status(page.status, options)}")
            break
    if options.render:
        return found
    if saw_shell:
        found.append(_SHELL_HINT)
    elif summary.crawled < _FEW_PAGES and start and _may_need_scripts(start) and not summary.limit_reached:
        found.append("The start page has scripts but hardly any links. If its links need JavaScript, use --render.")
    return found


def _rule_hints(summary: Summary, options: CrawlOptions) -> list[str]:
    if summary.listed >= TINY:
        return []
    found = []
    for reason, (state, advice) in _SITES_RULES.items():
        count, examples = summary.skipped.get(reason, 0), summary.examples.get(reason, [])
        # Following a link to a page's text source or to a picture would list nothing more.
        pages = [page for page in examples if not _NOT_A_PAGE(page.url.partition("?")[0])]
        if pages and count >= summary.listed / 2:
            found.append(f"{_urls(count)} {state}, such as {pages[0].url}. {advice}")
    if options.include and summary.skipped.get(Reason.EXCLUDED):
        found.append(_INCLUDE_ADVICE)
    return found


def _canonical_hints(summary: Summary) -> list[str]:
    pages = summary.examples.get(Reason.CANONICAL, [])
    if not pages or summary.skipped[Reason.CANONICAL] < summary.listed:
        return []
    if elsewhere := [page for page in pages if _names_another_host(page)]:
        return [f"Pages name canonicals such as {elsewhere[0].target}. {_canonical_advice(elsewhere[0])}"]
    home = stem_of(summary.crawled_scope)
    if misled := [page for page in pages if page.target and stem_of(page.target) == home != stem_of(page.url)]:
        return [
            f"Pages such as {misled[0].url} name the home page as their canonical, so search engines leave them out "
            "too. Mend the site's template; until then, --ignore-canonical lists them."
        ]
    return []


def _may_need_scripts(start: Visit) -> bool:
    content = start.facts.content
    return content is not None and content.has_scripts and start.links_to_follow.count("\n") < _FEW_LINKS


def _advice_for(page: Page, start: Visit | None, options: CrawlOptions) -> str:
    if page.reason is Reason.NOT_HTML:
        if _DOCUMENT_TYPE(page.detail):
            return "--documents lists PDF and office files."
        return _SITEMAP_ADVICE if _SITEMAP_TYPE(page.detail) or page.url.endswith(".gz") else "Start from a page."
    if start is None:
        return ""
    return _FOR_FAULT.get(start.fault.kind if start.fault else "") or _for_status(start.facts.status, options)


def _for_status(status: int, options: CrawlOptions) -> str:
    if status == 401 and options.auth:
        return "It refuses the user name and password that were given."
    return _FOR_STATUS.get(status, "")


def _names_another_host(page: Page) -> bool:
    return page.target is not None and origin_of(page.target) != origin_of(page.url)


def _canonical_advice(page: Page) -> str:
    if page.target and _names_another_host(page):
        return f"If this is a copy of that site, use --public-url {origin_of(page.target)}/."
    return "--ignore-canonical lists such pages anyway."


def _urls(count: int) -> str:
    return "1 URL is" if count == 1 else f"{count:,} URLs are"
