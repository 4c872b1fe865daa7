"""The faults that show only across entries and files: duplicates and missing hreflang return links."""

import sqlite3
from collections.abc import AsyncIterator, Iterable, Iterator

from crawler.sitemap.check.finding import Finding
from crawler.sitemap.entry import Entry
from crawler.sitemap.validity import shown
from crawler.spill.database import execute, rows_of
from crawler.urls import origin_of

TABLES = """
CREATE TABLE pages (url, file, line, purpose, in_scope);
CREATE TABLE links (page, href, same_origin, file, line);
"""
_REPEATED = """
SELECT url, file, line, purpose FROM pages
WHERE url IN (SELECT url FROM pages GROUP BY url HAVING count(*) > 1) ORDER BY url, rowid
"""
_UNANSWERED = """
SELECT page, href, file, line, EXISTS (SELECT 1 FROM pages WHERE url = link.href) AS listed FROM links AS link
WHERE NOT EXISTS (SELECT 1 FROM links WHERE page = link.href AND href = link.page) AND (listed OR same_origin)
ORDER BY rowid
"""


class Ledger:
    """Where each URL and each hreflang link stands, in a database. It takes URLs in their one spelling."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.files: list[str] = []
        """The last is the one being read."""
        self._pages: list[tuple[str, int, int, int, bool]] = []
        self._links: list[tuple[str, str, bool, int, int]] = []

    def add_plain(self, urls_and_lines: Iterable[tuple[str, int]]) -> None:
        self._database.executemany(f"INSERT INTO pages VALUES (?, {len(self.files) - 1}, ?, 0, 1)", urls_and_lines)

    def add(self, url: str, entry: Entry, line: int, in_scope: bool, hrefs: Iterable[str]) -> None:
        """The entry counts from the next `flush` on."""
        file, origin = len(self.files) - 1, origin_of(url) + "/"
        self._pages.append((url, file, line, _purpose_of(entry), in_scope))
        self._links += [(url, href, href.startswith(origin), file, line) for href in hrefs if href != url]

    def flush(self) -> None:
        self._database.executemany("INSERT INTO pages VALUES (?, ?, ?, ?, ?)", self._pages)
        self._database.executemany("INSERT INTO links VALUES (?, ?, ?, ?, ?)", self._links)
        self._pages, self._links = [], []

    async def findings(self) -> AsyncIterator[list[Finding]]:
        """Call it once, after the last URL was added."""
        await execute(self._database, "CREATE INDEX by_url ON pages (url)")
        await execute(self._database, "CREATE INDEX by_page ON links (page, href)")
        current, firsts = "", dict[tuple[str, int], str]()
        async for rows in rows_of(self._database, _REPEATED):
            found = []
            for url, file, line, purpose in rows:
                if url != current:
                    current, firsts = url, {}
                if first := firsts.get(("file", file)) or firsts.get(("purpose", purpose)):
                    found.append(Finding(self.files[file], line, "duplicate", f"{shown(url)} is already at {first}"))
                firsts.setdefault(("file", file), f"line {line}")
                firsts.setdefault(("purpose", purpose), f"{self.files[file]}:{line}")
            yield found
        async for rows in rows_of(self._database, _UNANSWERED):
            yield [self._unanswered(*row) for row in rows]

    async def origins(self) -> list[tuple[str, str]]:
        """The origins of the URLs that keep the location rule, each with one of its URLs."""
        origin = "substr(url, 1, 7 + instr(substr(url, 9), '/'))"
        query = f"SELECT {origin} AS origin, min(url) FROM pages WHERE in_scope GROUP BY origin"
        return (await execute(self._database, query)).fetchall()

    def urls_of(self, origin: str) -> Iterator[str]:
        query = "SELECT DISTINCT url FROM pages WHERE in_scope AND url >= ?1 || '/' AND url < ?1 || '0'"  # 0 follows /
        return (url for (url,) in self._database.execute(query, (origin,)))

    def place_of(self, url: str) -> tuple[str, int]:
        """The file and line where it is first listed."""
        file, line = self._database.execute("SELECT file, line FROM pages WHERE url = ? LIMIT 1", (url,)).fetchone()
        return self.files[file], line

    def _unanswered(self, page: str, href: str, file: int, line: int, listed: bool) -> Finding:
        fault = "has no return link" if listed else "is not in the sitemap, so it has no return link"
        return Finding(self.files[file], line, "hreflang", f"the alternate {shown(href)} {fault} to {shown(page)}")


def _purpose_of(entry: Entry) -> int:
    """Sites list a page again in a sitemap of its own for news, videos or images, as Google suggests."""
    if entry.news:
        return 3
    if entry.videos:
        return 2
    return 1 if entry.images else 0
