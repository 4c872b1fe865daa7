"""`--state`: the last visit to each URL.

A run that resumes simply starts again, and takes what this run has already visited from here instead of from the
site. So it ends as an unbroken run would. After a finished run, the same rows make requests conditional.
"""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from time import monotonic
from typing import Any, Self

from crawler.dates import format_moment, parse_moment
from crawler.errors import StateError
from crawler.options.crawl import CrawlOptions
from crawler.results import INCOMPLETE, Reason
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.state.schema import FACTS, open_state
from crawler.urls import origin_of
from crawler.worker.messages import EXPIRED, Note, Visit

log = logging.getLogger("crawler")

RUNS_TO_KEEP = 3  # a page that fails only for now keeps its entry for this many runs
_SAVE_EVERY = 1.0
_NOT_VISITS = INCOMPLETE | {Reason.ROBOTS, Reason.PAGE_LIMIT}
_COLUMNS = f"url, run, misses, links, nofollow_links, extra, {', '.join(FACTS)}"
# sqlite3 binds None and booleans several times slower than text and integers, so rows hold "" for NULL.
_VALUES = {"misses": "0"} | dict.fromkeys(("extra", "reason", "target", "lastmod", "text"), "nullif(?, '')")
_SLOTS = ", ".join(_VALUES.get(name, "?") for name in _COLUMNS.split(", "))
_STORE = f"REPLACE INTO visits ({_COLUMNS}) VALUES ({_SLOTS})"


