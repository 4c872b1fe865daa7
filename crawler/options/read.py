"""Options of the commands that read a sitemap: `read`, `diff` and `check`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from crawler.options.base import host_and_port, option, web_address
from crawler.options.connection import ConnectionOptions

GROUP = "Sitemap"


@dataclass
class ReadOptions(ConnectionOptions):
    follow: bool = option(True, "Read the sitemaps that an index lists, or only the index itself.", GROUP)
    host: tuple[str, ...] = option((), "Also make requests to this host.", GROUP, "HOST", host_and_port)
    own: Callable[[str], str] | None = field(default=None, kw_only=True)
    """When reading for a crawl: gives the address at which it reaches a public URL."""

    @property
    def has_credentials(self) -> bool:
        return bool(self.auth or self.header or self.cookie)

    def allows(self, source: str, url: str) -> bool:
        """Whether something read from the URL `source` may make us request `url`."""
        from crawler.urls import authority_of, same_site

        return same_site(source, url) or authority_of(url) in self.host


@dataclass
class CheckOptions(ReadOptions):
    live: bool = option(False, "Also fetch every URL and flag those that should not be listed.", GROUP)
    sitemap_url: str | None = option(
        None, "Where the file will be served, for the location rule.", GROUP, "URL", web_address
    )
