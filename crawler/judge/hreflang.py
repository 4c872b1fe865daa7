"""Language versions count only between listed pages that name themselves and each other."""

from crawler.sitemap.entry import Alternate, Entry
from crawler.spill.mapping import DiskMap
from crawler.urls import origin_of


class LanguageVersions:
    """`add` the entry of every listed page, and then `prune` each."""

    def __init__(self) -> None:
        self._named_by = DiskMap[frozenset[str]](5000)
        self._origins: set[str] = set()

    def add(self, entry: Entry) -> None:
        self._origins.add(origin_of(entry.loc))
        if entry.alternates:
            self._named_by[entry.loc] = frozenset(link.href for link in entry.alternates)

    def prune(self, entry: Entry) -> list[str]:
        """Leaves out the versions that search engines would ignore, and says which and why."""
        if not any(link.href == entry.loc for link in entry.alternates):
            had_some, entry.alternates = bool(entry.alternates), ()
            return ["its language versions do not include the page itself"] if had_some else []
        flaws = {link: self._flaw(entry.loc, link) for link in entry.alternates}
        entry.alternates = tuple(link for link, flaw in flaws.items() if not flaw)
        return [f"the {link.hreflang} version {link.href} {flaw}" for link, flaw in flaws.items() if flaw]

    def close(self) -> None:
        self._named_by.close()

    def _flaw(self, loc: str, link: Alternate) -> str | None:
        if origin_of(link.href) not in self._origins:  # on a site that was not crawled, so we cannot tell
            return None
        named = self._named_by.get(link.href)
        if named is None:
            return "is not listed, or names no language versions"
        if link.href not in named:
            return "does not name itself"
        return None if loc in named else "does not link back"
