"""Language versions count only between listed pages that name themselves and each other."""

from collections.abc import Callable, Iterator
from contextlib import closing

from crawler.judge.records import Record
from crawler.results import Page
from crawler.sitemap.entry import Alternate, Entry
from crawler.spill.mapping import DiskMap
from crawler.urls import origin_of
from crawler.wording import counted

Verdicts = Iterator[tuple[Page, Record]]


def with_sound_hreflang(verdicts: Callable[[], Verdicts], hints: list[str]) -> Verdicts:
    """The verdicts with only the language versions that count. It goes through them twice, and adds to `hints`."""
    flawed, example = 0, ""
    with closing(LanguageVersions()) as versions:
        for page, _ in verdicts():
            if page.entry:
                versions.add(page.entry)
        for page, record in verdicts():
            if page.entry and (flaws := _invalid_codes(record, page.entry) + versions.prune(page.entry)):
                page.detail = "; ".join(filter(None, [page.detail, f"hreflang left out: {'; '.join(flaws)}"]))
                flawed, example = flawed + 1, example or f"On {page.url}, {flaws[0]}"
            yield page, record
    if flawed:
        hints.append(f"Language versions were left out on {counted(flawed, 'page')}. {example}. --report has all.")


def _invalid_codes(record: Record, entry: Entry) -> list[str]:
    valid = {link.hreflang.lower() for link in entry.alternates}
    named = record.media.alternates if record.media else ()
    return [f"{link.hreflang!r} is no language code" for link in named if link.hreflang.lower() not in valid]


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
