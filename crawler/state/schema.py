"""The state file's format, and the checks that it is ours to use. A file that fails them is not written to."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

from crawler.errors import StateError, UsageError
from crawler.options.base import flag_of
from crawler.options.crawl import CrawlOptions
from crawler.options.output import is_single_file

APPLICATION_ID = int.from_bytes(b"crwl")
VERSION = 1
# The fields of a Visit that have a column each.
FACTS = (
    "status reason detail target noindex lastmod title size checksum text digest etag last_modified directives "
    "sets_cookie"
).split()
# The options that decide what is stored or listed.
_RULES = (
    "include exclude no_list whole_site subdomains host any_scheme public_url max_depth drop_param drop_query "
    "ignore_robots ignore_noindex ignore_nofollow ignore_canonical images hreflang videos news documents render"
).split()
_SCHEMA = f"""
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {VERSION};
    CREATE TABLE crawl (site TEXT NOT NULL, rules TEXT NOT NULL, run INTEGER NOT NULL, resumable INTEGER NOT NULL);
    CREATE TABLE visits (url TEXT UNIQUE NOT NULL, run, misses, {", ".join(FACTS)}, extra, nofollow_links, links);
    CREATE TABLE published (loc TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE unsent (loc TEXT PRIMARY KEY) WITHOUT ROWID
"""


def open_state(path: str, site: str, options: CrawlOptions) -> sqlite3.Connection:
    """Locked for as long as it is open."""
    file = Path(path).resolve()
    if not is_single_file(options.output) and file.is_relative_to(Path(options.output).resolve()):
        raise UsageError(f"--state: {path} would be published with the sitemap; put it outside {options.output}")
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        db = sqlite3.connect(file, timeout=0, isolation_level=None)
    except (OSError, sqlite3.Error) as error:
        raise UsageError(f"--state: cannot open {path}: {error}") from None
    try:
        _prepare(db, site, _rules_of(options))
    except (sqlite3.Error, StateError, ValueError) as error:
        with closing(db):
            raise StateError(f"state file {path} {_complaint(error)}") from None
    return db


def _prepare(db: sqlite3.Connection, site: str, rules: dict[str, object]) -> None:
    def pragma(text: str) -> object:
        return db.execute(f"PRAGMA {text}").fetchone()[0]

    pragma("locking_mode = EXCLUSIVE")
    db.execute("PRAGMA page_size = 16384")
    db.execute("BEGIN EXCLUSIVE")
    if not pragma("application_id") and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        for statement in _SCHEMA.split(";"):
            db.execute(statement)
        db.execute("INSERT INTO crawl VALUES (?, ?, 1, 0)", (site, json.dumps(rules)))
    elif pragma("application_id") != APPLICATION_ID:
        raise StateError("is some other program's database; name another file")
    elif pragma("user_version") != VERSION:
        raise StateError(f"has format {pragma('user_version')}, newer than this release's {VERSION}; upgrade crawler")
    elif pragma("quick_check(1)") != "ok":
        raise ValueError("its check fails")
    stored_site, stored_text = db.execute("SELECT site, rules FROM crawl").fetchone() or ("", "")
    stored = json.loads(stored_text)
    if stored_site != site:
        raise StateError(f"was made for another site, {stored_site}; name another file")
    if differing := sorted(name for name in stored | rules if stored.get(name) != rules.get(name)):
        flags = ", ".join(name if name == "analyzer" else flag_of(name) for name in differing)
        raise StateError(f"was made with other rules ({flags}); use the same options, or name another file")
    db.execute("COMMIT")
    db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -32000")


def _rules_of(options: CrawlOptions) -> dict[str, object]:
    """Only those that are set, so that a later release can add options."""
    rules = {name: getattr(options, name) for name in _RULES}
    rules["analyzer"] = options.analyzer and type(options.analyzer).__qualname__
    return {
        name: sorted(value) if isinstance(value, tuple) else value
        for name, value in rules.items()
        if value is not None and value is not False and value != ()
    }


def _complaint(error: Exception) -> str:
    if isinstance(error, StateError):
        return str(error)
    name = getattr(error, "sqlite_errorname", "")
    if name.startswith("SQLITE_BUSY"):
        return "is in use by another run"
    if name.startswith(("SQLITE_READONLY", "SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN")):
        return f"cannot be written: {error}"
    return f"is damaged or no state file ({error}); move it away to start afresh"