class State:
    def __init__(self, path: str, start: str, options: CrawlOptions) -> None:
        self._path = path
        self._db = open_state(path, start, options)
        self._rows: list[tuple[Any, ...]] = []
        self._confirmed: list[tuple[int, int, str]] = []
        self._listed: list[tuple[str, int]] = []
        self._lent: dict[str, tuple[int, int, Visit]] = {}  # run, misses and visit as stored, for URLs under way
        self._saved_at = monotonic()
        with self._naming_faults():
            (self._run,) = self._db.execute("SELECT run FROM crawl").fetchone()
            self._is_new = not self._db.execute("SELECT 1 FROM visits").fetchone()
            self._db.execute("CREATE TEMP TABLE listed (loc TEXT, digest INTEGER)")
            if self._db.execute("SELECT resumable FROM crawl").fetchone()[0]:
                log.warning("Resuming the unfinished crawl in %s.", path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        try:
            self._save()
        finally:
            self._db.close()

    def recall(self, url: str, wants_text: bool) -> Visit | Note | None:
        """This run's visit, or the validators of an earlier one."""
        if not (stored := self._stored(url)):
            return None
        self._lent[url] = run, misses, visit = stored
        if wants_text and visit.text is None and visit.reason is None:
            return None
        if run == self._run and not misses:
            return visit
        return Note(visit.etag, visit.last_modified, visit.directives, wants_text)

    def reconcile(self, url: str, visit: Visit, may_keep: bool) -> Visit:
        """Stores a visit. Returns it completed from the stored one: after a 304, in an outage, and for lastmod."""
        run, misses, old = self._lent.pop(url, None) or self._stored(url) or (0, 0, None)
        if visit is old:
            return visit
        if old and visit.status == 304 and visit.reason is None:
            self._confirmed.append((self._run, 0, url))
            old.status, old.waited = 304, visit.waited
            return old
        if visit.reason is Reason.UNREACHABLE and may_keep:
            misses += run != self._run or not misses
            self._confirmed.append((self._run, misses, url))
            if old is None:  # a row only to count its misses; the previous sitemap may still vouch for it
                self._rows.append(self._row(url, visit))
            elif misses > RUNS_TO_KEEP:
                return replace(visit, fault=EXPIRED)
            elif old.reason in (None, Reason.REDIRECT):
                return replace(old, status=visit.status, detail=f"kept from an earlier run: {visit.detail}")
        if visit.reason in _NOT_VISITS:
            return visit
        if old and old.reason is None and visit.reason is None:
            visit.lastmod = old.lastmod if old.digest == visit.digest else _later(visit.lastmod, old.lastmod)
        self._rows.append(self._row(url, visit))
        return visit

    def listed(self, loc: str, digest: int) -> None:
        self._listed.append((loc, digest))
        if len(self._listed) >= 20_000:
            self._save()

    def save_if_due(self) -> None:
        if monotonic() - self._saved_at >= _SAVE_EVERY:
            self._save()

    def end_unpublished(self) -> None:
        """The next run asks the site afresh, and still compares with what was last published."""
        with self._saving():
            self._db.execute("UPDATE crawl SET run = run + 1, resumable = 0")

    def end_published(self, queue_changes: bool) -> dict[str, int]:
        with self._saving():
            run = self._db.execute
            run("CREATE TABLE newly (loc TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID")
            # An entry kept from the previous sitemap has no digest of its own.
            run(
                "INSERT OR IGNORE INTO newly SELECT loc, iif(listed.digest, listed.digest, ifnull(published.digest, 0))"
                " FROM listed LEFT JOIN published USING (loc) ORDER BY loc"
            )
            queries = {
                "added": "FROM newly WHERE loc NOT IN (SELECT loc FROM published)",
                "changed": "FROM published JOIN newly USING (loc) WHERE published.digest NOT IN (0, newly.digest)",
                "removed": "FROM published WHERE loc NOT IN (SELECT loc FROM newly)",
            }
            changes = {kind: run(f"SELECT count(*) {query}").fetchone()[0] for kind, query in queries.items()}
            for query in queries.values() if queue_changes else ():
                run(f"INSERT OR IGNORE INTO unsent SELECT loc {query}")
            run("DROP TABLE published")
            run("ALTER TABLE newly RENAME TO published")
            if not self._is_new:
                run("DELETE FROM visits WHERE run < ?", (self._run,))
            run("UPDATE crawl SET run = run + 1, resumable = 0")
        return changes

    def unsent(self, after: str, most: int) -> list[str]:
        query = "SELECT loc FROM unsent WHERE loc > ? ORDER BY loc LIMIT ?"
        with self._naming_faults():
            return [loc for (loc,) in self._db.execute(query, (after, most))]

    def mark_sent(self, locs: list[str]) -> None:
        with self._saving():
            self._db.executemany("DELETE FROM unsent WHERE loc = ?", zip(locs))

    def _save(self) -> None:
        if self._rows or self._confirmed or self._listed:
            with self._saving():
                pass

    @contextmanager
    def _saving(self) -> Iterator[None]:
        """One transaction, which starts with all that is pending."""
        rows, confirmed, listed = self._rows, self._confirmed, self._listed
        self._rows, self._confirmed, self._listed = [], [], []
        with self._naming_faults(), self._db as db:
            db.execute("BEGIN")
            db.executemany(_STORE, rows)
            db.executemany("UPDATE visits SET run = ?, misses = ? WHERE url = ?", confirmed)
            db.executemany("INSERT INTO listed VALUES (?, ?)", listed)
            if rows or confirmed:
                db.execute("UPDATE crawl SET resumable = 1")
            yield
        self._saved_at = monotonic()

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _fault(self, error: sqlite3.Error) -> StateError:
        return StateError(f"state file {self._path}: {error}")

    def _row(self, url: str, visit: Visit) -> tuple[Any, ...]:
        """The values for _STORE. FACTS are spelled out, in their order, for speed."""
        extra = ""
        if visit.media or visit.data is not None:
            try:
                extra = json.dumps({"media": visit.media and asdict(visit.media), "data": visit.data})
            except TypeError as error:
                raise StateError(f"with --state, the analyzer's data must fit JSON: {error}") from None
        links = f"\n{visit.links}".replace(f"\n{origin_of(url)}/", "\n/")
        reason, text = visit.reason and visit.reason.value, visit.text
        return (
            url, self._run, links, visit.nofollow_links, extra, visit.status, reason or "", visit.detail,
            visit.target or "", +visit.noindex, visit.lastmod or "", visit.title, visit.size, visit.checksum,
            "" if text is None else text, visit.digest, visit.etag, visit.last_modified, visit.directives,
            +visit.sets_cookie,
        )  # fmt: skip

    def _stored(self, url: str) -> tuple[int, int, Visit] | None:
        if self._is_new:
            return None
        try:
            row = self._db.execute(f"SELECT {_COLUMNS} FROM visits WHERE url = ?", (url,)).fetchone()
        except sqlite3.Error as error:
            raise self._fault(error) from None
        if row is None:
            return None
        _, run, misses, links, nofollow_links, extra, *facts = row
        visit = Visit(**dict(zip(FACTS, facts, strict=True)))
        visit.reason = visit.reason and Reason(visit.reason)
        visit.links, visit.nofollow_links = links.replace("\n/", f"\n{origin_of(url)}/")[1:], nofollow_links
        if extra:
            parts = json.loads(extra)
            visit.media, visit.data = parts["media"] and _media(parts["media"]), parts["data"]
        return run, misses, visit


def _later(evidence: str | None, stored: str | None) -> str:
    """The lastmod of a page whose content has changed: its own word if that moved on, else when we saw the change."""
    new, old = parse_moment(evidence or ""), parse_moment(stored or "")
    return evidence if evidence and new and (not old or new > old) else format_moment(datetime.now(UTC))


def _media(parts: dict[str, Any]) -> Entry:
    return Entry(
        "",
        images=tuple(parts["images"]),
        alternates=tuple(Alternate(**alternate) for alternate in parts["alternates"]),
        videos=tuple(Video(**video | {"tags": tuple(video["tags"])}) for video in parts["videos"]),
        news=parts["news"] and News(**parts["news"]),
    )
