"""What a crawl does with its memory of earlier runs.

A run that resumes simply starts again, and takes what it has already visited from here instead of from the site. So it
ends as an unbroken run would. After a finished run, the same rows make requests conditional, or spare them altogether.
"""

import logging
from datetime import UTC, datetime
from typing import Self

from crawler.dates import format_moment
from crawler.options.crawl import CrawlOptions
from crawler.results import INCOMPLETE, Page, Reason
from crawler.rules.lastmod import lastmod_after
from crawler.spill.seen import Seen
from crawler.state.file import StateFile
from crawler.state.rows import Row
from crawler.worker.messages import Facts, Validators, Visit

log = logging.getLogger("crawler")

RUNS_TO_KEEP = 3  # a page that fails only for now keeps its entry for this many runs
_HISTORY = 0b1111  # the last four answers
_CHANGED_LATELY = 0b11  # a page that has changed is asked for on the next two nights, and so for as long as it goes on
_NO_ANSWER = INCOMPLETE | {Reason.ROBOTS, Reason.PAGE_LIMIT, Reason.TIME_LIMIT}
_JUNK = (Reason.DUPLICATE, Reason.VIEW, Reason.CANONICAL)


class State:
    """Recalls a URL before its request, and stores the answer after it."""

    def __init__(self, path: str, start: str, options: CrawlOptions) -> None:
        self._options = options
        self._file = file = StateFile(path, start, options)
        self._runs, self._run = file.runs, file.runs.run
        self.unsent, self.mark_sent, self.save_if_due = file.unsent, file.mark_sent, file.save_if_due
        self.pace = file.runs.pace
        self._recalled: dict[str, Row | None] = {}  # the rows of URLs that are under way
        self._replayed: Visit | None = None
        self._due = Seen()
        self._postponed: set[str] = set()
        self._may_keep = True
        self._is_whole = True  # no limit or outage has hidden pages from this run
        self._is_cut = self._has_begun_next_lap = False
        self._last_hub: str | None = None
        if file.runs.resumable:
            log.warning("Resuming the unfinished crawl in %s.", path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def begin(self, site_is_down: bool) -> None:
        """A site that is down from the start fails the run, so that must not count against its pages."""
        self._may_keep = not site_is_down
        for url in self._file.longest_unseen(self._options.revisit, _CHANGED_LATELY) if self._options.revisit else ():
            self._due.add(url)

    def recall(self, url: str, must_ask: bool) -> Visit | Validators | None:
        """An answer that needs no request: this run's, or one that is taken on trust. Or else the validators."""
        row = self._recalled[url] = self._file.row(url)
        if row is None or row.seen < self._runs.rules_since:
            return None
        if row.seen == self._run and not row.misses:
            self._replayed = Visit(row.facts, row.facts.links)
            return self._replayed
        if not must_ask and not row.misses and self._may_trust(url, row):
            return self._on_trust(url, row)
        return row.facts.validators

    def store(self, url: str, visit: Visit) -> Visit:
        """Returns the visit completed from the stored one: after a 304, in an outage, and with its lastmod."""
        old = self._recalled.pop(url) if url in self._recalled else self._file.row(url)
        reason = visit.facts.reason
        if visit is self._replayed:
            return visit
        if old and visit.trusted:
            self._file.touch(url, old._replace(run=self._run))
            return visit
        if old and visit.unchanged:
            changes = (old.changes << 1) & _HISTORY
            self._file.touch(url, old._replace(run=self._run, seen=self._run, misses=0, changes=changes))
            return visit._replace(facts=old.facts, links_to_follow=old.facts.links)
        if reason is Reason.UNREACHABLE and self._may_keep:
            return self._store_miss(url, visit, old)
        if reason is Reason.TIME_LIMIT and old and _is_answer(old):
            self._is_cut = True
            self._file.touch(url, old._replace(run=self._run))
            return self._on_trust(url, old)
        if reason in _NO_ANSWER:
            self._is_cut |= reason is Reason.TIME_LIMIT
            self._is_whole &= reason is Reason.ROBOTS
            return visit
        return self._store_answer(url, visit, old)

    def has_changed(self, url: str) -> bool:
        """Whether this run's answer differs from the last published one, as far as that is known."""
        row = self._file.row(url)
        return row is None or row.born == self._run or self._file.row(url, "replaced") is not None

    def take_postponed(self) -> set[str]:
        """The pages that --max-time had left for last. If time is left for them, they begin the next lap."""
        self._has_begun_next_lap = not self._is_cut
        return self._postponed if self._has_begun_next_lap else set()

    def conclude(self, page: Page, digest: int) -> None:
        """Takes a URL's verdict. The pages through which listed ones were found are the hubs."""
        if page.entry:
            self._file.note_listed(page.entry.loc, digest)
            if page.source and page.source != self._last_hub:
                self._last_hub = page.source
                self._file.note_hub(page.source)
        elif page.reason in _JUNK and page.reason and "?" in page.url:
            self._file.note_junk(page.url, page.reason, page.target)

    def end_unpublished(self) -> None:
        self._file.end_unpublished()

    def end_published(self, unpublished_origins: list[str], pace: int) -> dict[str, int]:
        """Returns the number of URLs added, changed and removed since the last published run."""
        lap_since = 0
        if self._is_cut:
            lap_since = self._runs.lap_since if self._is_in_a_lap else self._run
        elif any((row := self._file.row(url)) and row.seen < self._run for url in self._postponed):
            lap_since = self._run
        runs = self._runs._replace(
            run=self._run + 1, resumable=False, was_whole=self._is_whole, lap_since=lap_since, pace=pace
        )
        return self._file.end_published(runs, unpublished_origins, queue_changes=bool(self._options.indexnow))

    @property
    def _is_in_a_lap(self) -> bool:
        return bool(self._options.max_time and self._runs.lap_since)

    def _may_trust(self, url: str, row: Row) -> bool:
        revisit = self._options.revisit
        if revisit and not self._is_due(url, row, revisit):
            return True
        if self._is_in_a_lap and row.seen >= self._runs.lap_since:
            self._postponed.add(url)
            return True
        return False

    def _is_due(self, url: str, row: Row, revisit: int) -> bool:
        is_overdue = self._run - row.seen >= revisit
        return is_overdue or url in self._due or bool(row.changes & _CHANGED_LATELY) or self._file.is_hub(url)

    def _on_trust(self, url: str, row: Row) -> Visit:
        """A view is taken with its verdict, since what it showed then would look like its own content now."""
        facts = row.facts
        junk = self._file.junk(url) if "?" in url else None
        if junk is None or self._file.is_hub(url):
            return Visit(facts, facts.links, trusted=True)
        same_path = url.partition("?")[0] + "?"
        views = "\n".join(link for link in facts.links.split("\n") if link.startswith(same_path))
        return Visit(Facts(facts.status, junk[0], target=junk[1], title=facts.title), views, trusted=True)

    def _store_miss(self, url: str, visit: Visit, old: Row | None) -> Visit:
        if old is None:  # a row only to count its misses; the previous sitemap may still vouch for it
            self._file.put(url, Row(visit.facts, self._run, seen=0, born=self._run, misses=1))
            self._is_whole = False
            return visit
        is_counted = old.run == self._run and old.misses > 0
        misses = old.misses if is_counted else old.misses + 1
        self._file.touch(url, old._replace(run=self._run, misses=misses))
        if misses > RUNS_TO_KEEP:
            return visit._replace(has_expired=True)
        kept = self._file.row(url, "replaced") or old  # what it said earlier in this run may have been a bad night's
        if kept.facts.reason in (None, Reason.REDIRECT) and (kept is not old or old.born < self._run or not is_counted):
            return Visit(kept.facts, kept.facts.links, visit.seconds, visit.waited, kept_despite=visit.facts)
        return visit

    def _store_answer(self, url: str, visit: Visit, old: Row | None) -> Visit:
        published = old
        if old and old.seen == self._run:  # a second look is compared with what was published, not with the first
            published = self._file.row(url, "replaced") or (old if old.born < self._run else None)
        facts, has_changed = visit.facts, False
        if facts.reason is None:
            was_page = published is not None and published.facts.reason is None
            if published and was_page:
                has_changed = published.facts.digest not in (0, facts.digest)
            if was_page or self._is_new(published):
                stored = published.facts.lastmod if published and was_page else None
                now = format_moment(datetime.now(UTC)) if has_changed or not was_page else ""
                facts = facts._replace(lastmod=lastmod_after(stored, facts.lastmod, bool(now), now))
                visit = visit._replace(facts=facts)
        changes = ((published.changes << 1) | has_changed) & _HISTORY if published else 0
        row = Row(facts, self._run, self._run, old.born if old else self._run, 0, changes)
        self._file.put(url, row, published if published and _differs(published.facts, facts) else None)
        return visit

    def _is_new(self, published: Row | None) -> bool:
        """Whether a URL that is a page now is known not to have been one at the last published run."""
        if published:
            return _is_answer(published) and published.seen >= self._runs.rules_since
        return bool(self._runs.was_whole)


def _is_answer(row: Row) -> bool:
    return row.facts.reason is not Reason.UNREACHABLE


def _differs(one: Facts, other: Facts) -> bool:
    return any(
        getattr(one, name) != getattr(other, name) for name in ("digest", "reason", "target", "noindex", "lastmod")
    )
