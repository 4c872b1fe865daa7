"""The judge: takes each visit as it comes, and gives every verdict once the crawl has seen all pages.

A new listing rule goes into `own_reason` if one page's answer is enough for it, and into `Survey` if it compares pages.
"""

from collections import Counter
from collections.abc import Iterator

from crawler.judge.addresses import Addresses, stem_of
from crawler.judge.identifiers import Identifiers
from crawler.judge.jobs import START, Job, Role
from crawler.judge.novelty import Finding, Novelty
from crawler.judge.pointers import DEAD_ENDS, Pointer, Pointers
from crawler.judge.records import Record, Records, record_of
from crawler.judge.soft404 import Soft404s
from crawler.judge.survey import Clues, Survey, Traps, title_key
from crawler.options.crawl import CrawlOptions
from crawler.results import NOT_REACHED, Reason
from crawler.rules.scope import Scope
from crawler.spill.hashes import Repeats
from crawler.spill.seen import Seen
from crawler.urls import origin_of
from crawler.worker.messages import Visit

_PLAIN_PAGE, _NO_PAGE, _DEAD_END = Finding(is_page=True), Finding(), Finding(is_dead_end=True)
DOUBTFUL_DEPTH = 12  # honest pages are seldom this many links from the start; an endless chain soon is
_SMALL_SET = 50_000  # URLs that a side set holds in its quick form


