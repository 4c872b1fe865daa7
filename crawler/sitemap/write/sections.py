"""Which section of the sitemap each URL belongs to."""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import unquote

REST = ""  # the section of the URLs that match no glob


class Sections:
    """Rules are "NAME=GLOB", and the first that matches wins. Globs mean what they do to `crawler.urls.matcher`.

    All of them make one regular expression, because asking each in turn would take longer than writing the sitemap.
    """

    def __init__(self, rules: Sequence[str]) -> None:
        pairs = [rule.split("=", 1) for rule in rules]
        self.names = list(dict.fromkeys(name for name, _ in pairs))
        self._name_of_group = [name for name, _ in pairs] + [REST]
        # An empty group ends each alternative, and its number tells which one matched.
        alternatives = [f"{_expression(glob)}()" for _, glob in pairs]
        self._match: Any = re.compile(f"https?://[^/]*+(?:{'|'.join(alternatives)})|()", re.DOTALL).match

    def split[T](self, locs: Sequence[str], items: list[T]) -> list[tuple[str, list[T]]]:
        """`items`, one for each of `locs`, grouped by section. Sections without any are left out."""
        if not self.names:
            return [(REST, items)] if items else []
        if "%" in "".join(locs):
            locs = [unquote(loc) for loc in locs]
        groups: dict[str, list[T]] = {name: [] for name in self._name_of_group}
        by_number = dict(enumerate((groups[name] for name in self._name_of_group), 1))
        for found, item in zip(map(self._match, locs), items, strict=True):
            by_number[found.lastindex].append(item)
        return [(name, group) for name, group in groups.items() if group]


def _expression(glob: str) -> str:
    first, *after_stars = map(re.escape, unquote(glob).split("*"))
    if not after_stars:
        return rf"{first}\Z"
    *middle, last = after_stars
    # Taking the earliest place for each middle part is always right, and needs no backtracking.
    return first + "".join(f"(?>.*?{part})" for part in middle) + (rf".*{last}\Z" if last else "")
