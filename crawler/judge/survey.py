"""One pass over all answers: what to compare, and what evidence is still missing."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from crawler.html.content import SUBSTANTIAL, Content, item_of
from crawler.judge.addresses import Addresses, area_of, is_numbered, is_pager, shape_of, stem_of, without_last_number
from crawler.judge.answers import ODD_REASONS, RepeatedAnswers
from crawler.judge.group import ENOUGH_TEASERS, Backdrop
from crawler.judge.jobs import START, Role
from crawler.judge.members import Junk, Member
from crawler.judge.records import Record
from crawler.judge.soft404 import Soft404s, folder_to_probe
from crawler.judge.views import Comparison
from crawler.reasons import Reason
from crawler.spill.hashes import RecentSet
from crawler.spill.mapping import DiskMap
from crawler.spill.seen import Seen

_LEADS_TO_A_PAGE = (None, Reason.REDIRECT, Reason.CANONICAL)
MOST_PROBES = 40  # folders in which a made-up address is tried
_MOST_TITLES = 20_000  # bounds memory
_REAL_ITEMS_IN_A_SET = 100_000  # the rest take a ninth of the room


class Traps(NamedTuple):
    """The sets of URLs that the crawl stopped following."""

    shapes: set[str]
    areas: set[str]
    """The top folders of those without a query."""
    parameter_sets: set[str]


class Clues(NamedTuple):
    """What the observer noted while the crawl went on."""

    stems: set[int]
    """The hashes of those that several pages share; likewise `titles`, each both whole and as its `title_key`."""
    titles: set[int]
    canonicals: Seen
    endorsed: Seen
    barren: Seen
    traps: Traps
    has_unread: bool
    """The content of some pages was not read."""


class Survey:
    """Takes each record with the reason that it has by itself, and then finds duplicates and views."""

    def __init__(
        self, clues: Clues, addresses: Addresses, soft_404s: Soft404s, lists: Callable[[str], bool], compares: bool
    ) -> None:
        self._compares = compares
        self._clues, self._addresses, self._soft_404s, self._lists = clues, addresses, soft_404s, lists
        self._doubts_all = bool(soft_404s or clues.traps.shapes or clues.traps.parameter_sets)
        self._backdrop = Backdrop(set(), Seen(_REAL_ITEMS_IN_A_SET))
        self.comparison = Comparison(self._backdrop)
        self.answers = RepeatedAnswers()
        self.unread: set[str] = set()
        """The pages whose content is needed."""
        self._titled = DiskMap[tuple[str, Content | None]](2000)  # plain pages whose title another page has too
        self._alike: defaultdict[int, dict[str, str]] = defaultdict(dict)  # a folder for each of a few stems

    def take(self, record: Record, reason: Reason | None) -> None:
        is_fresh = not (record.trusted or record.kept)
        self._add_to_backdrop(record, reason)
        if not record.size:
            if reason in ODD_REASONS and is_fresh:
                self.answers.add(record)
            return
        shares_title = record.title_key in self._clues.titles
        if shares_title and is_fresh:
            self.answers.add(record)
        if reason is Reason.SOFT_404 or self._addresses.is_trusted(record.url):
            return
        if self._soft_404s and record.content is None and self._soft_404s.needs_content(record):
            self.unread.add(record.url)
        if shares_title or hash(record.title) in self._clues.titles:
            self._take_repeated_title(record)
        # Such a URL was not read because its parameters name pages, and its title is no reason to doubt that.
        is_identified = record.content is None and "?" in record.url and not shares_title
        if self._compares and reason is not Reason.CANONICAL and not is_identified:
            self._add_to_groups(record, may_be_listed=reason is None and self._lists(record.url))

    def finish(self) -> Iterator[None]:
        yield from self.comparison.compare()
        self.unread.update(self.comparison.unread)

    def folders_to_probe(self) -> list[str]:
        """Those in which content repeats."""
        folders = {folder for alike in self._alike.values() if len(alike) > 1 for folder in alike.values()}
        return sorted(folders, key=lambda folder: (folder.count("/"), folder))[:MOST_PROBES]

    def close(self) -> None:
        self.comparison.close()
        self._titled.close()

    def is_beyond_doubt(self, record: Record) -> bool:
        """Whether it is a plain page that nothing in the survey could concern, as most are."""
        if self._doubts_all or record.content or not record.size or "?" in record.url:
            return False
        stems, titles = self._clues.stems, self._clues.titles
        return record.stem_key not in stems and record.title_key not in titles and hash(record.title) not in titles

    def _add_to_backdrop(self, record: Record, reason: Reason | None) -> None:
        url, content, traps = record.url, record.content, self._clues.traps
        template, real_items = self._backdrop
        if record.found_in == START and content and not template:
            template.update(content.blocks, content.items)
        if not (traps.shapes or traps.parameter_sets) or reason not in _LEADS_TO_A_PAGE:
            return
        is_near_trap = area_of(url) in traps.areas or self._addresses.parameter_set(url) in traps.parameter_sets
        if not (is_near_trap and url in self._clues.barren):
            real_items.add(str(item_of(url)))

    def _take_repeated_title(self, record: Record) -> None:
        url, content = record.url, record.content
        if "?" in url:
            if self._compares:
                self._check_for_copy(record)
            return
        self._titled[url] = record.title, content
        # Whether it was read is chance on a large site, so a page is noted both ways.
        keys = [content.gists[1]] if content else []
        if not content or self._clues.has_unread:
            keys.append(record.title_key)
        for key in keys:
            if len(self._alike) < _MOST_TITLES or key in self._alike:
                _note_folder(self._alike[key], url)

    def _check_for_copy(self, record: Record) -> None:
        """A print view at another path repeats the page that links to it."""
        source, copy = record.source, record.content
        title, original = (source and self._titled.get(source)) or (None, None)
        if not source or not copy or title != record.title or stem_of(source) == stem_of(record.url):
            return
        if record.target == record.url or not self._addresses.parameters(record.url):
            return
        if original is None:
            self.unread.add(source)
            return
        length = sum(copy.blocks.values())
        is_most_of_it = length >= SUBSTANTIAL and 2 * length > sum(original.blocks.values())
        if is_most_of_it and _adds_nothing(copy, original):
            self.comparison.exclude(record.url, Junk(Reason.VIEW, source, "it repeats the page that links to it"))

    def _add_to_groups(self, record: Record, may_be_listed: bool) -> None:
        url, clues, traps = record.url, self._clues, self._clues.traps
        stem, parameters = self._addresses.stem(url), self._addresses.parameters(url)
        is_in_trap_area = not parameters and bool(traps.shapes) and self._is_in_trap(record)
        is_read_pager = record.content is not None and is_pager(url)
        is_compared = bool(parameters) or record.stem_key in clues.stems or is_read_pager
        if not (is_compared or is_in_trap_area):
            return
        member = Member(
            url=url,
            via=record.job(Role.FIRST)[1],
            stem=stem,
            parameters=parameters,
            title=record.title,
            checksum=record.checksum,
            content=record.content,
            may_be_listed=may_be_listed,
            is_start=record.found_in == START,
            is_canonical=record.target == url or url in clues.canonicals,
            is_endorsed=url in clues.endorsed,
            is_in_trap=self._addresses.parameter_set(url) in traps.parameter_sets,
        )
        if is_compared:
            self._add_to_lists(member)
        if is_in_trap_area:
            is_entrance = not record.source or area_of(record.source) != area_of(url)
            self.comparison.add(f"{area_of(url)}*", member._replace(is_endorsed=is_entrance, is_in_trap=True))

    def _add_to_lists(self, member: Member) -> None:
        """A sorted view of `/shop/2` has the items of `/shop` and `/shop/3`, so it is compared with those too.

        But a query of numbers may be the pager of a list with a number in its path, and is judged only within that.
        """
        own_list = self._addresses.list_of(member.url)
        neighbours = without_last_number(own_list)
        if neighbours == own_list or not is_numbered(member.parameters):
            self.comparison.add(neighbours, member)
        else:
            self.comparison.add(own_list, member)
            self.comparison.add(neighbours, member._replace(is_guest=True))

    def _is_in_trap(self, record: Record) -> bool:
        traps = self._clues.traps
        return area_of(record.url) in traps.areas and (
            record.content is not None or shape_of(record.url) in traps.shapes
        )


def _adds_nothing(copy: Content, original: Content) -> bool:
    shown = RecentSet()
    shown.update(original.with_verbatim((*original.blocks, *original.teasers)))
    return not copy.unseen(copy.blocks, shown) and len(copy.unseen(copy.teasers, shown)) < ENOUGH_TEASERS


def _note_folder(alike: dict[str, str], url: str) -> None:
    """Keeps the first two pages of a kind, and one more for each further top folder."""
    is_new_area = len(alike) < 8 and all(area_of(folder) != area_of(url) for folder in alike.values())
    if len(alike) < 2 or is_new_area:
        alike[stem_of(url)] = folder_to_probe(url)
