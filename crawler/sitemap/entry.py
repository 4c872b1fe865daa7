"""One URL of a sitemap. The crawl, `build`, `read`, `check` and `diff` all use this type."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Alternate:
    """A language version of a page."""

    hreflang: str
    href: str


@dataclass(frozen=True, slots=True)
class Video:
    """A video on a page, in the fields of Google's extension."""

    thumbnail_loc: str
    title: str
    description: str
    content_loc: str | None = None
    player_loc: str | None = None
    duration: int | None = None
    publication_date: str | None = None
    expiration_date: str | None = None
    rating: float | None = None
    view_count: int | None = None
    tags: tuple[str, ...] = ()
    family_friendly: bool | None = None
    restriction: str | None = None
    """Country codes with spaces between; its `relationship`, allow or deny, is the next field."""
    restriction_relationship: str | None = None
    requires_subscription: bool | None = None
    uploader: str | None = None
    uploader_info: str | None = None
    platform: str | None = None
    """Any of web, mobile and tv, with spaces between."""
    platform_relationship: str | None = None
    live: bool | None = None


@dataclass(frozen=True, slots=True)
class News:
    """What Google News is told about an article. `name` and `language` are the publication's."""

    name: str
    language: str
    publication_date: str
    title: str


@dataclass(slots=True)
class Entry:
    """A URL and what a sitemap says about it."""

    loc: str
    lastmod: str | None = None
    changefreq: str | None = None
    priority: float | None = None
    images: tuple[str, ...] = ()
    alternates: tuple[Alternate, ...] = ()
    videos: tuple[Video, ...] = ()
    news: News | None = None
