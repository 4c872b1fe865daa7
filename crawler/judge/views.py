"""One page, one URL: finds the duplicates and views among the URLs that may be addresses of one page.

Each group is gone through in a fixed order, fewer parameters first, so the result does not depend on the order of the
crawl. A URL is a page if it shows something that no URL before it has shown.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from crawler.html.content import SUBSTANTIAL, Content
from crawler.judge.addresses import (
    Parameters,
    first_page_of,
    has_return_address,
    is_numbered,
    is_pager,
    without_parameters,
)
from crawler.judge.jobs import Via
from crawler.results import Reason
from crawler.spill.hashes import RecentSet
from crawler.spill.heaps import DiskHeaps
from crawler.spill.mapping import DiskMap
from crawler.spill.queue import DiskQueue

ENOUGH_TEASERS = 3  # fewer new links are controls, such as "Previous" or "Clear filters"
LONG_TEXT = 3 * SUBSTANTIAL  # no notice is this long
TEMPLATE_PAGES = 5  # text on so many different pages of the same kind belongs to their template
_BLOCKS_COUNTED = 8  # of a page's new blocks, the longest


class Member(NamedTuple):
    """A page in a group."""

    url: str
    via: Via
    stem: str
    parameters: Parameters
    title: str
    checksum: int
    content: Content | None
    may_be_listed: bool
    """If not, it only shows items that others must not get the credit for."""
    is_start: bool
    is_canonical: bool
    """It names itself as its canonical, or another page does."""
    is_endorsed: bool
    """A page at another path links to it."""
    is_in_trap: bool
    """It belongs to a set of URLs that the crawl stopped following."""

    @property
    def rank(self) -> int:
        """Its place in the fixed order. Pagers come before filters, so that the items are theirs."""
        steps = self.url.rstrip("/").count("/") if self.is_in_trap and not self.parameters else len(self.parameters)
        kind = 0 if is_pager(self.url) else 1 if is_numbered(self.parameters) else 2
        if not self.parameters and not self.is_in_trap:
            kind = 0
        capitals = min(sum(map(str.isupper, self.url)), 999)
        return (((steps * 3 + kind) * 2 + (not self.is_canonical)) * 1000 + capitals) * 10_000 + len(self.url)


class Junk(NamedTuple):
    """The verdict on a URL that is no page of its own."""

    reason: Reason
    stands_for: str | None
    detail: str


class _Undecided(NamedTuple):
    """A member with a little new text, which counts unless similar URLs have it too."""

    member: Member
    stands_for: str | None
    blocks: dict[int, int]
    figures: set[int]
    needs_long_text: bool


class _Group:
    """What the members of one group have shown so far."""

    def __init__(self) -> None:
        self.shown = RecentSet()
        self.first_listed: str | None = None
        self.unread: list[Member] = []
        self.read_titles: set[str] = set()
        self.has_parameters = False
        self.listed_kinds = Counter[tuple[str, ...]]()


class Comparison:
    """Add the members, go through `compare`, and then ask for `junk`."""

    def __init__(self) -> None:
        self._members = DiskHeaps[Member]()
        self._junk = DiskMap[Junk]()
        self._first_with = DiskMap[tuple[str, Parameters]]()  # by stem and content
        self._listed = RecentSet()
        self._undecided = DiskQueue[_Undecided](200)
        self._rare = Counter[tuple[int, int]]()  # the URLs that show a block, by its hash and their parameter count
        self.unread: list[str] = []
        """The members whose content is needed."""
        self.bare_urls: dict[str, tuple[int, Via]] = {}
        """URLs without a parameter that changes nothing, each with the digest that it should have and its way."""

    def add(self, group: str, member: Member) -> None:
        self._members.push(group, member.rank, member.url, member)

    def exclude(self, url: str, junk: Junk) -> None:
        self._junk[url] = junk

    def compare(self) -> Iterator[None]:
        for _, members in groupby(self._members, itemgetter(0)):
            group = _Group()
            for _, member in members:
                self._take(group, member)
                yield
            self.unread += _worth_reading(group)
        if self._undecided:
            yield from self._decide_the_rest()

    def junk(self, url: str) -> Junk | None:
        junk = self._junk.get(url)
        if junk and junk.reason is Reason.DUPLICATE and junk.stands_for:
            return self.junk(junk.stands_for) or junk  # a copy of a view is a view
        return junk

    def __bool__(self) -> bool:
        return bool(self._junk)

    def close(self) -> None:
        for store in (self._members, self._junk, self._first_with, self._undecided):
            store.close()

    def _take(self, group: _Group, member: Member) -> None:
        content = member.content
        group.has_parameters |= bool(member.parameters) or member.is_in_trap
        if content is None:
            group.unread.append(member)
        else:
            group.read_titles.add(member.title if not member.parameters else "")
        if member.may_be_listed:
            if junk := self._judge(group, member):
                self._junk[member.url] = junk
            else:
                group.first_listed = group.first_listed or member.url
                group.listed_kinds[_names(member.parameters)] += 1
                self._listed.update([hash(member.url)])
        if content:
            group.shown.update((*content.teasers, *content.items))
            group.shown.update(_scoped(first_page_of(member.url), (*content.teasers, *content.items)))
            if member.may_be_listed:
                group.shown.update((*content.blocks, *content.figures))

    def _judge(self, group: _Group, member: Member) -> Junk | None:
        twin, twin_parameters = self._twin_of(member)
        if twin and sorted(twin_parameters) == sorted(member.parameters):
            return Junk(Reason.DUPLICATE, twin, "")
        content = member.content
        if content is None or member.is_start or not (member.parameters or member.is_in_trap):
            return None
        if twin and has_return_address(member.parameters):
            junk = self._without_content(group, member, "it differs only in the address that it returns to")
            if has_return_address(twin_parameters):
                self._junk[twin] = junk = junk._replace(stands_for=None)
            return junk
        if not member.is_in_trap and (content.is_shell or member.is_canonical):
            return None
        if self._has_new_items(group, member, content):
            return None
        if twin:
            self._note_repeat(group, member, content, twin, twin_parameters)
            return Junk(Reason.DUPLICATE, twin, "")
        if member.is_endorsed:
            return None
        return self._judge_text(group, member, content)

    def _twin_of(self, member: Member) -> tuple[str | None, Parameters]:
        """The first URL with the same content, if it is not this one."""
        keys = [f"{member.stem} {member.content.digest}"] if member.content else []
        if not member.parameters:
            keys.append(f"{member.stem} bytes {member.checksum}")
        first = next(filter(None, map(self._first_with.get, keys)), (member.url, member.parameters))
        for key in keys:
            self._first_with[key] = first
        return first if first[0] != member.url else (None, [])

    def _has_new_items(self, group: _Group, member: Member, content: Content) -> bool:
        """Whether it lists what no URL before it has. A pager is compared only with the pages of its own list."""
        first_page = first_page_of(member.url)
        items: Iterable[int] = content.items
        teasers: Iterable[int] = content.teasers
        if first_page != member.url:
            if self._junk.get(first_page):
                return False
            if hash(first_page) in self._listed:
                items, teasers = _scoped(first_page, items), _scoped(first_page, teasers)
            has_items = bool(group.shown.absent(items)) or len(group.shown.absent(teasers)) >= ENOUGH_TEASERS
            if has_items:
                group.shown.update([hash((first_page, "has items"))])
            return has_items
        # A variant of a product repeats its description, and may show other related products on each request.
        if any(length >= SUBSTANTIAL and block in group.shown for block, length in content.blocks.items()):
            return False
        may_be_pager = is_numbered(member.parameters) and not member.is_in_trap
        return (may_be_pager and bool(group.shown.absent(items))) or len(group.shown.absent(teasers)) >= ENOUGH_TEASERS

    def _judge_text(self, group: _Group, member: Member, content: Content) -> Junk | None:
        new_blocks = {block: content.blocks[block] for block in group.shown.absent(content.blocks)}
        new_figures = group.shown.absent(content.figures)
        is_past_the_end = is_pager(member.url) and hash((first_page_of(member.url), "has items")) in group.shown
        if not new_blocks and len(new_figures) < 2:
            return self._without_content(group, member, "")
        if sum(new_blocks.values()) >= LONG_TEXT and not is_past_the_end:
            return None
        longest = dict(sorted(new_blocks.items(), key=itemgetter(1, 0))[-_BLOCKS_COUNTED:])
        figures = set(sorted(new_figures)[:_BLOCKS_COUNTED])
        self._undecided.append(
            _Undecided(member._replace(content=None), group.first_listed, longest, figures, is_past_the_end)
        )
        self._rare.update(dict.fromkeys(((block, len(member.parameters)) for block in (*longest, *figures)), 0))
        return None

    def _decide_the_rest(self) -> Iterator[None]:
        """A little new text is a page's own if no other URL of the site with as many parameters has it."""
        urls, pages = self._rare, Counter[tuple[int, int]]()
        for group, member in self._members:
            is_judged_here = bool(member.parameters) or group != member.stem
            if member.content and member.may_be_listed and is_judged_here:
                junk = self._junk.get(member.url)
                marks = ((mark, len(member.parameters)) for mark in {*member.content.blocks, *member.content.figures})
                counted = [key for key in marks if key in urls]
                urls.update(counted)
                pages.update(() if junk and junk.reason is Reason.DUPLICATE else counted)
            yield
        for member, stands_for, blocks, figures, needs_long_text in self._undecided.drain():
            count = len(member.parameters)
            only_here = sum(length for block, length in blocks.items() if urls[block, count] == 1)
            seldom = sum(length for block, length in blocks.items() if pages[block, count] < TEMPLATE_PAGES)
            if needs_long_text:
                has_own = only_here >= SUBSTANTIAL
            else:
                has_own = only_here > 0 or seldom >= SUBSTANTIAL or sum(urls[each, count] == 1 for each in figures) > 1
            if not has_own:
                self._junk[member.url] = Junk(_reason_for(member), stands_for, "")

    def _note_repeat(
        self, group: _Group, member: Member, content: Content, twin: str, twin_parameters: Parameters
    ) -> None:
        """Two values of a parameter give the same page: either it changes nothing, or neither value is known."""
        names = _names(member.parameters)
        if names != _names(twin_parameters) or is_pager(member.url):
            return
        varied = {name for name, _ in set(member.parameters) - set(twin_parameters)}
        other_values_give_pages = group.listed_kinds[names] > 1 and varied == set(names)
        if not other_values_give_pages:
            if member.is_endorsed:
                self.bare_urls[without_parameters(twin, varied)] = content.digest, member.via
        elif sum(content.blocks.values()) < SUBSTANTIAL and not content.items:
            self._junk[twin] = Junk(Reason.VIEW, None, "it says the same for several values of its parameters")

    def _without_content(self, group: _Group, member: Member, detail: str) -> Junk:
        return Junk(_reason_for(member), group.first_listed, detail)


def _worth_reading(group: _Group) -> list[str]:
    """Plain URLs with different titles, or with the same bytes, can be told apart unread."""
    if group.has_parameters:
        return [member.url for member in group.unread]
    versions = Counter(title for title, _ in {(member.title, member.checksum) for member in group.unread})
    return [member.url for member in group.unread if versions[member.title] > 1 or member.title in group.read_titles]


def _reason_for(member: Member) -> Reason:
    return Reason.VIEW if member.parameters else Reason.TRAP


def _names(parameters: Parameters) -> tuple[str, ...]:
    return tuple(sorted(name for name, _ in parameters))


def _scoped(first_page: str, hashes: Iterable[int]) -> list[int]:
    """Hashes that are equal only within one list."""
    salt = hash(first_page)
    return [code ^ salt for code in hashes]
