"""What a page's meta tags and headers ask of a crawl, taken together."""

import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from multidict import MultiMapping

from crawler.html.analysis import Analysis
from crawler.options.crawl import CrawlOptions
from crawler.rules.directives import header_links, parse_refresh, product_token, robots_rules
from crawler.rules.links import LinkResolver
from crawler.urls import escape_header, resolve, resolve_header, same_site
lazy from crawler.html.media import resolve_media  # only with Google's extensions

if TYPE_CHECKING:
    from crawler.sitemap.entry import Entry

_LONGEST_QUOTE = 120  # characters of a tag or header that are kept as evidence


@dataclass(slots=True)
class Directives:
    """The outcome for one page. `followed` and `unfollowed` are hrefs, to be resolved against `base`."""

    base: str
    followed: list[str]
    unfollowed: list[str]
    canonical: str | None = None
    refresh: str | None = None
    """Where an instant refresh leads."""
    noindex: str = ""
    """The tag or header that says so; likewise `nofollow`."""
    nofollow: str = ""
    hides_images: bool = False
    can_expire: bool = False
    """It has an `unavailable_after`, so the same reply may mean something else tomorrow."""
    detail: str = ""
    media: "Entry | None" = None


class DirectiveReader:
    """Reads robots rules, canonicals and refreshes under the crawl's options."""

    def __init__(self, options: CrawlOptions, links: LinkResolver) -> None:
        self._options, self._links = options, links
        self._token = product_token(options.user_agent)

    def read(self, url: str, found: Analysis, headers: MultiMapping[str], encoding: str) -> Directives:
        base = url if found.base is None else _base_of(url, found.base)
        said = Directives(base, found.links, found.nofollow_links)
        if found.robots or found.search_engine_robots or "X-Robots-Tag" in headers:
            self._read_robots_rules(found, headers, said)

        header_canonicals, alternates = self._read_link_headers(url, headers, said) if "Link" in headers else ([], [])
        if found.canonicals or found.body_canonicals or header_canonicals:
            self._read_canonical(url, found, header_canonicals, encoding, said)
        if found.refresh or "Refresh" in headers:
            self._read_refresh(url, found, headers, encoding, said)

        if self._options.ignore_nofollow:
            said.followed, said.unfollowed, said.nofollow = said.followed + said.unfollowed, [], ""
        elif said.nofollow:
            said.followed, said.unfollowed = [], said.followed + said.unfollowed
        if found.media or alternates:
            said.media = resolve_media(found.media, base, alternates, not said.hides_images, encoding)
        return said

    def _read_robots_rules(self, found: Analysis, headers: MultiMapping[str], said: Directives) -> None:
        """The search engine's rules decide what is listed. Only our own decide what is followed."""
        search_engine, now = self._options.search_engine, time.time()
        lines = [(line, f'<meta name="robots" content="{line[:_LONGEST_QUOTE]}">') for line in found.robots]
        lines += [
            (f"{search_engine}: {line}", f'<meta name="{search_engine}" content="{line[:_LONGEST_QUOTE]}">')
            for line in found.search_engine_robots
        ]
        for line in headers.getall("X-Robots-Tag", []):
            lines.append((line, f"X-Robots-Tag: {escape_header(line[:_LONGEST_QUOTE])}"))
        for line, evidence in lines:
            ours = robots_rules([line], self._token, now)
            for_listing = ours | robots_rules([line], search_engine, now) if ":" in line else ours
            if "noindex" in for_listing and not self._options.ignore_noindex:
                said.noindex = said.noindex or evidence
            if "nofollow" in ours:
                said.nofollow = said.nofollow or evidence
            said.hides_images |= "noimageindex" in for_listing
            said.can_expire |= "unavailable_after" in line.lower()

    def _read_link_headers(
        self, url: str, headers: MultiMapping[str], said: Directives
    ) -> tuple[list[str], list[tuple[str, str]]]:
        """Follows the links among them. Returns the canonicals, and the language versions."""
        canonicals, alternates = [], []
        for href, relations, hreflang in header_links(headers.getall("Link")):
            if not (target := resolve_header(url, href)):
                continue
            if "canonical" in relations:
                canonicals.append(self._links.clean(target))
                continue
            said.followed = [*said.followed, target]
            if hreflang and self._options.hreflang:
                alternates.append((hreflang, target))
        return canonicals, alternates

    def _read_canonical(
        self, url: str, found: Analysis, in_headers: list[str], encoding: str, said: Directives
    ) -> None:
        in_head = [self._links.resolve(said.base, href, encoding) for href in found.canonicals]
        in_body = [self._links.resolve(said.base, href, encoding) for href in found.body_canonicals]
        is_official = bool(in_head or in_headers)
        choices = list(dict.fromkeys(filter(None, [*in_head, *in_headers] if is_official else in_body)))
        if len(choices) > 1:
            said.detail = f"its canonicals disagree: {' and '.join(choices[:2])}"
            said.followed = said.followed + choices
        elif choices and (is_official or same_site(url, choices[0]) or same_site(choices[0], url)):
            if self._options.ignore_canonical:
                said.followed = said.followed + choices
            else:
                said.canonical = choices[0]
                if in_headers and said.canonical != url:
                    said.detail = f'Link: <{said.canonical}>; rel="canonical"'

    def _read_refresh(
        self, url: str, found: Analysis, headers: MultiMapping[str], encoding: str, said: Directives
    ) -> None:
        refresh = parse_refresh([*map(escape_header, headers.getall("Refresh", [])), *found.refresh])
        if refresh is None:
            return
        is_instant, href = refresh
        target = self._links.resolve(said.base, href, encoding)
        if is_instant and target and target != url:
            said.refresh = target
        else:
            said.followed = [*said.followed, href]


def _base_of(url: str, href: str) -> str:
    try:
        return resolve(url, href) or url
    except ValueError:
        return url
