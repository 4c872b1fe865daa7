"""changefreq and priority by pattern."""

from collections.abc import Callable, Sequence

from crawler.sitemap.entry import Entry
from crawler.urls import matcher


class Hints:
    """Rules are "GLOB=VALUE". An entry's own value wins, then the first matching glob, then `*`."""

    def __init__(self, changefreq: Sequence[str], priority: Sequence[str]) -> None:
        self._changefreq, self._priority = _chooser(changefreq, str), _chooser(priority, float)

    def of(self, entry: Entry) -> tuple[str | None, float | None]:
        priority = self._priority(entry.loc) if entry.priority is None else entry.priority
        return entry.changefreq or self._changefreq(entry.loc), priority


def _chooser[T](rules: Sequence[str], convert: Callable[[str], T]) -> Callable[[str], T | None]:
    pairs = [rule.rpartition("=")[::2] for rule in rules]
    fallback = next((convert(value) for glob, value in pairs if glob == "*"), None)
    specific = [(matcher([glob]), convert(value)) for glob, value in pairs if glob != "*"]

    def choose(url: str) -> T | None:
        for matches, value in specific:
            if matches(url):
                return value
        return fallback

    return choose
