"""What a page says, as hashes that can be compared with those of other pages.

The worker reads this only where there is reason to doubt a page, since it costs more than the rest of the page's work.
"""

from collections.abc import Iterable
from typing import NamedTuple

from zlib_ng.zlib_ng import crc32

from crawler.spill.hashes import RecentSet

SUBSTANTIAL = 160  # characters; a notice such as "No results" or "Sorted by price" is shorter
PARAGRAPH = SUBSTANTIAL // 2  # a heading or a label is shorter


class Content(NamedTuple):
    """The title, text and images of a page's main part, without markup and tokens."""

    digest: int
    """Of all that. Equal for pages with the same content."""
    outline: int
    """Like `digest`, but of links only their number counts. A random box of related pages does not change it."""
    gists: tuple[int, int]
    """Like `outline`, with the page's own address masked: as a whole, and word by word."""
    blocks: dict[int, int]
    """The length of each paragraph, heading, image or row of figures, with dates and echoes of the address masked."""
    figures: list[int]
    """Blocks that have one whole number. That is often a mere count, such as "12 products"."""
    teasers: list[int]
    """The texts of links, masked in the same way."""
    verbatim: list[tuple[int, int]]
    """For each block or teaser that had an echo: its hash, and that with the echo left in. On `?colour=red`, the
    teaser "Red shoes" is masked as "shoes", but it is the same teaser as on the whole list."""
    items: list[int]
    """The targets of links to other pages; see `item_of`."""
    has_text: bool
    """There is more than a title and links."""
    has_scripts: bool
    is_shell: bool
    """It has scripts and next to no text, so only a browser could tell what it says."""

    def unseen(self, marks: Iterable[int], shown: RecentSet) -> set[int]:
        """Those of its blocks, figures or teasers that have been shown neither masked nor verbatim."""
        return shown.absent(marks) - {masked for masked, verbatim in self.verbatim if verbatim in shown}

    def with_verbatim(self, marks: Iterable[int]) -> set[int]:
        """`marks` in both forms."""
        both = set(marks)
        return both | {verbatim for masked, verbatim in self.verbatim if masked in both}


def item_of(url: str) -> int:
    return crc32(url.encode())
