"""What to crawl."""

from collections.abc import AsyncIterable, Callable, Sequence
from dataclasses import dataclass, field

from crawler.engine.previous import PreviousSitemap
from crawler.rules.scope import Scope

Seeds = Callable[[Scope, Callable[[str], bool]], AsyncIterable[list[str]]]
"""Gives further start URLs once no link is left to follow. It can ask whether a link has led to a URL."""


@dataclass
class Plan:
    """Where a crawl starts, and what it is for."""

    start: str
    later_seeds: Sequence[Seeds] = ()
    previous: PreviousSitemap = field(default_factory=PreviousSitemap)
    first: str | None = None
    """The page to begin with, if `start` only gives the scope."""
    folder: str | None = None
    """Where the site's files are, if they are read from disk."""
    has_file: Callable[[str], bool] | None = None
    """For a folder: whether it has the file for a URL."""
    exact: bool = False
    """Visit only the later seeds, wherever they are, and follow nothing."""
