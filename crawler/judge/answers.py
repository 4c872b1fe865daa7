"""Telling a bad night from a real change: which answers look like the host's and not the page's."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from heapq import nsmallest
from operator import attrgetter

from crawler.judge.records import Record
from crawler.reasons import NOT_REACHED, Reason

MANY = 5  # URLs with one answer, before that answer is doubted
MOST_GROUPS = 6  # that are doubted in one run; each costs two requests
MOST_SUSPECTS = 50  # of one kind, where it cannot be told which answer was odd
TOKEN_BYTES = 64  # by so much may two replies differ in size and still be one answer
_MOST_ANSWERS = 2000  # bounds memory
# The host may give these in place of a page. A transient error has been retried already.
ODD_REASONS = frozenset({Reason.BROKEN, Reason.REDIRECT, Reason.MISSING_BODY, Reason.NOT_HTML})


def kind_of(record: Record) -> Hashable:
    """All of an answer but its body. A redirect's query is left out, since it often holds the way back."""
    if record.size:
        return record.reason, record.title
    status = 0 if record.reason is None else record.status  # a document may have answered 304
    return record.reason, status, (record.target or "").partition("?")[0]


def is_same_answer(one: Record, other: Record) -> bool:
    """Apart from tokens, and from echoes of the address where the content of both has been read."""
    if kind_of(one) != kind_of(other):
        return False
    if one.content and other.content and one.content.gists[0] == other.content.gists[0]:
        return True
    return one.digest == other.digest


def may_be_same_answer(one: Record, other: Record) -> bool:
    """A wider net than `is_same_answer`, for choosing what to request again."""
    return kind_of(one) == kind_of(other) and (abs(one.size - other.size) <= TOKEN_BYTES or is_same_answer(one, other))


def is_hosts_answer(before: Record, now: Record, others: Iterable[Record]) -> bool:
    """Whether a page that worked `before` has `now` come to say what another URL says."""
    if now.reason in NOT_REACHED or not now.status or is_same_answer(before, now):
        return False
    others = (other for other in others if other.url != now.url)
    if kind_of(before) != kind_of(now):  # a new title or status is proof enough, whatever tokens the text has
        return any(kind_of(other) == kind_of(now) for other in others)
    return any(is_same_answer(other, now) for other in others)


def describe_answer(record: Record) -> str:
    if record.reason is Reason.REDIRECT:
        return f"a redirect to {(record.target or 'no web address').partition('?')[0]}"
    if record.size:
        return f'one and the same page, "{record.title}"' if record.title else "one and the same page"
    return record.detail or "a blank page"


def smallest(records: Iterable[Record]) -> list[Record]:
    """The answers most likely to have stood in for a page: a notice is shorter than what it hides."""
    return nsmallest(MOST_SUSPECTS, records, key=attrgetter("size"))


class _Group:
    """The URLs that gave one answer: the first, the last, and how many."""

    def __init__(self, first: Record) -> None:
        self.first = self.last = first
        self.count = 0
        self.has_plain_url = False


class RepeatedAnswers:
    """Finds the answers that many URLs gave."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, _Group] = {}

    def add(self, record: Record) -> None:
        content = record.content
        # A title tells answers apart even if their text has tokens that cannot be masked.
        key = kind_of(record), content.digest if content and not record.title else record.size // TOKEN_BYTES
        content = content and content._replace(blocks={}, figures=[], teasers=[], verbatim=[], items=[])
        record = replace(record, links="", content=content, media=None, data=None)
        if key not in self._groups:
            self._make_room()
            self._groups[key] = _Group(record)
        group = self._groups[key]
        group.last = record
        group.count += 1
        group.has_plain_url |= "?" not in record.url

    def samples(self) -> list[Record]:
        """Both ends of the largest groups. Those with plain URLs come first: views repeat each other on any night."""
        groups = [group for group in self._groups.values() if group.count >= MANY]
        groups.sort(key=lambda group: (group.has_plain_url, group.count), reverse=True)
        return [record for group in groups[:MOST_GROUPS] for record in (group.first, group.last)]

    def _make_room(self) -> None:
        if len(self._groups) >= _MOST_ANSWERS:
            latest_first = reversed(self._groups.items())
            largest_first = sorted(latest_first, key=lambda item: item[1].count, reverse=True)
            self._groups = dict(largest_first[: _MOST_ANSWERS // 2])
