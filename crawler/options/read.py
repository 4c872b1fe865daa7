"""Options of the commands that read a sitemap: `read`, `diff` and `check`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from crawler.options.base import host_and_port, option, web_address
from crawler.options.connection import ConnectionOptions
lazy from crawler.urls import authority_of, same_site  # --help does without the URL parser

GROUP = "Sitemap"


@dataclass
class ReadOptions(ConnectionOptions):
    """The options of `read` and `diff`."""

    follow: bool = option(True, "Read the sitemaps that an index lists, or only the index itself.", GROUP)
    host: tuple[str, ...] = option((), "Also make requests to this host.", GROUP, "HOST", host_and_port)
    own: Callable[[str], str] | None = field(default=None, repr=False, kw_only=True)
    """No option: a crawl sets it, to give the address at which it reaches a public URL."""

    @classmethod
    def names(cls, without: Collection[str] = ()) -> list[str]:
        return super().names([*without, "own"])

    @property
    def has_credentials(self) -> bool:
        return bool(self.auth or self.header or self.cookie)

    def allows(self, source: str, url: str) -> bool:
        """Whether something read from the URL `source` may make us request `url`."""
        return same_site(source, url) or authority_of(url) in self.host


@dataclass
class CheckOptions(ReadOptions):
    """The options of `check`."""

    live: bool = option(False, "Also fetch every URL, follow its redirects, and flag what is wrong.", GROUP)
    sitemap_url: str | None = option(
        None, "Where the file will be served, for the location rule.", GROUP, "URL", web_address
    )
