"""Every error that crawler raises on purpose. Each message is one line that names the cause."""


class CrawlerError(Exception):
    """The job could not be done. The command exits with 1."""


class UsageError(CrawlerError, ValueError):
    """A wrong URL, option or path, found before any work. The command exits with 2."""


class OutputError(CrawlerError):
    """The sitemap was not published; the previous one is whole."""


class SitemapError(CrawlerError):
    """A sitemap or a list of records could not be read."""


class StateError(CrawlerError):
    """The state file cannot be used. It is left as it was."""


class FetchError(CrawlerError):
    """A request brought no usable reply.

    `kind` is one of dns, tls, refused, timeout, network, too-large; all but tls and too-large are retried.
    """

    def __init__(self, message: str, kind: str = "network") -> None:
        super().__init__(message)
        self.kind = kind
