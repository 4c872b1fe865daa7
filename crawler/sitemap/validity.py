"""What the protocol, its schemas and Google's extensions ask of one entry. Each fault is a plain sentence."""

import re
from collections.abc import Iterator
from datetime import date
from functools import lru_cache

from crawler.options.output import CHANGEFREQS
from crawler.sitemap.codes import LANGUAGES, REGIONS
from crawler.sitemap.entry import Entry, News, Video
from crawler.sitemap.limits import MIN_LENGTH
from crawler.urls import MAX_LENGTH, UNRESERVED, URL_CHARACTERS, without_password

MAX_IMAGES = 1_000
MAX_VIDEO_TITLE = 100
MAX_VIDEO_DESCRIPTION = 2_048
MAX_VIDEO_SECONDS = 28_800
MAX_VIDEO_TAGS = 32
MAX_UPLOADER = 255

_ORIGIN = rf"(?i:https?)://(?:[{UNRESERVED}]+|\[[0-9A-Fa-f:.]+\])(?::[0-9]{{1,5}})?(?![^/?#])"
_PLAIN = rf"[{URL_CHARACTERS}]*+"
_ESCAPED = rf"{_PLAIN}(?:%[0-9A-Fa-f]{{2}}{_PLAIN})*+"
_VALID_START = re.compile(rf"{_ORIGIN}{_ESCAPED}(?:#{_ESCAPED})?").match
_DATE = re.compile(
    r"\d{4}-\d\d-\d\d(?:T(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d+)?(?:Z|[+-](?:(?:0\d|1[0-3]):[0-5]\d|14:00)))?",
    re.ASCII,
).fullmatch
_TIME_PARTS = re.compile(r"(?P<minute>[\d-]{10}T\d\d:\d\d)(?P<seconds>:[\d.]+)?(?P<zone>Z|[+-][\d:]+)?").fullmatch
_HREFLANG = re.compile(r"([A-Za-z]{2})(?:-[A-Za-z]{4})?(?:-([A-Za-z]{2}))?").fullmatch


def faults(entry: Entry) -> list[str]:
    """Empty if the entry is valid."""
    found = url_faults("loc", entry.loc)
    if not found and not MIN_LENGTH <= len(entry.loc) <= MAX_LENGTH:
        found.append(f"loc has {len(entry.loc):,} characters, and must have {MIN_LENGTH} to {MAX_LENGTH:,}")
    if entry.lastmod is not None:
        found += date_faults("lastmod", entry.lastmod)
    if entry.changefreq is not None and entry.changefreq not in CHANGEFREQS:
        found.append(f"changefreq {shown(entry.changefreq)} is not one of {', '.join(CHANGEFREQS)}")
    if entry.priority is not None and not 0 <= entry.priority <= 1:
        found.append(f"priority {entry.priority} is not from 0.0 to 1.0")
    if entry.images or entry.alternates or entry.videos or entry.news:
        found += _extension_faults(entry)
    return found


def url_faults(name: str, url: str) -> list[str]:
    valid = _VALID_START(url)
    if valid is None:
        has_user = re.match(r"(?i:https?)://[^/?#]*@", url)
        fault = "holds a user name or password" if has_user else "is not an absolute http or https URL"
        return [f"{name} {shown(url)} {fault}"]
    if valid.end() < len(url):
        return [f"{name} {shown(url)} holds {url[valid.end()]!r}, which must be percent-encoded"]
    return []


def date_faults(name: str, text: str) -> list[str]:
    """Only the forms that both W3C Datetime and the schema accept are valid."""
    if not _DATE(text):
        return [f"{name} {shown(text)} {_date_advice(text)}"]
    try:
        date.fromisoformat(text[:10])
    except ValueError:
        return [f"{name} {shown(text)} is not a day of the calendar"]
    return []


def _date_advice(text: str) -> str:
    parts = _TIME_PARTS(text)
    absent = [part for part in ("seconds", "zone") if not parts[part]] if parts else []
    if parts and absent:
        mended = f"{parts['minute']}{parts['seconds'] or ':00'}{parts['zone'] or 'Z'}"
        missing = f"its {' and '.join(absent)} {'is' if absent == ['zone'] else 'are'} missing"
        if _DATE(mended):
            return f"is incomplete: {missing}; write a time with its zone and seconds, like {mended}"
    return "is not a date like 2024-05-06, or a time with its zone like 2024-05-06T07:08:09Z"


