"""One page, one URL: finds the earlier URL that has the same content."""

from typing import NamedTuple

from crawler.judge.addresses import Parameters
from crawler.judge.members import Member
from crawler.spill.mapping import DiskMap


class Twin(NamedTuple):
    """The first URL of a stem with some content."""

    url: str
    parameters: Parameters
    is_endorsed: bool


class Twins:
    """Remembers the first member with each content."""

    def __init__(self) -> None:
        self._first = DiskMap[Twin]()

    def exact(self, member: Member) -> Twin | None:
        """The first member with the same content or the same bytes, if it is not this one."""
        keys = [f"{member.stem} content {member.content.digest}"] if member.content else []
        if not member.parameters:
            keys.append(f"{member.stem} bytes {member.checksum}")
        return self._first_with(keys, member)

    def but_for_links(self, member: Member) -> Twin | None:
        """The same, but the two may link to different pages, as they do with a random box of related ones."""
        return self._first_with([f"{member.stem} outline {member.content.outline}"], member) if member.content else None

    def replace(self, member: Member) -> None:
        """From now on, `member` counts as the first with its content."""
        assert member.content
        self._first[f"{member.stem} content {member.content.digest}"] = _as_twin(member)

    def close(self) -> None:
        self._first.close()

    def _first_with(self, keys: list[str], member: Member) -> Twin | None:
        earlier = next(filter(None, map(self._first.get, keys)), None)
        for key in keys:
            self._first[key] = earlier or _as_twin(member)
        return earlier if earlier and earlier.url != member.url else None  # a page in a trap is in two groups


def _as_twin(member: Member) -> Twin:
    return Twin(member.url, member.parameters, member.is_endorsed)
