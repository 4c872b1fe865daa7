"""Images, language versions, videos and news, within Google's limits.

`find_media` reads them as the page spells them, `resolve_media` makes their URLs absolute, and `publish_media`
gives those their public address and drops what is not valid.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from html import unescape
from typing import Any

lazy from selectolax.lexbor import LexborHTMLParser, LexborNode

from crawler.dates import parse_moment, w3c_date
from crawler.sitemap import validity
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.urls import MAX_LENGTH, resolve
lazy from crawler.html.structured import Things, is_a
lazy from crawler.options.crawl import CrawlOptions

NEWS_SECONDS = 2 * 86400
# The best first. Where a script sets the source from a `data-` attribute, `src` is only a placeholder.
_IMAGE_ATTRIBUTES = "data-src data-lazy-src data-original data-lazy data-srcset data-lazy-srcset src srcset".split()
_CANDIDATE = re.compile(r"(?<![^\s,])([^\s,](?:\S*[^\s,])?)(?:,+(?=\s|$)|([^,]*))")  # a URL may hold commas
_SIZE = re.compile(r"\s*([0-9]+(?:\.[0-9]+)?)[wx]").match
_DURATION = re.compile(r"P(?:0Y)?(?:0M)?(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)(?:\.\d+)?S)?").fullmatch


def find_media(tree: LexborHTMLParser, things: Things, options: CrawlOptions) -> Entry:
    media = Entry("")
    if options.images:
        media.images = tuple(_images(tree))
    if options.hreflang:
        links = tree.css("link[rel~=alternate i][hreflang][href]")
        media.alternates = tuple(Alternate(link.attrs.sget("hreflang"), link.attrs.sget("href")) for link in links)
    if options.videos:
        media.videos = tuple(_video(thing) for thing in things if is_a(thing, "VideoObject"))
    if options.news:
        media.news = next((_news(thing, things, tree) for thing in things if is_a(thing, "NewsArticle")), None)
    return media


def resolve_media(
    media: Entry | None, base: str, from_headers: list[tuple[str, str]], with_images: bool, encoding: str
) -> Entry | None:
    def absolute(href: str) -> str | None:
        try:
            return resolve(base, href, encoding) if href.strip() else None
        except ValueError:
            return None

    media = media or Entry("")
    media.alternates += tuple(Alternate(*pair) for pair in from_headers)
    media = _with_urls(media if with_images else replace(media, images=()), absolute)
    return media if media != Entry("") else None


def publish_media(media: Entry, public: Callable[[str], str], loc: str, now: float) -> Entry:
    media = _with_urls(media, public)
    by_language = {link.hreflang.lower(): link for link in reversed(media.alternates)}
    media.alternates = tuple(link for link in reversed(by_language.values()) if validity.is_hreflang(link.hreflang))
    media.videos = tuple(video for video in media.videos if not validity.video_faults(video, loc))
    published = media.news and parse_moment(media.news.publication_date)
    if media.news and (validity.news_faults(media.news) or not published or now - published.timestamp() > NEWS_SECONDS):
        media.news = None
    return media


def _with_urls(media: Entry, change: Callable[[str], str | None]) -> Entry:
    def url(href: str | None) -> str | None:
        changed = href and change(href)
        return changed if changed and len(changed) <= MAX_LENGTH else None

    videos = (
        replace(
            video,
            thumbnail_loc=url(video.thumbnail_loc) or "",
            content_loc=url(video.content_loc),
            player_loc=url(video.player_loc),
        )
        for video in media.videos
    )
    return replace(
        media,
        images=tuple(dict.fromkeys(filter(None, map(url, media.images))))[: validity.MAX_IMAGES],
        alternates=tuple(
            Alternate(link.hreflang.strip().replace("_", "-"), href)
            for link in media.alternates
            if (href := url(link.href))
        ),
        videos=tuple(dict.fromkeys(videos)),
    )


def _images(tree: LexborHTMLParser) -> Iterator[str]:
    """One URL for each image, however many sizes and formats it comes in."""
    for node in tree.css("img"):
        attributes = node.attributes
        is_tracking_pixel = attributes.get("width") == attributes.get("height") in ("0", "1")
        if not is_tracking_pixel:
            yield _image_url(attributes) or _picture_url(node)


def _image_url(attributes: dict[str, str | None]) -> str:
    for name in _IMAGE_ATTRIBUTES:
        value = attributes.get(name) or ""
        url = _largest(value) if name.endswith("srcset") else value.strip()
        if url and not url.lower().startswith("data:"):
            return url
    return ""


def _picture_url(image: LexborNode) -> str:
    """For an `img` that has no URL of its own, that of the `source` nearest before it."""
    node = image.prev
    while node is not None and node.tag != "img":
        if node.tag == "source" and (url := _image_url(node.attributes)):
            return url
        node = node.prev
    return ""


def _largest(srcset: str) -> str:
    def size(candidate: tuple[str, str]) -> float:
        number = _SIZE(candidate[1])
        return float(number[1]) if number else 1.0

    largest: tuple[str, str] = max(_CANDIDATE.findall(srcset), key=size, default=("", ""))
    return largest[0]


def _video(thing: dict[str, Any]) -> Video:
    duration = _DURATION(_text(thing, "duration"))
    units = zip(duration.groups("0"), (86400, 3600, 60, 1), strict=True) if duration else ()
    seconds = sum(int(count[:9]) * unit for count, unit in units)
    title = unescape(_text(thing, "name"))
    return Video(
        _text(thing, "thumbnailUrl") or _text(thing, "thumbnail", ("url", "contentUrl")),
        title[: validity.MAX_VIDEO_TITLE],
        unescape(_text(thing, "description"))[: validity.MAX_VIDEO_DESCRIPTION],
        _text(thing, "contentUrl"),
        _text(thing, "embedUrl"),
        seconds if 0 < seconds <= validity.MAX_VIDEO_SECONDS else None,
        w3c_date(_text(thing, "uploadDate")),
    )


def _news(thing: dict[str, Any], things: Things, tree: LexborHTMLParser) -> News:
    reference = _text(thing, "publisher", ("@id",))
    publishers = [_text(other, "name") for other in things if reference and other.get("@id") == reference]
    site_name = tree.css_first('meta[property="og:site_name"]')
    names = [_text(thing, "publisher", ("name",)), *publishers, site_name.attrs.sget("content") if site_name else ""]
    tag = (_text(thing, "inLanguage") or (tree.root.attrs.sget("lang") if tree.root else "")).lower().replace("_", "-")
    language = tag.partition("-")[0]
    if language == "zh":
        language = "zh-tw" if re.search("-(tw|hk|hant)", tag) else "zh-cn"
    return News(
        unescape(next(filter(None, names), "")),
        language,
        w3c_date(_text(thing, "datePublished")) or "",
        unescape(_text(thing, "headline") or _text(thing, "name")),
    )


def _text(thing: dict[str, Any], name: str, inner: Iterable[str] = ("@value", "url")) -> str:
    """A property's first value; of an object, the first of its `inner` properties."""
    value = thing.get(name)
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = next(filter(None, map(value.get, inner)), None)
    return " ".join(value.encode(errors="replace").decode().split()) if isinstance(value, str) else ""
