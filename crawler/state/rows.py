"""One URL's row in the state file."""

import json
from dataclasses import asdict
from typing import Any, NamedTuple

from crawler.errors import StateError
from crawler.html.content import Content
from crawler.reasons import Reason
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.urls import origin_of
from crawler.worker.messages import Facts, Validators

COLUMNS = (
    "url run seen born misses changes status reason detail target noindex nofollow lastmod lastmod_source title size "
    "checksum digest etag last_modified directives sets_cookie extra nofollow_links links"
).split()


class Row(NamedTuple):
    """The last answer of a URL, and its history."""

    facts: Facts
    run: int
    """The last run that came to it."""
    seen: int
    """The last run in which it answered; 0 if it never has."""
    born: int
    """The first run that came to it."""
    misses: int = 0
    """Runs in a row in which it was unreachable."""
    changes: int = 0
    """One bit for each of its last answers, the latest lowest: whether the content had changed."""


def values_of(url: str, row: Row) -> tuple[Any, ...]:
    """In the order of COLUMNS. sqlite3 binds None and booleans slowly, so they become "" and numbers."""
    facts = row.facts
    links = f"\n{facts.links}".replace(f"\n{origin_of(url)}/", "\n/")
    return (
        url, row.run, row.seen, row.born, row.misses, row.changes, facts.status,
        facts.reason.value if facts.reason else "", facts.detail, facts.target or "", facts.noindex, facts.nofollow,
        *(facts.lastmod or ("", "")), facts.title, facts.size, facts.checksum, facts.digest,
        *(facts.validators or ("", "", "")), int(facts.sets_cookie), _extra_of(facts), facts.nofollow_links, links,
    )  # fmt: skip


def row_from(values: tuple[Any, ...]) -> Row:
    (
        url, run, seen, born, misses, changes, status, reason, detail, target, noindex, nofollow, lastmod,
        lastmod_source, title, size, checksum, digest, etag, last_modified, directives, sets_cookie, extra,
        nofollow_links, links,
    ) = values  # fmt: skip
    parts = json.loads(extra) if extra else {}
    facts = Facts(
        status=status,
        reason=Reason(reason) if reason else None,
        detail=detail,
        target=target or None,
        noindex=noindex or "",
        nofollow=nofollow,
        lastmod=(lastmod, lastmod_source) if lastmod else None,
        title=title,
        size=size,
        checksum=checksum,
        digest=digest,
        content=_content(parts["content"]) if parts.get("content") else None,
        links=links.replace("\n/", f"\n{origin_of(url)}/")[1:],
        nofollow_links=nofollow_links,
        validators=Validators(etag, last_modified, str(directives)) if etag or last_modified else None,
        sets_cookie=bool(sets_cookie),
        media=_media(parts["media"]) if parts.get("media") else None,
        data=parts.get("data"),
    )
    return Row(facts, run, seen, born, misses, changes)


def _extra_of(facts: Facts) -> str:
    """The parts that few rows have, as JSON."""
    if facts.media is None and facts.content is None and facts.data is None:
        return ""
    media, content = facts.media and asdict(facts.media), facts.content and facts.content._asdict()
    try:
        return json.dumps({"media": media, "content": content, "data": facts.data}, separators=(",", ":"))
    except TypeError as error:
        raise StateError(f"with --state, the analyzer's data must fit JSON: {error}") from None


def _content(parts: dict[str, Any]) -> Content:
    blocks = {int(block): length for block, length in parts["blocks"].items()}
    verbatim = [(masked, unmasked) for masked, unmasked in parts["verbatim"]]
    return Content(**parts)._replace(gists=tuple(parts["gists"]), blocks=blocks, verbatim=verbatim)


def _media(parts: dict[str, Any]) -> Entry:
    return Entry(
        "",
        images=tuple(parts["images"]),
        alternates=tuple(Alternate(**alternate) for alternate in parts["alternates"]),
        videos=tuple(Video(**video | {"tags": tuple(video["tags"])}) for video in parts["videos"]),
        news=parts["news"] and News(**parts["news"]),
    )
