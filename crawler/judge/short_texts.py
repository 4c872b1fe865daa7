"""A little new text is a page's own only if its siblings, the URLs with the same parameters, do not have it too.

"No events" is new on the first month of a calendar, and "Sign in" on the first of many forms.
"""

from collections.abc import Hashable, Iterator
from operator import itemgetter
from typing import NamedTuple

from crawler.html.content import SUBSTANTIAL, Content
from crawler.judge.addresses import looks_generated
from crawler.judge.members import Junk, Member
from crawler.spill.hashes import Repeats
from crawler.spill.queue import DiskQueue

TEMPLATE_PAGES = 5  # text on so many siblings belongs to their template
_BLOCKS_COUNTED = 8  # of a page's new blocks, the longest
_MOST_CLAIMS = 50_000  # bounds memory; a notice is repeated long before it is forgotten


class _Claim(NamedTuple):
    """A member that is a page if some of this content turns out to be its own."""

    url: str
    otherwise: Junk
    blocks: dict[int, int]
    figures: list[int]


class ShortTexts:
    """Give it each member that may be listed, through `claim` and `dispute`, and then ask for the `losers`."""

    def __init__(self) -> None:
        self._claims = DiskQueue[_Claim](200)
        self._showings = Repeats()
        self._claimed_by: dict[int, int] = {}  # the identity of the member that claimed a block last

    def claim(self, member: Member, blocks: dict[int, int], figures: set[int], otherwise: Junk) -> None:
        """`blocks` and `figures` are new in the member's group."""
        longest = sorted(blocks.items(), key=itemgetter(1, 0))[-_BLOCKS_COUNTED:]
        siblings = _siblings_of(member)
        own_blocks = {hash((block, siblings)): length for block, length in longest}
        own_figures = [hash((figure, siblings)) for figure in sorted(figures)[:_BLOCKS_COUNTED]]
        self._claims.append(_Claim(member.url, otherwise, own_blocks, own_figures))
        if len(self._claimed_by) > _MOST_CLAIMS:
            self._claimed_by.clear()
        claimant = _identity(member)
        for key in (*own_blocks, *own_figures):
            self._showings.add(key)
            self._claimed_by[key] = claimant

    def dispute(self, member: Member, content: Content) -> None:
        """Counts the claimed content that this member has too."""
        if not self._claimed_by:
            return
        siblings, itself = _siblings_of(member), _identity(member)
        for mark in (*content.blocks, *content.figures):
            key = hash((mark, siblings))
            if self._claimed_by.get(key, itself) != itself:
                self._showings.add(key)

    def losers(self) -> Iterator[tuple[str, Junk]]:
        showings = self._showings.counts()
        for url, otherwise, blocks, figures in self._claims.drain():
            has_own_block = any(block not in showings for block in blocks)
            has_own_figures = sum(figure not in showings for figure in figures) > 1  # one is often a mere count
            seldom_shown = sum(length for block, length in blocks.items() if showings[block] < TEMPLATE_PAGES)
            if not (has_own_block or has_own_figures or seldom_shown >= SUBSTANTIAL):
                yield url, otherwise

    def close(self) -> None:
        self._claims.close()


def _siblings_of(member: Member) -> Hashable:
    """Equal for URLs with the same parameters, or else for those in equally many folders."""
    return member.names or member.url.rstrip("/").count("/")


def _identity(member: Member) -> int:
    """Tokens in the path give a real page many addresses, and that must not count against the page."""
    is_known_by_content = not member.parameters and looks_generated(member.url)
    return member.content.digest if member.content and is_known_by_content else hash(member.url)
