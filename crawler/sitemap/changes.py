"""What differs between two entries for one URL."""

from dataclasses import dataclass, fields
from typing import Literal

from crawler.dates import parse_moment
from crawler.sitemap.entry import Entry
from crawler.sitemap.spelling import spelling_of

_COMPARED = [each.name for each in fields(Entry) if each.name != "loc"]


@dataclass(frozen=True, slots=True)
class Change:
    """One URL that two sitemaps do not have alike."""

    kind: Literal["added", "removed", "changed"]
    loc: str
    old: Entry | None
    new: Entry | None
    fields: tuple[str, ...] = ()
    """The fields of Entry that changed."""


def change_between(old: Entry | None, new: Entry | None) -> Change | None:
    """For two entries of one URL. None if they differ only in spelling, or in the order of their extensions."""
    if old and new:
        names = tuple(name for name in _COMPARED if _meaning(old, name) != _meaning(new, name))
        return Change("changed", new.loc, old, new, names) if names else None
    either = old or new
    return Change("removed" if old else "added", either.loc, old, new) if either else None


def identity_of(url: str) -> str:
    """The same for all spellings of a URL, such as %e6 and %E6."""
    address, mark, fragment = url.partition("#")
    return (spelling_of(address) or address) + mark + fragment


def _meaning(entry: Entry, name: str) -> object:
    value = getattr(entry, name)
    if name == "lastmod" and value:
        return parse_moment(value) or value
    if name == "images":
        return set(map(identity_of, entry.images))
    if name == "alternates":
        return {(link.hreflang, identity_of(link.href)) for link in entry.alternates}
    return set(value) if isinstance(value, tuple) else value
