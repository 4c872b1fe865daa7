"""Parameters that name a page, as in `index.php?id=7`. Once they have proved that, their URLs count as plain ones."""

from crawler.html.content import SUBSTANTIAL, Content
from crawler.judge.novelty import Finding
from crawler.spill.hashes import RecentSet

ENOUGH_PAGES = 40  # with a title and a text of their own, before the rest get only spot checks
_PENALTY = 16  # for a page without; so one such page in 16 has all of them read
_MOST_CREDIT = ENOUGH_PAGES + _PENALTY // 2  # less than one penalty to spare
_MOST_SETS = 5000  # bounds memory
_NO_DIGITS = str.maketrans("", "", "0123456789")  # the titles of a pager differ only in these


class Identifiers:
    """The parameter sets whose URLs need not all be read, which would cost several times the rest of the crawl."""

    def __init__(self) -> None:
        self._credit: dict[str, int] = {}
        self._titles = RecentSet(10_000)

    def __contains__(self, parameter_set: str | None) -> bool:
        return parameter_set is not None and self._credit.get(parameter_set, 0) >= ENOUGH_PAGES

    def record(self, parameter_set: str, title: str, content: Content, finding: Finding) -> None:
        """Takes a page that was read."""
        title_key = hash(title.translate(_NO_DIGITS))
        has_own_title = title_key not in self._titles
        self._titles.update([title_key])
        has_own_text = sum(content.blocks.get(mark, 0) for mark in finding.new_marks) >= SUBSTANTIAL
        credit = self._credit.get(parameter_set, 0)
        if not (has_own_title and has_own_text):
            if credit:
                self._credit[parameter_set] = max(0, credit - _PENALTY)
        elif credit or len(self._credit) < _MOST_SETS:
            self._credit[parameter_set] = min(_MOST_CREDIT, credit + 1)
