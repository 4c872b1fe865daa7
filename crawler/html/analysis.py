"""What a page says about itself, before any rule is applied."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

    from crawler.sitemap.entry import Entry


@dataclass(slots=True)
class Analysis:
    """What an analyzer found. URLs are as the page spells them; the crawl resolves them."""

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
    media: "Entry | None" = None
    """Images, language versions, videos and news, where asked for."""
    digest: int | None = None
    """Changes only when the content does. Without one, a state file compares the page's bytes."""
    data: Any = None
    """Anything else; it arrives as `Page.data`."""
    search_engine_robots: list[str] = field(default_factory=list)
    """The content of each robots meta tag that addresses only the search engine."""
    tree: "LexborHTMLParser | None" = field(default=None, repr=False, compare=False)
    """The parsed page. Without it, the crawl parses a page again when it needs to compare its content."""


class Analyzer(Protocol):
    """Reads one page."""

    def analyze(self, url: str, html: str) -> Analysis: ...
