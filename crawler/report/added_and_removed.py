"""The URLs added and removed since the previous sitemap, matched to a report's rows."""

from crawler.results import Summary


def folder_pair(summary: Summary) -> tuple[str, str]:
    """The widest crawled folder and public folder that stand for each other. They differ only under --public-url."""
    crawled = (summary.crawled_scope or summary.scope).split("/")
    public = summary.scope.split("/")
    origin_parts = 3  # the scheme, nothing, and the host
    while min(len(crawled), len(public)) > origin_parts and crawled[-1] == public[-1]:
        del crawled[-1], public[-1]
    return "/".join(crawled) + "/", "/".join(public) + "/"


class Changes:
    """The summary's changes, which name public addresses, under the crawled addresses that the rows have."""

    def __init__(self, summary: Summary) -> None:
        self._crawled, self._public = folder_pair(summary)
        self.added = set(map(self._as_crawled, summary.added or ()))
        self.removed = {
            self._as_crawled(loc): str(reason) for reason, locs in (summary.removed or {}).items() for loc in locs
        }
        """The reason for each removed URL."""

    def _as_crawled(self, loc: str) -> str:
        if self._crawled == self._public or not loc.startswith(self._public):
            return loc
        return self._crawled + loc.removeprefix(self._public)
