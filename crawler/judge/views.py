"""Finds the duplicates and views among the URLs that may be addresses of one page.

Each group is gone through in a fixed order, fewer parameters first, so the result does not depend on the order of the
crawl. A URL is a page if it shows something that no URL before it has shown. `_judge` has the rules, in their order.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter
from urllib.parse import unquote

from crawler.html.content import PARAGRAPH, SUBSTANTIAL, Content
from crawler.judge.addresses import has_return_address, is_pager, is_paging, without_parameters
from crawler.judge.group import Backdrop, Group
from crawler.judge.jobs import Via
from crawler.judge.members import Junk, Member
from crawler.judge.short_texts import ShortTexts
from crawler.judge.twins import Twin, Twins
from crawler.reasons import Reason
from crawler.spill.heaps import DiskHeaps
from crawler.spill.mapping import DiskMap

LONG_TEXT = 3 * SUBSTANTIAL  # no notice is this long


class Comparison:
    """Add the members, go through `compare`, and then ask for `junk`."""

    def __init__(self, backdrop: Backdrop) -> None:
        self._backdrop = backdrop
        self._members = DiskHeaps[Member]()
        self._junk = DiskMap[Junk | None]()
        self._plain_pages = DiskMap[str]()  # by stem
        self._twins, self._short_texts = Twins(), ShortTexts()
        self._first_excerpts: dict[tuple[str, ...], str] = {}  # in the current group, by the names of the parameters
        self.unread: list[str] = []
        """The members whose content is needed."""
        self.bare_urls: dict[str, tuple[int, Via]] = {}
        """URLs without a parameter that changes nothing, each with the digest that it should have and its way."""

    def add(self, group: str, member: Member) -> None:
        self._members.push(group, member.place, member.url, member)

    def exclude(self, url: str, junk: Junk) -> None:
        self._junk[url] = junk

    def compare(self) -> Iterator[None]:
        for _, members in groupby(self._members, itemgetter(0)):
            yield from self._compare_group(map(itemgetter(1), members))
        for url, junk in self._short_texts.losers():
            self._junk[url] = junk

    def junk(self, url: str) -> Junk | None:
        junk = self._junk.get(url)
        if junk and junk.reason is Reason.DUPLICATE and junk.stands_for:
            return self.junk(junk.stands_for) or junk  # a copy of a view is a view
        return junk

    def __bool__(self) -> bool:
        return bool(self._junk)

    def close(self) -> None:
        for store in (self._members, self._junk, self._plain_pages, self._twins, self._short_texts):
            store.close()

    def _compare_group(self, members: Iterable[Member]) -> Iterator[None]:
        group, unread = Group(self._backdrop), _Unread()
        self._first_excerpts.clear()
        for member in members:
            content = member.content
            has_new_items = content is not None and _may_be_view(member) and group.has_new_items(member, content)
            is_judged = member.may_be_listed and not member.is_guest
            junk = self._judge(group, member, has_new_items) if is_judged else None
            if member.is_guest and not member.parameters:
                self._twins.exact(member)  # its views come next, and may be copies of it
            if junk:
                self._junk[member.url] = junk
            elif member.may_be_listed and not member.parameters and not self._plain_pages.get(member.stem):
                self._plain_pages[member.stem] = member.url
            group.add(member, member.may_be_listed and not junk, has_new_items)
            unread.add(member)
            yield
        self.unread += unread.worth_reading()

    def _judge(self, group: Group, member: Member, has_new_items: bool) -> Junk | None:
        content, twin = member.content, self._twins.exact(member)
        near_twin = self._twins.but_for_links(member) or twin
        for each in (twin, near_twin):
            if each and sorted(each.parameters) == sorted(member.parameters):
                return Junk(Reason.DUPLICATE, each.url)
        if content is None or member.is_start or not _may_be_view(member):
            return None
        if near_twin and has_return_address(member.parameters) and (twin or not has_new_items or _leads_back(member)):
            return self._judge_form(group, member, near_twin)
        if not member.is_in_trap and (content.is_shell or member.is_canonical):
            return None
        if twin and (not has_new_items or _is_known_by_its_text(group, member, content, twin)):
            return self._judge_repeat(group, member, content, twin)
        if has_new_items:
            return None
        if member.is_endorsed:
            return None
        junk = self._judge_text(group, member, content)
        self._short_texts.dispute(member, content)
        return junk

    def _judge_form(self, group: Group, member: Member, twin: Twin) -> Junk:
        """A sign-in form says the same whichever page it returns to."""
        junk = member.without_content(self._page_of(group, member), "it differs only in the address that it returns to")
        if has_return_address(twin.parameters):
            self._junk[twin.url] = junk = junk._replace(stands_for=None)
        return junk

    def _judge_repeat(self, group: Group, member: Member, content: Content, twin: Twin) -> Junk | None:
        """It has the content of `twin`, under other parameters."""
        if member.is_endorsed and not twin.is_endorsed and _is_unrelated(member, twin):
            # The site's own choice wins over an unrelated address, such as that of a topic's first post.
            self._junk[twin.url] = Junk(Reason.DUPLICATE, member.url)
            self._twins.replace(member)
            return None
        if {name for name, _ in twin.parameters} == set(member.names):
            self._note_other_values(group, member, content, twin)
        return Junk(Reason.DUPLICATE, twin.url)

    def _note_other_values(self, group: Group, member: Member, content: Content, twin: Twin) -> None:
        """Two values of a parameter give the same page: either it changes nothing, or neither value is known."""
        varied = {name for name, _ in set(member.parameters) - set(twin.parameters)}
        is_notice = sum(group.own_blocks(content).values()) < SUBSTANTIAL and not group.own_items(content)
        if any(group.tells_pages_apart(member, name) for name in varied):
            if is_notice:
                self._junk[twin.url] = Junk(Reason.VIEW, None, "it says the same for several values of its parameters")
        elif member.is_endorsed and not is_pager(member.url):
            self.bare_urls[without_parameters(twin.url, varied)] = content.digest, member.via
        elif is_notice and varied == set(member.names):
            self._short_texts.dispute(member, content)

    def _judge_text(self, group: Group, member: Member, content: Content) -> Junk | None:
        blocks, figures = group.new_blocks(content), group.new_figures(content)
        length, junk = sum(blocks.values()), member.without_content(self._page_of(group, member))
        if length >= LONG_TEXT or (group.is_excerpt(member, content) and self._is_one_of_several(member)):
            return None
        if not blocks and len(figures) < 2:
            return junk
        if length < SUBSTANTIAL and group.is_mere_list(member, content):
            return junk
        self._short_texts.claim(member, blocks, figures, junk)
        return None

    def _page_of(self, group: Group, view: Member) -> str | None:
        """The page that a view stands for."""
        return (self._plain_pages.get(view.stem) if view.parameters else None) or group.first_listed

    def _is_one_of_several(self, excerpt: Member) -> bool:
        """A lone excerpt is a print view. The second one shows that the first was a page too."""
        first = self._first_excerpts.setdefault(excerpt.names, excerpt.url)
        if first != excerpt.url:
            self._junk[first] = None
        return first != excerpt.url


class _Unread:
    """The members of a group whose content was not read."""

    def __init__(self) -> None:
        self._members: list[Member] = []
        self._checksums: defaultdict[str, set[int]] = defaultdict(set)  # of the plain members, by title
        self._has_views = False

    def add(self, member: Member) -> None:
        self._has_views |= _may_be_view(member)
        if member.content is None:
            self._members.append(member)
        if not self._has_views:
            self._checksums[member.title].add(member.checksum)

    def worth_reading(self) -> list[str]:
        """Plain URLs with different titles, or with the same bytes, can be told apart unread."""
        return [member.url for member in self._members if self._has_views or len(self._checksums[member.title]) > 1]


def _may_be_view(member: Member) -> bool:
    return bool(member.parameters) or member.is_in_trap


def _is_known_by_its_text(group: Group, member: Member, content: Content, twin: Twin) -> bool:
    """Whether new link targets mean nothing, as when each has a new token. The pages of a list may differ only so."""
    length = sum(group.own_blocks(content).values())
    turns_the_page = any(is_paging(*pair) for pair in set(member.parameters) ^ set(twin.parameters))
    return length > 0 if _is_unrelated(member, twin) else length >= PARAGRAPH and not turns_the_page


def _is_unrelated(member: Member, twin: Twin) -> bool:
    """Whether both have parameters, but none in common."""
    return bool(twin.parameters) and all(name not in member.names for name, _ in twin.parameters)


def _leads_back(member: Member) -> bool:
    """Whether its return address is that of the page that links to it. `?dir=/photos` is no such thing."""
    source = member.via.source
    return source is not None and any(source.endswith(unquote(value)) for _, value in member.parameters if value)
