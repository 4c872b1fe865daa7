"""What the members of one group have shown so far, and what the next one adds to that."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from crawler.html.content import PARAGRAPH, SUBSTANTIAL, Content
from crawler.judge.addresses import first_page_of, is_numbered, is_pager, looks_generated
from crawler.judge.members import Member
from crawler.spill.hashes import RecentSet
from crawler.spill.seen import Seen

ENOUGH_TEASERS = 3  # fewer new links are controls, such as "Previous" or "Clear filters"
FULL_LIST = 8  # items; a box of related pages has fewer
_MOST_PARAGRAPHS = 50_000  # bounds memory
_NO_DIGITS = str.maketrans("", "", "0123456789")


class Backdrop(NamedTuple):
    """What is known of the site as a whole."""

    template: set[int]
    """The blocks and items of the start page. Menus and footers that are not marked as such are among them."""
    real_items: Seen
    """With a trap on the site: the pages outside it, as `Content.items` names them."""


class Group:
    """Ask it about each member in the fixed order, and then `add` that member."""

    def __init__(self, backdrop: Backdrop) -> None:
        self._template, self._real_items = backdrop
        self.first_listed: str | None = None
        self._first_title: str | None = None
        self._shown = RecentSet()  # hashes of content
        self._facts = RecentSet(50_000)  # hashes of all else; a group may have a million members
        self._shortest_page: dict[int, int] = {}  # for each paragraph, the length of the shortest page with it
        self._filters: set[str] = set()  # parameters that have picked from the items of the list

    def add(self, member: Member, is_listed: bool, has_new_items: bool) -> None:
        content, first_page = member.content, first_page_of(member.url)
        if self._first_title is None:
            self._first_title = _without_digits(member.title)
        if is_listed:
            self.first_listed = self.first_listed or member.url
            self._note_listed(member, first_page, has_new_items)
        if content is None:
            return
        links = content.with_verbatim((*content.teasers, *content.items))
        self._note_filter(member, content)
        self._shown.update(links)
        self._shown.update(_within(first_page, links))
        if member.may_be_listed:
            self._shown.update(content.with_verbatim((*content.blocks, *content.figures)))
            self._note_paragraphs(content)

    def has_new_items(self, member: Member, content: Content) -> bool:
        """Whether it lists what no URL before it has."""
        items, teasers = content.items, content.teasers
        if member.is_in_trap:  # an endless calendar has new links on each page, to its days
            items = [item for item in items if str(item) in self._real_items]
        first_page = first_page_of(member.url)
        is_further_page = first_page != member.url
        if is_further_page and self._knows("listed", first_page):  # it is compared only with its own list
            new_items = len(self._shown.absent(_within(first_page, items)))
            new_teasers = len(self._shown.absent(_within(first_page, teasers)))
        else:
            new_items = len(self._shown.absent(items) - (self._template if len(member.parameters) > 1 else set()))
            new_teasers = len(content.unseen(teasers, self._shown))

        may_be_pager = is_numbered(member.parameters) or self._knows("gave items", member.names)
        if is_further_page or (may_be_pager and not (member.is_in_trap and looks_generated(member.url))):
            return new_items > 0 or new_teasers >= ENOUGH_TEASERS
        if self._repeats_description(content):  # a product's variant may show other related products
            return new_items >= FULL_LIST
        return new_teasers >= ENOUGH_TEASERS or new_items >= FULL_LIST

    def own_blocks(self, content: Content) -> dict[int, int]:
        """Those that are not the site's template."""
        echoed = {masked for masked, verbatim in content.verbatim if verbatim in self._template}
        own = content.blocks.keys() - self._template - echoed
        return {block: content.blocks[block] for block in own}

    def own_items(self, content: Content) -> set[int]:
        return set(content.items) - self._template

    def new_blocks(self, content: Content) -> dict[int, int]:
        new = content.unseen(self.own_blocks(content), self._shown)
        return {block: content.blocks[block] for block in new}

    def new_figures(self, content: Content) -> set[int]:
        return self._shown.absent(content.figures)

    def is_excerpt(self, member: Member, content: Content) -> bool:
        """Whether its text has been shown only as a part of longer pages, as a blog's front page shows whole posts."""
        if self._filters.intersection(member.names) or is_pager(member.url) or not member.parameters:
            return False
        if any(self._knows("listed with", _pairs_but(member, name)) for name in member.names if len(member.names) > 1):
            return False  # it is a view of that page
        length = sum(content.blocks.values())
        return any(self._shortest_page.get(block, 0) >= length + PARAGRAPH for block in content.blocks)

    def is_mere_list(self, member: Member, content: Content) -> bool:
        """Whether it is a page past the end of a list, or a filter. A little new text there is a notice or a label."""
        title, first_page = _without_digits(member.title), first_page_of(member.url)
        if first_page != member.url and self._knows("items under", first_page, title):
            is_as_full = self._knows("item count", first_page, len(content.items))  # its links are a box of others
            return not (is_as_full or self._knows("has text pages", first_page))
        is_filter = self._filters.intersection(member.names) or self._picks_known_items(content)
        return bool(member.parameters and is_filter) and title == self._first_title

    def tells_pages_apart(self, member: Member, name: str) -> bool:
        """Whether several listed pages differ from `member` only in the value of this parameter."""
        return self._knows("several listed", name, _pairs_but(member, name))

    def _note_listed(self, member: Member, first_page: str, has_new_items: bool) -> None:
        self._note("listed", member.url)
        self._note("listed with", frozenset(member.parameters))
        if has_new_items and member.content:
            self._note("item count", first_page, len(member.content.items))
            self._note("items under", first_page, _without_digits(member.title))
            self._note("gave items", member.names)
        elif first_page != member.url:
            self._note("has text pages", first_page)
        for name in member.names:
            others = _pairs_but(member, name)
            self._note("several listed" if self._knows("one listed", name, others) else "one listed", name, others)

    def _note_filter(self, member: Member, content: Content) -> None:
        if len(member.parameters) == 1 and not is_pager(member.url):
            if self._picks_known_items(content):
                self._filters.update(member.names)
        elif not member.parameters or all(is_pager(f"/?{name}={value}") for name, value in member.parameters):
            self._shown.update(_within("the list", content.items))
            self._note("selection", *content.items)

    def _picks_known_items(self, content: Content) -> bool:
        """Whether it has only items of the list, but not the same ones in the same order, as a sidebar would."""
        items = self.own_items(content)
        if len(items) < ENOUGH_TEASERS or self._knows("selection", *content.items):
            return False
        return not self._shown.absent(_within("the list", items))

    def _note_paragraphs(self, content: Content) -> None:
        shortest, page_length = self._shortest_page, sum(content.blocks.values())
        for block, length in content.blocks.items():
            if length >= PARAGRAPH and (block in shortest or len(shortest) < _MOST_PARAGRAPHS):
                shortest[block] = min(page_length, shortest.get(block, page_length))

    def _repeats_description(self, content: Content) -> bool:
        return any(length >= SUBSTANTIAL and block in self._shown for block, length in self.own_blocks(content).items())

    def _note(self, *fact: Hashable) -> None:
        self._facts.update([hash(fact)])

    def _knows(self, *fact: Hashable) -> bool:
        return hash(fact) in self._facts


def _within(scope: str, hashes: Iterable[int]) -> list[int]:
    """Hashes that are equal only within one scope."""
    salt = hash(scope)
    return [code ^ salt for code in hashes]


def _pairs_but(member: Member, name: str) -> frozenset[tuple[str, str]]:
    return frozenset(pair for pair in member.parameters if pair[0] != name)


def _without_digits(title: str) -> str:
    return title.translate(_NO_DIGITS)
