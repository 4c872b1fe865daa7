"""Why a result is empty or tiny, and which option helps."""

from crawler.options.crawl import CrawlOptions
from crawler.results import Page, Reason, Summary
from crawler.urls import origin_of
from crawler.worker.messages import Visit

TINY = 5

_FOR_FAULT = {
    "dns": "Check the name's spelling; --resolve HOST:PORT:ADDRESS pins it, --proxy goes through a proxy.",
    "tls": "For a private authority use --ca-file; --insecure skips the check. If the site has no TLS, use http://.",
    "refused": "Check the port, the scheme and that the server is running; --proxy goes through a proxy.",
    "timeout": "--timeout allows more time.",
    "robots": "Nothing may be crawled until robots.txt allows it; on your own site, --ignore-robots overrides that.",
    "downgrade": "Start from the http:// address if that is intended.",
}
_FOR_STATUS = {
    401: "It needs a password: use --auth USER:PASSWORD, or set CRAWLER_AUTH.",
    403: "A firewall or bot wall may be refusing crawlers: try --user-agent, --header or --cookie, or a lower --rate.",
    407: "The proxy needs a password: --proxy http://USER:PASSWORD@HOST:PORT.",
    429: "The site is throttling us: try again later, with a lower --rate.",
}
_FOR_REASON = {
    Reason.ROBOTS: ("banned by robots.txt", "On your own site, --ignore-robots overrides that."),
    Reason.NOINDEX: ("marked noindex", "If that is only so on a staging copy, use --ignore-noindex."),
    Reason.NOFOLLOW: ("linked only as nofollow", "--ignore-nofollow follows such links."),
    Reason.OUTSIDE_FOLDER: ("outside the start folder", "Start higher up, or use --whole-site."),
    Reason.EXCLUDED: ("left out by --include or --exclude", "Globs match the whole path and query."),
    Reason.NO_LIST: ("left out by --no-list or --include", "Globs match the whole path and query."),
}


def why_empty(summary: Summary, start: Visit | None, options: CrawlOptions) -> str:
    """`start` is the last visit on the way from the start URL, if one was made."""
    pages = {page.url: page for examples in summary.examples.values() for page in examples}
    page, way = pages.get(summary.url), set[str]()
    while page and page.reason is Reason.REDIRECT and page.target in pages and page.url not in way:
        way.add(page.url)
        page = pages[page.target]
    if page is None:
        return "nothing to list"
    where = f"{summary.url} redirects to {page.url}, which" if way else page.url
    if page.reason is Reason.OTHER_SITE:
        return f"{where} is on another site. Crawl that address, or if it is a login page, use --cookie or --header."
    if page.reason is Reason.CANONICAL:
        return f"{where} names {page.target} as its canonical. {_canonical_advice(page)}"
    if page.reason in _FOR_REASON:
        return "{} is {}. {}".format(where, *_FOR_REASON[page.reason])
    assert page.reason
    advice = start and (_FOR_FAULT.get(start.fault) or _for_status(start.status, options))
    return f"{where} cannot be listed: {page.detail or page.reason.meaning.rstrip('.').lower()}. {advice or ''}".strip()


def hints(summary: Summary, start: Visit | None, options: CrawlOptions) -> list[str]:
    found, listed = [], summary.listed
    if not listed:
        return []
    for reason, (state, advice) in _FOR_REASON.items():
        count = summary.skipped.get(reason, 0)
        if count and listed < TINY and count >= listed / 2 and reason not in (Reason.EXCLUDED, Reason.NO_LIST):
            found.append(f"{_urls(count)} {state}, such as {summary.examples[reason][0].url}. {advice}")
    elsewhere = [page for page in summary.examples.get(Reason.CANONICAL, []) if _names_another_host(page)]
    if elsewhere and summary.skipped[Reason.CANONICAL] >= listed:
        found.append(f"Pages name canonicals such as {elsewhere[0].target}. {_canonical_advice(elsewhere[0])}")
    for page in summary.examples.get(Reason.BROKEN, []):
        if page.status in _FOR_STATUS and summary.skipped[Reason.BROKEN] >= listed:
            found.append(f"Pages such as {page.url} answer {page.status}. {_for_status(page.status, options)}")
            break
    if summary.crawled < 3 and start and start.has_scripts and not (options.render or summary.limit_reached):
        found.append("The start page has scripts but hardly any links. If its links need JavaScript, use --render.")
    return found


def _for_status(status: int, options: CrawlOptions) -> str | None:
    if status == 401 and options.auth:
        return "It refuses the user name and password that were given."
    return _FOR_STATUS.get(status)


def _names_another_host(page: Page) -> bool:
    return page.target is not None and origin_of(page.target) != origin_of(page.url)


def _canonical_advice(page: Page) -> str:
    if page.target and _names_another_host(page):
        return f"If this is a copy of that site, use --public-url {origin_of(page.target)}/."
    return "--ignore-canonical lists such pages anyway."


def _urls(count: int) -> str:
    return "1 URL is" if count == 1 else f"{count:,} URLs are"
