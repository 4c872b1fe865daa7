"""What a page says about itself, before any rule is applied."""

from dataclasses import dataclass, field
from typing import Any, Protocol

from crawler.sitemap.entry import Entry


@dataclass(slots=True)
class Analysis:
    """URLs are as the page spells them; the crawl resolves them."""

    links: list[str] = field(default_factory=list)
    nofollow_links: list[str] = field(default_factory=list)
    base: str | None = None
    canonicals: list[str] = field(default_factory=list)
    body_canonicals: list[str] = field(default_factory=list)
    robots: list[str] = field(default_factory=list)
    """The content of each robots meta tag that addresses us."""
    refresh: list[str] = field(default_factory=list)
    modified: list[str] = field(default_factory=list)
    """The page's own modified dates, the most trusted first."""
    title: str = ""
    media: Entry | None = None
    """Images, language versions, videos and news, where asked for."""
    digest: int | None = None
    """Changes only when the content does. Without one, a state file compares the page's bytes."""
    data: Any = None
    """Anything else; it arrives as `Page.data`."""


class Analyzer(Protocol):
    def analyze(self, url: str, html: str) -> Analysis: ...
