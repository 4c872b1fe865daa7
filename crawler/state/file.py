"""The state file's tables. Writes are gathered, and saved about once a second."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any, NamedTuple

from crawler.errors import StateError
from crawler.options.crawl import CrawlOptions
from crawler.reasons import Reason
from crawler.rules.lastmod import MINUTE
from crawler.state.migrations import open_state
from crawler.state.rows import COLUMNS, Row, row_from, values_of

_SAVE_EVERY = 1.0  # seconds of work that a kill may cost
_MOST_UNSAVED = 20_000
_TOKEN_BYTES = 64  # by so much may a page shrink because its tokens differ
_NAMES, _SLOTS = ", ".join(COLUMNS), ", ".join("?" * len(COLUMNS))
_STORE = f"REPLACE INTO visits ({_NAMES}) VALUES ({_SLOTS})"
_SET_ASIDE = f"INSERT OR IGNORE INTO replaced ({_NAMES}) VALUES ({_SLOTS})"
_TOUCH = "UPDATE visits SET run = ?, seen = ?, misses = ?, changes = ? WHERE url = ?"
_LISTED = "INSERT INTO listed VALUES (?, ?)"
_HUB = "INSERT OR IGNORE INTO new_hubs VALUES (?)"
_JUNK = "INSERT OR IGNORE INTO new_junk VALUES (?, ?, ?)"
_TEMPORARY = """
    CREATE TEMP TABLE listed (loc TEXT, digest INTEGER);
    CREATE TEMP TABLE new_hubs (url TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TEMP TABLE new_junk (url TEXT PRIMARY KEY, reason, target) WITHOUT ROWID
"""
_HAS_PREFIX = "instr(url, ?) = 1"
_IS_REPLACED = "EXISTS (SELECT 1 FROM replaced WHERE replaced.url = visits.url)"
_IS_REDATED = (
    "EXISTS (SELECT 1 FROM replaced WHERE replaced.url = visits.url AND replaced.lastmod IS NOT visits.lastmod)"
)
_REWRITTEN = """
    SELECT url FROM replaced AS old CROSS JOIN visits AS new USING (url)
    WHERE old.digest NOT IN (0, new.digest)
    AND (new.title IS NOT old.title OR new.title = '' OR new.size < old.size - ?1)
    UNION ALL SELECT url FROM visits WHERE born = ?2 AND status NOT IN (200, 203, 301, 308)
"""
_CHANGES = {
    "added": "FROM newly WHERE loc NOT IN (SELECT loc FROM published)",
    "changed": "FROM published JOIN newly USING (loc) WHERE published.digest NOT IN (0, newly.digest)",
    "removed": "FROM published WHERE loc NOT IN (SELECT loc FROM newly)",
}


class Runs(NamedTuple):
    """The one row of the table `crawl`."""

    run: int
    """The number of this run."""
    resumable: bool
    rules_since: int
    """Rows from before this run were stored under other rules."""
    was_whole: bool
    """The last published run came to every page, so one that it lacks is new."""
    lap_since: int
    """If --max-time cut the last run short: the run since which pages count as seen lately. Otherwise 0."""
    pace: int
    """The requests at once at which the last run ended."""
    skipped_parameters: str
    """The sets of parameters that gave no page in the last run, one a line."""


class StateFile:
    """An open state file. `visits` has the last answer of each URL, and `replaced` those that this run has changed."""

    def __init__(self, path: str, site: str, options: CrawlOptions) -> None:
        self._path = path
        self._db = open_state(path, site, options)
        self._unsaved: dict[str, list[tuple[Any, ...]]] = {
            statement: [] for statement in (_SET_ASIDE, _STORE, _TOUCH, _LISTED, _HUB, _JUNK)
        }
        self._unsaved_urls: set[str] = set()
        self._saved_at = monotonic()
        with self._naming_faults():
            self.runs = Runs(*self._db.execute(f"SELECT {', '.join(Runs._fields)} FROM crawl").fetchone())
            self.is_empty = not self._db.execute("SELECT 1 FROM visits").fetchone()
            self._db.executescript(_TEMPORARY)

    def close(self) -> None:
        try:
            self._save()
        finally:
            self._db.close()

    def row(self, url: str, table: str = "visits") -> Row | None:
        if self.is_empty:
            return None
        if url in self._unsaved_urls:
            self._save()
        values = self._one(f"SELECT {_NAMES} FROM {table} WHERE url = ?", url)
        return row_from(values) if values else None

    def put(self, url: str, row: Row, replaced: Row | None = None) -> None:
        """`replaced` is brought back if this run is not published."""
        self._unsaved[_STORE].append(values_of(url, row))
        if not self.is_empty:
            self._unsaved_urls.add(url)
        if replaced:
            self._unsaved[_SET_ASIDE].append(values_of(url, replaced))

    def touch(self, url: str, row: Row) -> None:
        """Stores only the history of a row whose facts are the same."""
        self._unsaved[_TOUCH].append((row.run, row.seen, row.misses, row.changes, url))
        self._unsaved_urls.add(url)

    def note_listed(self, loc: str, digest: int) -> None:
        self._unsaved[_LISTED].append((loc, digest))
        if len(self._unsaved[_LISTED]) >= _MOST_UNSAVED:
            self._save()

    def note_hub(self, url: str) -> None:
        self._unsaved[_HUB].append((url,))

    def note_junk(self, url: str, reason: Reason, target: str | None) -> None:
        self._unsaved[_JUNK].append((url, reason.value, target))

    def is_hub(self, url: str) -> bool:
        return self._one("SELECT 1 FROM hubs WHERE url = ?", url) is not None

    def junk(self, url: str) -> tuple[Reason, str | None] | None:
        """The verdict that the last published run gave, if it was that of no page of its own."""
        found = self._one("SELECT reason, target FROM junk WHERE url = ?", url)
        return (Reason(found[0]), found[1]) if found else None

    def has_news_of(self, url: str) -> bool:
        if self.is_empty:
            return True
        self._save()
        query = f"SELECT 1 FROM visits WHERE url = ?1 AND born < {self.runs.run} AND NOT {_IS_REPLACED}"
        return self._one(query, url) is None

    def rewritten_urls(self) -> Iterator[str]:
        """The URLs whose answer in this run is more than an edit: it has another title, or none, or has shrunk.

        Also those that are new and have answered with an error or a redirect.
        """
        if self.is_empty:
            return
        self._save()
        with self._naming_faults():
            yield from (url for (url,) in self._db.execute(_REWRITTEN, (_TOKEN_BYTES, self.runs.run)))

    def redate_changes(self, minutes: frozenset[str], now: str) -> list[str]:
        """Gives `now` to this run's changes that are dated in one of `minutes`. Returns their URLs."""
        changes = f"SELECT url, lastmod FROM visits WHERE lastmod_source = 'change' AND (born = ? OR {_IS_REDATED})"
        with self._transaction() as db:
            urls = [url for url, lastmod in db.execute(changes, (self.runs.run,)) if lastmod[:MINUTE] in minutes]
            db.executemany("UPDATE visits SET lastmod = ? WHERE url = ?", ((now, url) for url in urls))
        return urls

    def longest_unseen(self, share: int, often_changed: int) -> Iterator[str]:
        """One in `share` of the URLs that are no hubs and have none of the bits `often_changed`."""
        rest = "FROM visits WHERE url NOT IN (SELECT url FROM hubs) AND NOT changes & ?"
        with self._naming_faults():
            (count,) = self._db.execute(f"SELECT count(*) {rest}", (often_changed,)).fetchone()
            query = f"SELECT url {rest} ORDER BY seen, checksum, url LIMIT ?"  # so each night has all kinds of page
            yield from (url for (url,) in self._db.execute(query, (often_changed, -(-count // share))))

    def save_if_due(self) -> None:
        if monotonic() - self._saved_at >= _SAVE_EVERY:
            self._save()

    def end_unpublished(self) -> None:
        """Takes back what this run has changed, so that the next compares with what was last published."""
        with self._transaction() as db:
            self._take_back("")
            db.execute("DELETE FROM replaced")
            db.execute("UPDATE crawl SET run = run + 1, resumable = 0")

    def end_published(
        self, runs: Runs, unpublished_origins: list[str], deploy_minutes: frozenset[str], queue_changes: bool
    ) -> dict[str, int]:
        """Makes this run the one that the next compares with. Returns the URLs added, changed and removed."""
        with self._transaction() as db:
            self._gather_listed(unpublished_origins)
            changes = {kind: db.execute(f"SELECT count(*) {query}").fetchone()[0] for kind, query in _CHANGES.items()}
            is_first = not db.execute("SELECT 1 FROM published").fetchone()  # the sitemap tells of a whole site
            for query in _CHANGES.values() if queue_changes and not is_first else ():
                db.execute(f"INSERT OR IGNORE INTO unsent SELECT loc {query}")
            db.execute("DROP TABLE published")
            db.execute("ALTER TABLE newly RENAME TO published")
            for table in ("hubs", "junk"):
                db.execute(f"DELETE FROM {table}")
                db.execute(f"INSERT INTO {table} SELECT * FROM new_{table}")
            if not self.is_empty:
                self._forget_unvisited(unpublished_origins)
            for origin in unpublished_origins:
                self._take_back(f"{origin}/")
            db.execute("DELETE FROM replaced")
            # A view changes with the page that it shows, which is no reason to ask for it every night.
            db.execute("UPDATE visits SET changes = 0 WHERE changes AND url IN (SELECT url FROM junk)")
            self._forget_deploy_time(deploy_minutes)
            db.execute(f"UPDATE crawl SET {', '.join(f'{name} = ?' for name in Runs._fields)}", runs)
        return changes

    def unsent(self, after: str, most: int) -> list[str]:
        query = "SELECT loc FROM unsent WHERE loc > ? ORDER BY loc LIMIT ?"
        with self._naming_faults():
            return [loc for (loc,) in self._db.execute(query, (after, most))]

    def mark_sent(self, locs: list[str]) -> None:
        with self._transaction() as db:
            db.executemany("DELETE FROM unsent WHERE loc = ?", zip(locs))

    def _take_back(self, prefix: str) -> None:
        """Undoes this run's changes to the URLs that start with `prefix`."""
        self._db.execute(f"REPLACE INTO visits ({_NAMES}) SELECT {_NAMES} FROM replaced WHERE {_HAS_PREFIX}", (prefix,))
        self._db.execute(f"DELETE FROM visits WHERE born = ? AND {_HAS_PREFIX}", (self.runs.run, prefix))

    def _forget_deploy_time(self, minutes: frozenset[str]) -> None:
        """It was left out of the sitemap, and must not come back once fewer pages share it."""
        if minutes:
            is_in_minutes = f"substr(lastmod, 1, {MINUTE}) IN ({', '.join('?' * len(minutes))})"
            statement = f"UPDATE visits SET lastmod = '' WHERE lastmod_source = 'header' AND {is_in_minutes}"
            self._db.execute(statement, tuple(minutes))

    def _forget_unvisited(self, except_origins: list[str]) -> None:
        elsewhere = f" AND NOT {_HAS_PREFIX}" * len(except_origins)
        prefixes = [f"{origin}/" for origin in except_origins]
        self._db.execute(f"DELETE FROM visits WHERE run < ?{elsewhere}", (self.runs.run, *prefixes))

    def _gather_listed(self, unpublished_origins: Iterable[str]) -> None:
        """Fills the table `newly`. An entry that was kept from the previous sitemap keeps its digest too."""
        db = self._db
        db.execute("CREATE TABLE newly (loc TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID")
        db.execute(
            "INSERT OR IGNORE INTO newly SELECT loc, coalesce(nullif(listed.digest, 0), published.digest, 0)"
            " FROM listed LEFT JOIN published USING (loc) ORDER BY loc"
        )
        on_origin = "loc >= ?1 || '/' AND loc < ?1 || '0'"  # 0 follows the slash
        for origin in unpublished_origins:
            db.execute(f"DELETE FROM newly WHERE {on_origin}", (origin,))
            db.execute(f"INSERT INTO newly SELECT * FROM published WHERE {on_origin}", (origin,))

    def _one(self, query: str, url: str) -> Any:
        try:
            return self._db.execute(query, (url,)).fetchone()
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _save(self) -> None:
        if any(self._unsaved.values()):
            with self._transaction():
                pass

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        """It starts with all that is unsaved."""
        unsaved, self._unsaved = self._unsaved, {statement: [] for statement in self._unsaved}
        self._unsaved_urls.clear()
        with self._naming_faults(), self._db as db:
            db.execute("BEGIN")
            for statement, rows in unsaved.items():
                db.executemany(statement, rows)
            if unsaved[_STORE] or unsaved[_TOUCH]:
                db.execute("UPDATE crawl SET resumable = 1")
            yield db
        self._saved_at = monotonic()

    @contextmanager
    def _naming_faults(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise self._fault(error) from None

    def _fault(self, error: sqlite3.Error) -> StateError:
        return StateError(f"state file {self._path}: {error}")
