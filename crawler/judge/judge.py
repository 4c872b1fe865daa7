"""The judge: takes each answer as it comes, and says which URLs are listed once the crawl has seen all pages.

The listing rules are in `Judge.record_of`, where one answer is enough, and in `Judge.reason`, where it is not.
"""

from collections.abc import Callable, Iterator

from crawler.judge.addresses import Addresses
from crawler.judge.entries import Entries
from crawler.judge.hreflang import with_sound_hreflang
from crawler.judge.jobs import Job, Role
from crawler.judge.members import Junk
from crawler.judge.novelty import Finding
from crawler.judge.observer import Observer
from crawler.judge.pointers import Pointer, Pointers
from crawler.judge.records import Record, Records, flat_record
from crawler.judge.soft404 import Soft404s
from crawler.judge.survey import Survey, Traps
from crawler.options.crawl import CrawlOptions
from crawler.reasons import NOT_REACHED, Reason
from crawler.results import Page
from crawler.rules.scope import Scope
from crawler.worker.messages import Visit


class Judge:
    """Listed, or why not.

    `compares` is False where each URL is judged by itself. `has_file` tells whether a URL of a build folder exists.
    """

    def __init__(
        self, scope: Scope, options: CrawlOptions, compares: bool, has_file: Callable[[str], bool] | None
    ) -> None:
        self._scope, self._options, self._compares = scope, options, compares
        self.addresses = Addresses(options)
        self.records, self.pointers = Records(), Pointers()
        self.soft_404s = Soft404s(self.addresses)
        self.observer = Observer(self.addresses, self.soft_404s, self.pointers)
        self.entries = Entries(scope, options, has_file)
        self.has_news = False
        """An answer has come in since the last survey."""
        self.hints: list[str] = []
        self._survey: Survey | None = None
        self._void_links: dict[str, str] = {}  # from target to source

    def observe(self, job: Job, visit: Visit, search_engine_ban: str | None) -> tuple[Record, Finding]:
        """Keeps the answer until its verdict is due, and says what it has added to the crawl."""
        record = self.record_of(job, visit, search_engine_ban)
        if job[1].role is Role.FIRST:
            self.records.add(record)
            if record.lastmod:
                self.entries.deploy_time.add(record.lastmod)
        else:
            self.records.revise(record)
            self.pointers[record.url] = Pointer()  # forgets where the first answer pointed
        self.has_news = True
        return record, self.observer.observe(job, visit, record)

    def record_of(self, job: Job, visit: Visit, search_engine_ban: str | None = None) -> Record:
        """The rules that need only one answer. Whatever they say of a page, its links are still followed."""
        facts = visit.facts
        if facts.reason:  # it is no page at all
            reason, detail = facts.reason, facts.detail
        elif facts.noindex:
            reason, detail = Reason.NOINDEX, facts.noindex
        elif search_engine_ban:
            reason, detail = Reason.ROBOTS, search_engine_ban
        else:
            reason, detail = None, facts.detail
        return flat_record(job, visit, reason, detail, self.addresses.stem(job[0]))

    def verdicts(self) -> Iterator[tuple[Page, Record]]:
        """A page for each answer: with a sitemap entry if it is listed, and with a reason if it is not."""

        def each() -> Iterator[tuple[Page, Record]]:
            return ((self._page(record, self.reason(record)), record) for record in self.records)

        self.hints += self.entries.settle_dates()
        return with_sound_hreflang(each, self.hints) if self._options.hreflang else each()

    def reason(self, record: Record) -> Reason | None:
        """Why a URL gets no new entry, or None. The first rule that applies gives the reason."""
        if reason := self._own_reason(record):
            return reason
        if junk := self._junk(record):
            return junk.reason
        if not self._scope.lists(record.url):  # by --no-list, --list-only or --include
            return Reason.NO_LIST
        if record.source and self._void_links.get(record.url) == record.source:
            return Reason.UNLINKED
        return None

    def provisional(self, record: Record) -> Page:
        """The page as it stands before it has been compared with others."""
        reason = record.reason or (None if self._scope.lists(record.url) else Reason.NO_LIST)
        return self._page(record, reason)

    def void_link(self, source: str, target: str) -> None:
        """`source` led to `target` only in passing, as to a maintenance page."""
        self._void_links[target] = source

    def begin_survey(self, traps: Traps) -> tuple[Survey, Iterator[None]]:
        """A new comparison of all answers, and the steps that carry it out. Without a reason for doubt it has none."""
        if self._survey:
            self._survey.close()
        self.has_news = False
        clues = self.observer.clues(traps, self._compares)
        self._survey = survey = Survey(clues, self.addresses, self.soft_404s, self._scope.lists, self._compares)

        def steps() -> Iterator[None]:
            if clues.stems or clues.titles or traps.shapes or self.soft_404s or not self.observer.all_plain:
                for record in self.records:
                    if not survey.is_beyond_doubt(record):
                        survey.take(record, self._own_reason(record))
                    yield
                yield from survey.finish()

        return survey, steps()

    def close(self) -> None:
        for part in (self.records, self.pointers, self.entries, self._survey):
            if part is not None:
                part.close()

    def _own_reason(self, record: Record) -> Reason | None:
        """The rules that go by a URL's answer and by where that leads, and so come before any comparison."""
        if record.reason is Reason.REDIRECT and self.pointers.redirects_for_ever(record.url):
            return Reason.REDIRECT_LOOP
        if self.soft_404s.matches(record):
            return Reason.SOFT_404
        if record.reason:  # from `record_of`
            return record.reason
        names_another_page = record.target not in (None, record.url)
        if names_another_page and not self._canonical_flaw(record):
            return Reason.CANONICAL
        return None

    def _junk(self, record: Record) -> Junk | None:
        """What the last survey has found against a page: that it is a duplicate, a view or part of a trap."""
        return self._survey.comparison.junk(record.url) if self._survey else None

    def _canonical_flaw(self, record: Record) -> str | None:
        return self.pointers.canonical_flaw(record.url, record.target) if record.target else None

    def _page(self, record: Record, reason: Reason | None) -> Page:
        page = record.page(reason)
        if reason or record.target:
            page.target, page.detail = self._evidence(record, reason)
        if reason is None:
            page.entry, page.kept = self.entries.make(record), record.kept
        elif reason in NOT_REACHED:
            self._keep_previous_entry(page, record)
        return page

    def _keep_previous_entry(self, page: Page, record: Record) -> None:
        """A published page that could not be reached stays listed for now."""
        if entry := self.entries.stand_in_for(record):
            page.kept = page.reason is Reason.UNREACHABLE  # running out of --max-time is no fault of the page
            page.reason = None
            page.entry = entry
            page.detail = f"kept from the previous sitemap: {page.detail}"

    def _evidence(self, record: Record, reason: Reason | None) -> tuple[str | None, str]:
        """The page that a URL with this verdict points to or stands for, and the detail."""
        target = record.target if record.target != record.url else None
        if reason is Reason.SOFT_404:
            return None, f"HTTP {record.status}, but it says what the site says for an address that does not exist"
        if reason is Reason.UNLINKED:
            return target, f"{record.source} led to it only for a while"
        if record.reason is None and reason and (junk := self._junk(record)):
            return junk.stands_for, junk.detail
        if reason is Reason.CANONICAL:
            return target, record.detail or f'<link rel="canonical" href="{target}">'
        if record.reason is None and target:
            return target, f"void canonical: {self._canonical_flaw(record)}"
        return target, record.detail
