"""Links that name the site in another of its forms, such as without `www.`, are links to the site."""

from crawler.rules.scope import Scope
from crawler.worker.messages import Visit


def with_own_urls(visit: Visit, scope: Scope) -> Visit:
    """The visit, with each URL that it points to under the crawled address."""
    facts = visit.facts
    urls = facts.links or visit.links_to_follow
    if facts.target or facts.nofollow_links:
        urls = f"{urls} {facts.target} {facts.nofollow_links}"
    if not (urls and scope.has_aliases(urls)):
        return visit
    facts = facts._replace(
        target=facts.target and scope.own(facts.target),
        links=scope.own_lines(facts.links),
        nofollow_links=scope.own_lines(facts.nofollow_links),
    )
    return visit._replace(facts=facts, links_to_follow=scope.own_lines(visit.links_to_follow))
