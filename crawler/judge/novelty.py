"""Whether a page shows anything that the site has not shown already, and which pages are worth reading for that."""

from collections import Counter
from typing import NamedTuple

from crawler.html.content import PARAGRAPH, Content
from crawler.judge.addresses import area_of, looks_generated, stem_of
from crawler.spill.hashes import RecentSet

WARM_UP_BYTES = 250_000  # all pages are read until then: it teaches the site's template, and covers a small site
SPOT_CHECK = 16  # after that, one page in so many
SPOT_CHECK_SECONDS = 0.08  # but no more often: a crawl that is limited by our CPU then pays about 1%
MOST_COPIES = 64  # of one page, as in the versions of a manual, before a further one is barren
MOST_AREAS = 32  # further top folders count as one, or a token in the first folder would make them endless
OTHER_AREAS = "*"
# A barren page with new links has the next pages of its top folder read, while a third of those are like it.
_FIRST_DOUBT, _MORE_DOUBT, _MOST_DOUBT = 6, 3, 64


class Finding(NamedTuple):
    """What one visit has added to the crawl."""

    is_page: bool = False
    """As far as its own answer goes, it can be listed."""
    is_barren: bool = False
    """It has no content that the site had not shown."""
    is_find: bool = False
    """It is a page, and has such content."""
    is_dead_end: bool = False
    """It is a soft 404, whose links mean nothing."""
    proves_parameters: bool = False
    """It is a page whatever other pages say."""
    marks: frozenset[int] = frozenset()
    """The hashes of all its content; `new_marks` are those that are new."""
    new_marks: frozenset[int] = frozenset()


class Novelty:
    """The content that the site has shown so far."""

    def __init__(self) -> None:
        self._shown = RecentSet()
        self._shown_unlisted = RecentSet(50_000)  # a noindex copy must not make the real page look barren
        self._areas: set[str] = set()
        self._doubt = Counter[str]()
        self._bytes_read = self._unchecked = 0
        self._next_spot_check = 0.0

    def wants_spot_check(self, url: str, now: float) -> bool:
        """Whether to read a page that gives no reason for doubt by itself."""
        if self._bytes_read < WARM_UP_BYTES:
            return True
        self._unchecked += 1
        if self._unchecked >= SPOT_CHECK and now >= self._next_spot_check:
            self._unchecked, self._next_spot_check = 0, now + SPOT_CHECK_SECONDS
            return True
        return bool(self._doubt) and self.area(url) in self._doubt

    def doubt(self, url: str) -> None:
        """Tells of a barren page that leads further. One that does not can be no part of an endless set."""
        if "?" not in url:  # whether a URL with a query is read depends on its parameters
            area = self.area(url)
            doubt = self._doubt[area]
            self._doubt[area] = min(_MOST_DOUBT, doubt + _MORE_DOUBT) if doubt else _FIRST_DOUBT

    def area(self, url: str) -> str:
        area = area_of(url)
        if len(self._areas) < MOST_AREAS:
            self._areas.add(area)
        return area if area in self._areas else OTHER_AREAS

    def observe(self, url: str, content: Content, size: int, is_page: bool, is_endorsed: bool) -> Finding:
        """`is_endorsed` if a page at another path links to it: then any difference counts for its parameters."""
        self._bytes_read += size
        marks = {*content.blocks, *content.teasers, *content.figures, content.digest}
        new = content.unseen(marks, self._shown)
        if is_page:
            self._shown.update(content.with_verbatim(marks))
        else:
            new = self._shown_unlisted.absent(new)
            self._shown_unlisted.update(marks)

        new_digest = new & {content.digest}
        new -= new_digest
        if len(new) == 1 and new.issubset(content.figures):
            new.clear()
        is_novel = bool(new) or (is_page and self._is_in_a_version(url, content))
        if any(content.blocks.get(mark, 0) >= PARAGRAPH for mark in new):
            self._shown.update([hash((_text_of(content), "was new"))])
        if self._doubt and "?" not in url:
            self._ease_doubt(url)
        counted = new | new_digest if is_endorsed else new
        return Finding(
            is_page, not is_novel, is_page and is_novel, marks=frozenset(marks), new_marks=frozenset(counted)
        )

    def _is_in_a_version(self, url: str, content: Content) -> bool:
        """Whether it copies a real page into a folder that holds copies of others too, as a manual's version does."""
        text = _text_of(content)
        if "?" in url or hash((text, "was new")) not in self._shown or looks_generated(url):
            return False
        folder = stem_of(url).rpartition("/")[0]
        here, folder_has_copies = hash((text, folder)), hash((folder, "has copies"))
        is_beside_others = folder_has_copies in self._shown and here not in self._shown
        self._shown.update([here, folder_has_copies])
        unused = self._shown.absent(hash((text, copy)) for copy in range(MOST_COPIES)) if is_beside_others else set()
        self._shown.update(sorted(unused)[:1])
        return bool(unused)

    def _ease_doubt(self, url: str) -> None:
        area = self.area(url)
        if self._doubt[area] > 1:
            self._doubt[area] -= 1
        else:
            del self._doubt[area]


def _text_of(content: Content) -> int:
    """Equal for pages with the same paragraphs. A heading may name the version."""
    return hash(frozenset(block for block, length in content.blocks.items() if length >= PARAGRAPH))
