"""What a crawl does with its memory of earlier runs.

A run that resumes simply starts again, and takes what it has already visited from here instead of from the site. So it
ends as an unbroken run would. After a finished run, the same rows make requests conditional, or spare them altogether.
"""

import logging
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Self

from crawler.dates import format_moment
from crawler.options.crawl import CrawlOptions
from crawler.reasons import COPIES, INCOMPLETE, Reason
from crawler.results import Page
from crawler.rules.lastmod import DeployTime, Lastmod, lastmod_after
from crawler.state.file import StateFile
from crawler.state.rows import Row
from crawler.state.schedule import Schedule
from crawler.worker.messages import Facts, Validators, Visit

log = logging.getLogger("crawler")

RUNS_TO_KEEP = 3  # a page that fails only for now keeps its entry for this many runs
_HISTORY = 0b1111  # `Row.changes` keeps the last four answers
_LIMITS = frozenset({Reason.PAGE_LIMIT, Reason.TIME_LIMIT})
_NO_ANSWER = INCOMPLETE | _LIMITS | {Reason.ROBOTS}


class State:
    """Recalls a URL before its request, and stores the answer after it."""

    def __init__(self, path: str, start: str, options: CrawlOptions) -> None:
        self._options = options
        self._file = file = StateFile(path, start, options)
        self._runs, self._run = file.runs, file.runs.run
        self.unsent, self.mark_sent, self.save_if_due = file.unsent, file.mark_sent, file.save_if_due
        self.rewritten_urls = file.rewritten_urls
        self.has_history = not file.is_empty
        self.pace = file.runs.pace
        self.schedule = Schedule(file, options)
        self._recalled: dict[str, Row | None] = {}  # the rows of URLs that are under way
        self._replayed: Visit | None = None
        self._site_is_down = False
        self._is_whole = True  # no limit or outage has hidden pages from this run
        self._deploy_time = DeployTime()  # of this run's replies, whatever dates their pages keep
        self._deploy_minutes: frozenset[str] = frozenset()
        self._skipped_parameters: list[str] = []
        self._last_hub: str | None = None
        if file.runs.resumable:
            log.warning("Resuming the unfinished crawl in %s.", path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def begin(self, site_is_down: bool) -> None:
        """A site that is down from the start fails the run, so that must not count against its pages."""
        self._site_is_down = site_is_down

    def recall(self, url: str, must_ask: bool) -> Visit | Validators | None:
        """An answer that needs no request: this run's, or one that is taken on trust. Or else the validators."""
        row = self._recalled[url] = self._file.row(url)
        if row is None or row.seen < self._runs.rules_since:
            return None
        if row.seen == self._run and not row.misses:
            self._replayed = Visit(row.facts, row.facts.links)
            return self._replayed
        if not must_ask and not row.misses and self.schedule.may_trust(url, row):
            return self._on_trust(url, row)
        return row.facts.validators

    def store(self, url: str, visit: Visit) -> Visit:
        """Returns the visit completed from the stored one: after a 304, in an outage, and with its lastmod."""
        row = self._recalled.pop(url) if url in self._recalled else self._file.row(url)
        reason = visit.facts.reason
        if visit is self._replayed:
            return visit
        if row and visit.trusted:
            self._file.touch(url, row._replace(run=self._run))
            return visit
        if row and visit.unchanged:
            return self._store_not_modified(url, visit, row)
        if reason is Reason.UNREACHABLE and not self._site_is_down:
            return self._store_miss(url, visit, self._before_this_run(url, row))
        if reason in _NO_ANSWER:
            return self._store_no_answer(url, visit, self._before_this_run(url, row))
        return self._store_answer(url, visit, self._before_this_run(url, row))

    def has_news_of(self, url: str) -> bool:
        """Whether `url` is new in this run, or has answered otherwise than in the last published one."""
        return self._file.has_news_of(url)

    def redate_deployed_changes(self) -> Iterator[tuple[str, Lastmod]]:
        """A change whose Last-Modified turns out to be the deploy time gets the present time instead."""
        if self._deploy_time.settle():
            now: Lastmod = _now(), "change"
            yield from ((url, now) for url in self._file.redate_changes(self._deploy_time.minutes, now[0]))

    def conclude(self, page: Page, digest: int, is_pager: bool) -> None:
        """Takes a URL's verdict. The pages through which listed ones were found are the hubs."""
        if page.entry:
            if is_pager:  # even if other pages came to its items first
                self._file.note_hub(page.url)
            self._file.note_listed(page.entry.loc, digest)
            if page.source and page.source != self._last_hub:
                self._last_hub = page.source
                self._file.note_hub(page.source)
        elif page.reason in COPIES and page.reason and "?" in page.url:
            self._file.note_junk(page.url, page.reason, page.target)

    def note_findings(self, deploy_time: DeployTime, skipped_parameters: list[str]) -> None:
        """What the run has learned of the site as a whole. It is stored if the run is published."""
        self._deploy_minutes, self._skipped_parameters = deploy_time.minutes, skipped_parameters

    def end_unpublished(self) -> None:
        self._file.end_unpublished()

    def end_published(self, unpublished_origins: list[str], pace: int) -> dict[str, int]:
        """Returns the number of URLs added, changed and removed since the last published run."""
        runs = self._runs._replace(
            run=self._run + 1,
            resumable=False,
            was_whole=self._is_whole,
            lap_since=self.schedule.open_lap(),
            pace=pace,
            skipped_parameters="\n".join(self._skipped_parameters),
        )
        return self._file.end_published(
            runs, unpublished_origins, self._deploy_minutes, queue_changes=bool(self._options.indexnow)
        )

    def _before_this_run(self, url: str, row: Row | None) -> Row | None:
        """A second look is compared with this, since the first may have been a bad night's."""
        if row is None or row.run < self._run:
            return row
        return self._file.row(url, "replaced") or (row if row.born < self._run else None)

    def _on_trust(self, url: str, row: Row) -> Visit:
        """A view is taken with its verdict, since what it showed then would look like its own content now."""
        facts = row.facts
        junk = self._file.junk(url) if "?" in url else None
        if junk is None or self._file.is_hub(url):
            return Visit(facts, facts.links, trusted=True)
        reason, target = junk
        same_path = url.partition("?")[0] + "?"
        views = "\n".join(link for link in facts.links.split("\n") if link.startswith(same_path))
        return Visit(Facts(facts.status, reason, target=target, title=facts.title), views, trusted=True)

    def _store_not_modified(self, url: str, visit: Visit, row: Row) -> Visit:
        changes = _history(row, has_changed=False)
        self._file.touch(url, row._replace(run=self._run, seen=self._run, misses=0, changes=changes))
        if row.facts.validators:
            self._deploy_time.add_header(row.facts.validators.last_modified)
        return visit._replace(facts=row.facts, links_to_follow=row.facts.links)

    def _store_miss(self, url: str, visit: Visit, before: Row | None) -> Visit:
        """A transient error. For a few runs, the last answer stands in for a page or a redirect."""
        if before is None:  # a row only to count its misses; the previous sitemap may still vouch for it
            self._file.put(url, Row(visit.facts, self._run, seen=0, born=self._run, misses=1))
            self._is_whole = False
            return visit
        misses = before.misses + 1
        self._file.put(url, before._replace(run=self._run, misses=misses), replaced=before)
        if misses > RUNS_TO_KEEP:
            return visit._replace(has_expired=True)
        if before.facts.reason in (None, Reason.REDIRECT):
            return Visit(before.facts, before.facts.links, visit.seconds, visit.waited, kept_despite=visit.facts)
        return visit

    def _store_no_answer(self, url: str, visit: Visit, before: Row | None) -> Visit:
        """A limit or a ban. Only when the time is up does the last answer stand in."""
        reason = visit.facts.reason
        if reason is Reason.TIME_LIMIT:
            self.schedule.note_out_of_time()
            if before and _has_answered(before):
                self._file.put(url, before._replace(run=self._run))
                return self._on_trust(url, before)
        if reason in _LIMITS:
            self._is_whole = False
        return visit

    def _store_answer(self, url: str, visit: Visit, before: Row | None) -> Visit:
        facts = visit.facts
        if facts.lastmod and self.has_history:
            self._deploy_time.add(facts.lastmod)
        if facts.reason is None and (lastmod := self._lastmod_of(facts, before)) != facts.lastmod:
            facts = facts._replace(lastmod=lastmod)
            visit = visit._replace(facts=facts)
        if before is None:
            self._file.put(url, Row(facts, run=self._run, seen=self._run, born=self._run))
            return visit
        changes = _history(before, _has_changed(before.facts, facts))
        row = Row(facts, run=self._run, seen=self._run, born=before.born, changes=changes)
        self._file.put(url, row, replaced=before if _differs(before.facts, facts) else None)
        return visit

    def _lastmod_of(self, page: Facts, before: Row | None) -> Lastmod | None:
        if before and before.facts.reason is None:
            seen_at = _now() if _has_changed(before.facts, page) else None
            return lastmod_after(before.facts.lastmod, page.lastmod, seen_at)
        if self._is_new(before):
            return lastmod_after(None, page.lastmod, _now())
        return page.lastmod

    def _is_new(self, before: Row | None) -> bool:
        """Whether a URL that is a page now is known not to have been one at the last published run."""
        if before:
            return _has_answered(before) and before.seen >= self._runs.rules_since
        return bool(self._runs.was_whole)


def _now() -> str:
    return format_moment(datetime.now(UTC))


def _history(row: Row, has_changed: bool) -> int:
    return ((row.changes << 1) | has_changed) & _HISTORY


def _has_answered(row: Row) -> bool:
    return row.facts.reason is not Reason.UNREACHABLE


def _has_changed(before: Facts, now: Facts) -> bool:
    """Whether a page has other content than before. A stored digest of 0 is unknown."""
    return before.reason is None and now.reason is None and before.digest not in (0, now.digest)


def _differs(one: Facts, other: Facts) -> bool:
    """In a way that could change the sitemap."""
    names = ("digest", "reason", "target", "noindex", "nofollow", "lastmod")
    return any(getattr(one, name) != getattr(other, name) for name in names)
