"""`check --live`: what each listed URL answers, and where its redirects end."""

import sqlite3
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from typing import NamedTuple

from crawler.api.crawl import visit_each
from crawler.options.read import CheckOptions
from crawler.reasons import FAILURES, Reason
from crawler.results import CrawlFailed, Page
from crawler.sitemap.check.finding import Finding
from crawler.sitemap.check.ledger import Ledger
from crawler.spill.database import rows_of
from crawler.urls import authority_of, origin_of
from crawler.wording import counted

MOST_HOPS = 10  # Googlebot follows no more

_TABLES = """
CREATE TABLE answers (url PRIMARY KEY, status, leads_to, outcome, words, round) WITHOUT ROWID;
CREATE TABLE wanted (origin, url, PRIMARY KEY (origin, url)) WITHOUT ROWID;
"""
_LISTED_REDIRECTS = "SELECT url FROM answers WHERE round = 0 AND leads_to IS NOT NULL"
_NEW_TARGETS = "SELECT leads_to FROM answers WHERE round = ? AND leads_to NOT IN (SELECT url FROM answers)"
_UNANSWERED = "SELECT url FROM wanted WHERE origin = ? AND url NOT IN (SELECT url FROM answers)"


class _Answer(NamedTuple):
    """What one URL gave. `words` complete a sentence that starts with the URL."""

    url: str
    status: int | None
    leads_to: str | None
    outcome: str
    words: str


class LiveCheck:
    """Visits the ledger's URLs, then the targets of their redirects, round by round, so that each is asked for once.

    Requests go only to the site of `home`, which gets the credentials, and to the hosts that the options name.
    """

    def __init__(self, database: sqlite3.Connection, ledger: Ledger, options: CheckOptions, home: str) -> None:
        self._database, self._ledger, self._options, self._home = database, ledger, options, home
        database.executescript(_TABLES)

    async def findings(self) -> AsyncGenerator[Finding]:
        for origin, first in await self._ledger.origins():
            if self._options.allows(self._home, first):
                self._want(self._ledger.urls_of(origin))
            else:
                fault = f"the URLs of {origin}, another site, were not fetched; add --host {authority_of(origin)}"
                yield Finding(*self._ledger.place_of(first), "live", fault, outcome="not-fetched")
        for number in range(MOST_HOPS + 1):
            async with aclosing(self._round(number)) as answers:
                async for answer in answers:
                    if number == 0 and not answer.leads_to and answer.outcome != "indexable":
                        yield self._finding(answer, 0, answer, f"{answer.url} {answer.words}")
            targets = (url for (url,) in self._database.execute(_NEW_TARGETS, (number,)) if url)
            self._want(url for url in targets if self._options.allows(self._home, url))
        async for rows in rows_of(self._database, _LISTED_REDIRECTS):
            for (url,) in rows:
                yield self._redirect_finding(url)

    def _want(self, urls: Iterator[str]) -> None:
        self._database.executemany(
            "INSERT OR IGNORE INTO wanted VALUES (?, ?)", ((origin_of(url), url) for url in urls)
        )

    async def _round(self, number: int) -> AsyncGenerator[_Answer]:
        for (origin,) in self._database.execute("SELECT DISTINCT origin FROM wanted").fetchall():
            async with aclosing(self._visit(origin)) as pages:
                async for page in pages:
                    answer = _answer_of(page)
                    self._database.execute(
                        "INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?, ?, ?)", (*answer, number)
                    )
                    yield answer
        self._database.execute("DELETE FROM wanted")

    async def _visit(self, origin: str) -> AsyncGenerator[Page]:
        def unanswered() -> Iterator[str]:
            return (url for (url,) in self._database.execute(_UNANSWERED, (origin,)))

        try:
            async with aclosing(visit_each(unanswered(), self._options, self._home)) as pages:
                async for page in pages:
                    yield page
        except CrawlFailed as error:  # one host that is down must not hide what the others answer
            for url in unanswered():
                yield Page(url, reason=Reason.UNREACHABLE, detail=str(error))

    def _stored(self, url: str) -> _Answer:
        query = "SELECT url, status, leads_to, outcome, words FROM answers WHERE url = ?"
        if row := self._database.execute(query, (url,)).fetchone():
            return _Answer(*row)
        advice = "" if self._options.allows(self._home, url) else f"; add --host {authority_of(url)}"
        return _Answer(url, None, None, "not-fetched", f"was not fetched{advice}")

    def _redirect_finding(self, url: str) -> Finding:
        first = last = self._stored(url)
        passed: dict[str, int | None] = {}  # each URL on the way, with its status
        while last.leads_to and last.url not in passed and len(passed) < MOST_HOPS:
            passed[last.url] = last.status
            last = self._stored(last.leads_to)
        if last.leads_to:
            fault = "in a loop" if last.url in passed else f"more than {MOST_HOPS} times"
            return self._finding(first, len(passed), last._replace(outcome="error"), f"{url} redirects {fault}")
        statuses = " and then ".join(map(str, dict.fromkeys(passed.values())))
        way = f"HTTP {statuses}, {counted(len(passed), 'hop')}"
        return self._finding(first, len(passed), last, f"{url} redirects to {last.url} ({way}), which {last.words}")

    def _finding(self, first: _Answer, hops: int, last: _Answer, message: str) -> Finding:
        file, line = self._ledger.place_of(first.url)
        return Finding(file, line, "live", message, first.url, first.status, hops, last.url, last.status, last.outcome)


def _answer_of(page: Page) -> _Answer:
    redirects = page.reason in (Reason.REDIRECT, Reason.REDIRECT_LOOP)
    leads_to = page.target if redirects and (page.target or "").startswith(("http://", "https://")) else None
    if page.reason is Reason.REDIRECT_LOOP and page.target is None:
        leads_to = page.url  # a page has no target that is itself
    if page.reason in (None, Reason.NOT_HTML):
        outcome = "indexable"
    elif redirects or page.reason in FAILURES or page.reason is Reason.MISSING_BODY:
        outcome = "error"
    else:
        outcome = "not-indexable"
    return _Answer(page.url, page.status, leads_to, outcome, words_for(page))


def words_for(page: Page) -> str:
    """What is the matter with a page, to follow its URL in a sentence."""
    evidence = f": {page.detail}" if page.detail else ""
    match page.reason:
        case None:
            return "is a live, indexable page"
        case Reason.NOT_HTML:
            return "is a live file"
        case Reason.REDIRECT:
            return f"redirects to {page.target or 'something that is no web address'}"
        case Reason.REDIRECT_LOOP:
            return "redirects in a loop"
        case Reason.NOINDEX:
            return "is marked noindex"
        case Reason.CANONICAL:
            return f"names {page.target or 'another URL'} as its canonical"
        case Reason.ROBOTS:
            return "is banned by robots.txt"
        case Reason.DUPLICATE:
            return f"has the same content as {page.target or 'another page'}"
        case Reason.VIEW:
            return f"is a view of {page.target or 'another page'}, with no content of its own"
        case Reason.BROKEN if page.status:
            return f"answers with HTTP {page.status}"
        case Reason.SOFT_404:
            return "is a soft 404: it gives what the site gives for an address that does not exist"
        case Reason.MISSING_BODY:
            return "answers with a blank page"
        case reason if reason in FAILURES:
            return f"could not be read{evidence or ': ' + reason.meaning.rstrip('.')}"
        case reason:
            # The options that a reason names in brackets are those of `crawl`.
            return f"was left out as {reason}: {reason.meaning.partition(' (--')[0].rstrip('.')}"
