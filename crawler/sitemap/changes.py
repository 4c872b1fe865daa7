"""What differs between two entries for one URL."""

from dataclasses import dataclass, fields
from typing import Literal

from crawler.dates import parse_moment
from crawler.sitemap.entry import Entry


@dataclass(frozen=True, slots=True)
class Change:
    kind: Literal["added", "removed", "changed"]
    loc: str
    old: Entry | None
    new: Entry | None
    fields: tuple[str, ...] = ()
    """The fields of Entry that changed."""


def change_between(old: Entry | None, new: Entry | None) -> Change | None:
    """None if only the spelling of a date, or the order of images, alternates or videos, differs."""
    if old and new:
        names = tuple(each.name for each in fields(Entry) if _meaning(old, each.name) != _meaning(new, each.name))
        return Change("changed", new.loc, old, new, names) if names else None
    either = old or new
    return Change("removed" if old else "added", either.loc, old, new) if either else None


def _meaning(entry: Entry, name: str) -> object:
    value = getattr(entry, name)
    if name == "lastmod" and value:
        return parse_moment(value) or value
    return set(value) if isinstance(value, tuple) else value
