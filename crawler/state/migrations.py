"""The state file's format, its migrations, and the checks that it is ours to use. A refused file is not changed."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path
from zlib import crc32

from crawler.errors import StateError, UsageError
from crawler.options.crawl import CrawlOptions
from crawler.options.output import is_single_file
from crawler.state.rows import COLUMNS
from crawler.version import __version__

APPLICATION_ID = int.from_bytes(b"crwl")
VERSION = 2

# The options that decide what is stored. When one changes, every page is fetched anew.
_RULES = (
    "include exclude no_list whole_site subdomains host any_scheme public_url max_depth drop_param drop_query "
    "keep_param trust search_engine ignore_robots ignore_noindex ignore_nofollow ignore_canonical images hreflang "
    "videos news documents render"
).split()
_CHANGE_THE_DIGEST = ("render", "analyzer")

# A new file starts in format 1 and is migrated, so that each format is written down once.
_FORMAT_1 = f"""
    PRAGMA application_id = {APPLICATION_ID};
    CREATE TABLE crawl (site TEXT NOT NULL, rules TEXT NOT NULL, run INTEGER NOT NULL, resumable INTEGER NOT NULL);
    CREATE TABLE visits (
        url TEXT UNIQUE NOT NULL, run, misses, status, reason, detail, target, noindex, lastmod, title, size, checksum,
        text, digest, etag, last_modified, directives, sets_cookie, extra, nofollow_links, links
    );
    CREATE TABLE published (loc TEXT PRIMARY KEY, digest INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE unsent (loc TEXT PRIMARY KEY) WITHOUT ROWID
"""
_MIGRATIONS = {
    # Old rows count as never seen, so each page is fetched once more under the new rules. Their dates stay.
    2: f"""
        ALTER TABLE crawl ADD COLUMN rules_since INTEGER NOT NULL DEFAULT 1;
        ALTER TABLE crawl ADD COLUMN was_whole INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE crawl ADD COLUMN lap_since INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE crawl ADD COLUMN pace INTEGER NOT NULL DEFAULT 0;
        ALTER TABLE crawl ADD COLUMN skipped_parameters TEXT NOT NULL DEFAULT '';
        ALTER TABLE visits ADD COLUMN seen DEFAULT 0;
        ALTER TABLE visits ADD COLUMN born DEFAULT 0;
        ALTER TABLE visits ADD COLUMN changes DEFAULT 0;
        ALTER TABLE visits ADD COLUMN nofollow DEFAULT '';
        ALTER TABLE visits ADD COLUMN lastmod_source DEFAULT 'header';
        UPDATE visits SET lastmod_source = 'change' WHERE coalesce(last_modified, '') = '';
        UPDATE visits SET noindex = 'noindex' WHERE noindex = 1;
        CREATE TABLE replaced (url TEXT UNIQUE NOT NULL, {", ".join(COLUMNS[1:])});
        CREATE TABLE hubs (url TEXT PRIMARY KEY) WITHOUT ROWID;
        CREATE TABLE junk (url TEXT PRIMARY KEY, reason TEXT NOT NULL, target TEXT) WITHOUT ROWID
    """,
}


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
        db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA page_size = 16384; BEGIN EXCLUSIVE")
        _migrate(db, _version_of(db, site))
        _adopt_rules(db, _rules_of(options))
        db.execute("COMMIT")
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -32000")
    except (sqlite3.Error, StateError, ValueError) as error:
        with closing(db):
            raise StateError(f"state file {path} {_complaint(error)}") from None
    return db


def _version_of(db: sqlite3.Connection, site: str) -> int:
    """Fills an empty file. Raises unless the file is a sound state of this site."""

    def pragma(text: str) -> object:
        return db.execute(f"PRAGMA {text}").fetchone()[0]

    if not pragma("application_id") and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
        _run_script(db, _FORMAT_1)
        db.execute("INSERT INTO crawl VALUES (?, '{}', 1, 0)", (site,))
        return 1
    if pragma("application_id") != APPLICATION_ID:
        raise StateError("is some other program's database; name another file")
    version = int(str(pragma("user_version")))
    if version > VERSION:
        raise StateError(f"has format {version}, newer than this release's {VERSION}; upgrade crawler")
    if version < 1 or pragma("quick_check(1)") != "ok":
        raise ValueError("its check fails")
    (stored_site,) = db.execute("SELECT site FROM crawl").fetchone() or ("",)
    if stored_site != site:
        raise StateError(f"was made for another site, {stored_site}; name another file")
    return version


def _migrate(db: sqlite3.Connection, version: int) -> None:
    for later in range(version + 1, VERSION + 1):
        _run_script(db, f"{_MIGRATIONS[later]}; PRAGMA user_version = {later}")


def _run_script(db: sqlite3.Connection, script: str) -> None:
    for statement in script.split(";"):  # executescript would end the transaction
        db.execute(statement)


def _adopt_rules(db: sqlite3.Connection, rules: dict[str, object]) -> None:
    """What was stored under other rules keeps its dates, but its answers and validators are not used again."""
    stored = json.loads(db.execute("SELECT rules FROM crawl").fetchone()[0])
    if stored == rules:
        return
    # A half-done run was made under the old rules too, so this is a new one.
    db.execute("UPDATE crawl SET rules = ?, run = run + resumable, resumable = 0", (json.dumps(rules),))
    db.execute("UPDATE crawl SET rules_since = run, was_whole = 0, lap_since = 0, skipped_parameters = ''")
    if any(stored.get(name) != rules.get(name) for name in _CHANGE_THE_DIGEST):
        for table in ("visits", "replaced", "published"):
            db.execute(f"UPDATE {table} SET digest = 0")  # unknown, so that the next one is no change


def _rules_of(options: CrawlOptions) -> dict[str, object]:
    """Only those that are set, so that a later release can add options."""
    rules = {name: getattr(options, name) for name in _RULES}
    rules["analyzer"] = options.analyzer and type(options.analyzer).__qualname__
    # A user agent may hold a secret that lets it through a bot wall. A new release is no new agent.
    rules["user_agent"] = crc32(options.user_agent.replace(f"crawler/{__version__}", "crawler").encode())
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