class Judge:
    """Listed, or why not. `compares` is False where each URL is to be judged by itself."""

    def __init__(self, scope: Scope, options: CrawlOptions, compares: bool) -> None:
        self._scope, self._compares = scope, compares
        self.addresses = Addresses(options)
        self.records, self.pointers = Records(), Pointers()
        self.novelty, self.soft_404s = Novelty(), Soft404s()
        self.has_news = False
        """An answer has come in since the last survey."""
        self.some_not_reached = False
        """Pages behind those may be fine, though no link to them was seen."""
        self.all_plain = True
        """So far every URL is an ordinary page."""
        self._stems, self._titles = Repeats(), Repeats()
        self._canonicals, self._endorsed, self._trusted = Seen(_SMALL_SET), Seen(_SMALL_SET), Seen(_SMALL_SET)
        self._barren = Seen(_SMALL_SET)
        self._identifiers = Identifiers()
        self._controls: dict[str, list[Record]] = {}
        self._pages = Counter[str]()
        self._has_unread = False
        self._survey: Survey | None = None

    def observe(self, job: Job, visit: Visit, search_engine_ban: str | None) -> tuple[Record, Finding]:
        """Keeps the answer, and says what it has added to the crawl."""
        record = record_of(job, visit, search_engine_ban)
        if job[1].role is Role.FIRST:
            self.records.add(record)
        else:
            self.records.revise(record)
            self.pointers[record.url] = Pointer()
        self.has_news = True
        is_page = record.reason is None and record.target in (None, record.url)
        if is_page:
            self._note_control(record)
        else:
            self._note_exception(record, visit.facts.sets_cookie)
        if record.size:
            self._stems.add(hash(self.addresses.stem(record.url)))
            for key in {title_key(record), hash(record.title)}:
                self._titles.add(key)
        finding = self._finding(record, is_page)
        if finding.is_page and "?" in visit.links_to_follow:
            self._endorse(job, finding, visit.links_to_follow)
        if record.content and not finding.new_marks:  # a copy in a manual's version too
            self._barren.add(record.url)
        if visit.trusted:
            self._trusted.add(record.url)
        return record, finding

    def needs_content(self, job: Job) -> bool:
        """Whether a URL, or the way to it, is reason enough to read its content."""
        url, via = job
        if via.role is not Role.FIRST or via.trail is not None or via.depth >= DOUBTFUL_DEPTH:
            return True
        return "?" in url and self.addresses.parameter_set(url) not in self._identifiers

    def own_reason(self, record: Record) -> Reason | None:
        """Why a URL is not listed, by its own answer and by where that leads."""
        url, reason = record.url, record.reason
        if reason is Reason.REDIRECT and self.pointers.redirects_for_ever(url):
            return Reason.REDIRECT_LOOP
        if self._is_soft_404(record):
            return Reason.SOFT_404
        if reason is None and record.target not in (None, url) and not self.canonical_flaw(record):
            return Reason.CANONICAL
        return reason

    def reason(self, record: Record) -> Reason | None:
        """Why a URL is not listed, in the light of the last survey."""
        if reason := self.own_reason(record):
            return reason
        if self._survey and (junk := self._survey.comparison.junk(record.url)):
            return junk.reason
        return None if self._scope.lists(record.url) else Reason.NO_LIST

    def evidence(self, record: Record, reason: Reason | None) -> tuple[str | None, str]:
        """The page that a URL with this verdict points to or stands for, and the detail."""
        target = record.target if record.target != record.url else None
        if reason is Reason.SOFT_404:
            return None, f"HTTP {record.status}, but it says what the site says for an address that does not exist"
        if record.reason is None and reason and self._survey and (junk := self._survey.comparison.junk(record.url)):
            return junk.stands_for, junk.detail
        if record.reason is None and target and reason is not Reason.CANONICAL:
            return target, f"void canonical: {self.canonical_flaw(record)}"
        if reason is Reason.CANONICAL:
            return target, record.detail or f'<link rel="canonical" href="{target}">'
        return target, record.detail

    def canonical_flaw(self, record: Record) -> str | None:
        return self.pointers.canonical_flaw(record.url, record.target) if record.target else None

    def begin_survey(self, traps: Traps) -> tuple[Survey, Iterator[None]]:
        """A new survey, and the steps that carry it out."""
        if self._survey:
            self._survey.close()
        self.has_news = False
        stems = self._stems.repeated() if self._compares else set()
        clues = Clues(
            stems, self._titles.repeated(), self._canonicals, self._endorsed, self._barren, traps, self._has_unread
        )
        self._survey = survey = Survey(clues, self.addresses, self.soft_404s, self._scope.lists, self._compares)

        def steps() -> Iterator[None]:
            if clues.stems or clues.titles or traps.shapes or self.soft_404s or not self.all_plain:
                for record in self.records:
                    survey.take(record, self.own_reason(record))
                    yield
                yield from survey.finish()

        return survey, steps()

    def controls(self, origin: str) -> list[Record]:
        """Pages that worked, from all through the crawl. They tell later whether their host still does."""
        return self._controls.get(origin, [])

    def close(self) -> None:
        self.records.close()
        self.pointers.close()
        if self._survey:
            self._survey.close()

    def _finding(self, record: Record, is_page: bool) -> Finding:
        url, content = record.url, record.content
        if content is None:
            self._has_unread |= bool(record.size)
            if record.reason in (Reason.VIEW, Reason.DUPLICATE, Reason.CANONICAL):  # on the word of an earlier run
                return Finding(is_barren=True)
            if is_page and not record.size:  # a document
                return Finding(is_page=True, is_find=True, proves_parameters=True)
            return _PLAIN_PAGE if is_page else _NO_PAGE
        if self._is_soft_404(record):
            return _DEAD_END
        finding = self.novelty.observe(url, content, record.size, is_page, url in self._endorsed)
        if record.found_in == START or self.addresses.is_trusted(url):
            finding = finding._replace(is_barren=False)
        if "?" not in url:
            return finding
        self.all_plain = False
        if is_page and (parameter_set := self.addresses.parameter_set(url)):
            self._identifiers.record(parameter_set, record.title, content, finding)
        if is_page and (record.target == url or url in self._canonicals or content.is_shell):
            return finding._replace(proves_parameters=True)
        if not record.trusted and url.partition("?")[0] in self._trusted:
            # What looks new may only be what its page has become since that was last seen.
            return finding._replace(is_find=False, new_marks=frozenset())
        return finding

    def _is_soft_404(self, record: Record) -> bool:
        return bool(self.soft_404s) and self.soft_404s.matches(record) and not self.addresses.is_trusted(record.url)

    def _note_exception(self, record: Record, sets_cookie: bool) -> None:
        self.all_plain = False
        url, reason, target = record.url, record.reason, record.target
        if reason is None and target:
            self.pointers[url] = Pointer(Reason.CANONICAL, target)
            self._canonicals.add(target)
        elif reason is Reason.REDIRECT or reason in DEAD_ENDS or reason in NOT_REACHED:
            self.pointers[url] = Pointer(reason, target, sets_cookie)
            self.some_not_reached |= reason in NOT_REACHED and not record.has_expired

    def _note_control(self, record: Record) -> None:
        """Keeps the first page that was read, the second, the fourth and so on. Mere bytes change with each token."""
        if record.content and not (record.trusted or record.kept):
            origin = origin_of(record.url)
            self._pages[origin] += 1
            if self._pages[origin].bit_count() == 1:
                self._controls.setdefault(origin, []).append(record)

    def _endorse(self, job: Job, finding: Finding, links: str) -> None:
        """Notes the URLs with a query that a real page at another path links to."""
        url, via = job
        if finding.is_barren and ("?" in url or (via.trail and via.trail.barren_steps)):
            return
        stem, same_path = stem_of(url), url.partition("?")[0] + "?"
        with_query = [link for link in links.split("\n") if "?" in link and not link.startswith(same_path)]
        for link in self._endorsed.unseen(with_query):
            if stem_of(link) != stem:
                self._endorsed.add(link)
