"""Finds the address that the site really lives at, before the crawl proper."""

import logging
from collections.abc import Awaitable, Callable

from crawler.engine.frontier import MOST_HOPS
from crawler.engine.host import Host
from crawler.options.crawl import CrawlOptions
from crawler.results import Reason
from crawler.rules.scope import Scope, folder_of
from crawler.urls import origin_of, same_site, target_of
from crawler.worker.messages import Note, Visit

log = logging.getLogger("crawler")


async def find_site(
    start: str, options: CrawlOptions, host_of: Callable[[str], Awaitable[Host]]
) -> tuple[Scope, dict[str, Visit], Visit | None]:
    """The scope; the visits made on the way, which the crawl need not repeat; and how the way ended."""
    scope, visits, url = Scope(start, options), dict[str, Visit](), start

    async def look(url: str, within: Scope) -> Visit | None:
        if url not in visits:
            if within.refusal(url, is_start=True):
                return None
            host = await host_of(within.origin)
            if host.down or not host.robots.allows(url):
                return host.down
            visits[url] = await host.visit_now(url, Note())
        return visits[url]

    first = await look(start, scope)
    if first and first.status in (403, 404) and target_of(start) != "/" and folder_of(start) in (start, f"{start}/"):
        other = start[:-1] if start.endswith("/") else f"{start}/"  # `/docs` and `/docs/` mean the same
        if (there := await look(other, scope)) and there.status == 200:
            scope, url = Scope(other, options), other

    for _ in range(MOST_HOPS):
        visit = await look(url, scope)
        if not visit or not (target := visit.target):
            break
        redirects = visit.reason is Reason.REDIRECT
        is_public = options.public_url and same_site(options.public_url, target)
        if origin_of(target) != scope.origin and same_site(url, target) and not is_public:
            moved = Scope(origin_of(target) + target_of(start), options, typed=origin_of(start))
            there = await look(target, moved)
            # A redirect leaves no other address to try; a canonical is believed only if its address answers.
            if redirects or (there and there.reason is None):
                scope = moved
        elif redirects and scope.own(target) == url != target and not is_public:
            visit.reason, visit.fault = Reason.BROKEN, "downgrade"
            visit.detail, visit.target = f"redirects from https down to {target}", None
        url = scope.own(target)
        if not redirects or origin_of(url) != scope.origin:
            break
    if scope.start != start:
        log.warning("The site lives at %s; crawling that.", scope.start)
    return scope, visits, visit
