"""Telling a bad night from a real change: which answers look like the host's and not the page's."""

from collections.abc import Hashable, Iterable
from heapq import nsmallest

from crawler.judge.records import Record
from crawler.results import Reason

MANY = 5  # URLs with one answer, before that answer is doubted
MOST_GROUPS = 6  # that are doubted in one run; each costs two requests
MOST_SUSPECTS = 100  # pages, and as many errors, that may have lost a link
_MOST_ANSWERS, _MOST_MEMBERS = 2000, 5000  # these bound memory
_TOKEN_BYTES = 64  # by so much may two replies differ in size and still be one answer
# The host may give these in place of a page. A transient error has been retried already.
ODD_REASONS = frozenset({Reason.BROKEN, Reason.REDIRECT, Reason.MISSING_BODY, Reason.NOT_HTML})


def is_same_answer(one: Record, other: Record) -> bool:
    if _kind(one) != _kind(other):
        return False
    if one.content and other.content:
        return one.content.digest == other.content.digest or one.content.gists[0] == other.content.gists[0]
    return abs(one.size - other.size) <= _TOKEN_BYTES


def host_answer(controls: list[Record], now: list[Record], suspects: Iterable[Record]) -> Record | None:
    """The answer of a page that worked earlier, if it now says what other URLs say."""
    others = [*{_key(suspect): suspect for suspect in suspects}.values()][:_MOST_ANSWERS] + now
    for before, after in zip(controls, now, strict=True):
        has_changed = after.status and after.reason is not Reason.UNREACHABLE and not is_same_answer(before, after)
        if has_changed and any(other.url != after.url and is_same_answer(after, other) for other in others):
            return after
    return None


def describe_answer(record: Record) -> str:
    if record.reason is Reason.REDIRECT:
        return f"a redirect to {(record.target or 'no web address').partition('?')[0]}"
    if record.size:
        return f'one and the same page, "{record.title}"' if record.title else "one and the same page"
    return record.detail or "a blank page"


def least_like_pages(records: Iterable[Record]) -> list[Record]:
    """The answers most likely to have stood in for a page with links: errors, and the smallest pages."""
    errors: list[Record] = []

    def pages() -> Iterable[Record]:
        for record in records:
            if record.size:
                yield record
            elif record.reason in ODD_REASONS and len(errors) < MOST_SUSPECTS:
                errors.append(record)

    return nsmallest(MOST_SUSPECTS, pages(), key=lambda record: record.size) + errors


class RepeatedAnswers:
    """Groups of many URLs that gave one answer."""

    def __init__(self) -> None:
        self._groups: dict[Hashable, list[Record]] = {}
        self._members = 0

    def add(self, record: Record) -> None:
        key = _key(record)
        if len(self._groups) >= _MOST_ANSWERS and key not in self._groups:
            self._groups = {key: group for key, group in self._groups.items() if len(group) > 1}
            if len(self._groups) >= _MOST_ANSWERS // 2:
                self._groups = dict(sorted(self._groups.items(), key=lambda item: -len(item[1]))[: _MOST_ANSWERS // 4])
        group = self._groups.setdefault(key, [])
        if len(group) < _MOST_MEMBERS:
            content = record.content and record.content._replace(blocks={}, figures=[], teasers=[], items=[])
            group.append(record._replace(links="", content=content, media=None, data=None))

    def doubtful(self) -> list[list[Record]]:
        """Those of plain URLs come first: views repeat each other on any night."""
        groups = [group for group in self._groups.values() if len(group) >= MANY]
        groups.sort(key=lambda group: (all("?" in record.url for record in group), -len(group)))
        return groups[:MOST_GROUPS]


def _kind(record: Record) -> Hashable:
    """All of an answer but its body."""
    if record.size:
        return record.reason, record.title
    return record.reason, record.status, (record.target or "").partition("?")[0]


def _key(record: Record) -> Hashable:
    return _kind(record), record.content.digest if record.content else record.size // _TOKEN_BYTES
