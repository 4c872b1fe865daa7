"""A URL to visit, and how the crawl came to it."""

from enum import Enum, auto
from typing import NamedTuple

MOST_HOPS = 20  # redirects and canonicals in a row
START, SITEMAP, PREVIOUS_SITEMAP, FOLDER = "start", "sitemap", "previous-sitemap", "folder"  # for `Via.found_in`


class Role(Enum):
    """What a visit is for."""

    FIRST = auto()
    AGAIN = auto()
    """Its answer replaces that of an earlier visit in this run."""
    PEEK = auto()
    """Its answer is only looked at: not stored, judged or followed."""


class Trail(NamedTuple):
    """The doubtful pages on the way to a URL. They get the credit if it turns out to be a page."""

    parameter_sets: tuple[str, ...] = ()
    """Those on the way that have given no page yet."""
    barren_steps: int = 0
    area: str = ""
    """Whose budget the barren pages draw on."""


class Via(NamedTuple):
    """How a URL was reached. The links of one page share one."""

    source: str | None = None
    depth: int = 0
    hops: int = 0
    trail: Trail | None = None
    found_in: str = ""
    """Where a URL comes from that no page linked to. A redirect hands it on."""
    role: Role = Role.FIRST


Job = tuple[str, Via]