@lru_cache(maxsize=1024)
def is_hreflang(code: str) -> bool:
    """A language, then optionally a script and a region; or x-default."""
    parts = _HREFLANG(code)
    if parts is None:
        return code.lower() == "x-default"
    return parts[1].lower() in LANGUAGES and (parts[2] is None or parts[2].upper() in REGIONS)


def video_faults(video: Video, page_loc: str) -> list[str]:
    return [f"video {fault}" for fault in _video_faults(video, page_loc)]


def news_faults(news: News) -> list[str]:
    """The article's age is not judged: rules here have no clock."""
    found = [f"news {name} is missing" for name, value in _texts(news) if not value.strip()]
    if news.language.strip() and not re.fullmatch("zh-cn|zh-tw|[a-z]{2,3}", news.language):
        found.append(f"news language {shown(news.language)} is not two or three small letters, zh-cn or zh-tw")
    if news.publication_date.strip():
        found += date_faults("news publication_date", news.publication_date)
    return found


def shown(value: object) -> str:
    """A value as a message quotes it: short, on one line, and without any password."""
    text = without_password(repr(value) if not isinstance(value, str) else value)
    text = text if len(text) <= 120 else f"{text[:120]}..."
    return repr(text) if isinstance(value, str) else text


def _texts(news: News) -> list[tuple[str, str]]:
    return [(name, getattr(news, name)) for name in ("name", "language", "publication_date", "title")]


def _extension_faults(entry: Entry) -> Iterator[str]:
    if len(entry.images) > MAX_IMAGES:
        yield f"there are {len(entry.images):,} images, and a URL may have {MAX_IMAGES:,}"
    for image in entry.images:
        yield from url_faults("image", image)
    href_of: dict[str, str] = {}
    for link in entry.alternates:
        if not is_hreflang(link.hreflang):
            yield f"hreflang {shown(link.hreflang)} is not a language code such as de, en-GB or zh-Hans, or x-default"
        elif href_of.setdefault(link.hreflang.lower(), link.href) != link.href:
            yield f"hreflang {shown(link.hreflang)} names two different URLs"
        yield from url_faults("hreflang href", link.href)
    for video in entry.videos:
        yield from video_faults(video, entry.loc)
    if entry.news:
        yield from news_faults(entry.news)


def _video_faults(video: Video, page_loc: str) -> Iterator[str]:
    for name in ("thumbnail_loc", "title", "description"):
        if not getattr(video, name).strip():
            yield f"{name} is missing"
    if not (video.content_loc or video.player_loc):
        yield "needs a content_loc or a player_loc"
    for name in ("thumbnail_loc", "content_loc", "player_loc", "uploader_info"):
        if url := getattr(video, name):
            yield from url_faults(name, url)
            if url == page_loc and name in ("content_loc", "player_loc"):
                yield f"{name} must not be the page's own URL"
    for name, most in (("title", MAX_VIDEO_TITLE), ("description", MAX_VIDEO_DESCRIPTION), ("uploader", MAX_UPLOADER)):
        if (length := len(getattr(video, name) or "")) > most:
            yield f"{name} has {length:,} characters, and may have {most:,}"
    for name, least, most in (("duration", 1, MAX_VIDEO_SECONDS), ("rating", 0, 5), ("view_count", 0, 10**18)):
        if (number := getattr(video, name)) is not None and not least <= number <= most:
            yield f"{name} {number} is not from {least} to {most:,}"
    for name in ("publication_date", "expiration_date"):
        if (moment := getattr(video, name)) is not None:
            yield from date_faults(name, moment)
    if len(video.tags) > MAX_VIDEO_TAGS:
        yield f"has {len(video.tags):,} tags, and may have {MAX_VIDEO_TAGS}"
    if video.uploader_info and not video.uploader:
        yield "uploader_info needs an uploader"
    for name, words, kind in (
        ("restriction", REGIONS, "country codes such as IE GB"),
        ("platform", {"web", "mobile", "tv"}, "web, mobile or tv"),
    ):
        if (listed := getattr(video, name)) is None:
            continue
        if listed and not words >= set(listed.split(" ")):
            yield f"{name} {shown(listed)} is not a list of {kind}, with spaces between"
        if getattr(video, f"{name}_relationship") not in ("allow", "deny"):
            yield f"{name} needs a relationship of allow or deny"
