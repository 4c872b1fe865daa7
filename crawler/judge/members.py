"""The pages that are compared with each other, the fixed order in which that is done, and the verdict on the losers."""

from typing import NamedTuple

from crawler.html.content import Content
from crawler.judge.addresses import Parameters, first_page_of, is_numbered, is_paging
from crawler.judge.jobs import Via
from crawler.reasons import Reason


class Junk(NamedTuple):
    """The verdict on a URL that is no page of its own."""

    reason: Reason
    stands_for: str | None
    detail: str = ""


class Member(NamedTuple):
    """A page in a group of URLs that may be addresses or views of one page."""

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
    is_guest: bool = False
    """It is judged in another group, and here only shows its content."""

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(sorted(name for name, _ in self.parameters))

    @property
    def place(self) -> str:
        """Sorts the members of a group. The pages of a list stay together, and come before its filters."""
        choices = [pair for pair in self.parameters if not is_paging(*pair)]
        folders = self.url.rstrip("/").count("/") if self.is_in_trap else 0
        steps = max(1, len(choices)) if self.parameters else folders
        keys = (
            steps,
            bool(folders) and not (self.parameters or self.is_endorsed),  # the way into a trap stands for the rest
            not self.is_canonical,
            bool(choices),
            not is_numbered(choices),  # a number under an unknown name may be a page number
            len(first_page_of(self.url)) if choices else 0,
            len(self.parameters),
            sum(map(str.isupper, self.url)),
            len(self.url),
        )
        return "".join(f"{key:04d}" for key in keys)

    def without_content(self, stands_for: str | None, detail: str = "") -> Junk:
        """Its verdict if it has nothing of its own."""
        return Junk(Reason.VIEW if self.parameters else Reason.TRAP, stands_for, detail)
