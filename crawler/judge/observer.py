"""Watches the answers as they come: what each one adds, which pages need reading, and the clues for the survey."""

from collections import Counter

from crawler.judge.addresses import Addresses, stem_of
from crawler.judge.identifiers import Identifiers
from crawler.judge.jobs import START, Job, Role
from crawler.judge.novelty import Finding, Novelty
from crawler.judge.pointers import DEAD_ENDS, Pointer, Pointers
from crawler.judge.records import Record
from crawler.judge.soft404 import Soft404s
from crawler.judge.survey import Clues, Traps
from crawler.reasons import COPIES, NOT_REACHED, Reason
from crawler.spill.hashes import Repeats
from crawler.spill.seen import Seen
from crawler.urls import origin_of
from crawler.worker.messages import Visit

_PLAIN_PAGE, _NO_PAGE, _DEAD_END = Finding(is_page=True), Finding(), Finding(is_dead_end=True)
DOUBTFUL_DEPTH = 12  # honest pages are seldom this many links from the start; an endless chain soon is
_SMALL_SET = 50_000  # URLs that a side set holds in its quick form


class Observer:
    """The judge's notes on a crawl that is under way. They steer the crawl, and give no verdict."""

    def __init__(self, addresses: Addresses, soft_404s: Soft404s, pointers: Pointers) -> None:
        self._addresses, self._soft_404s, self._pointers = addresses, soft_404s, pointers
        self.novelty = Novelty()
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

    def observe(self, job: Job, visit: Visit, record: Record) -> Finding:
        """Says what an answer has added to the crawl."""
        url = record.url
        is_page = record.reason is None and record.target in (None, url)
        if not is_page:
            self._note_exception(record, visit.facts.sets_cookie)
        if record.size:
            self._note_names(record)
        finding = self._finding_from_content(record, is_page) if record.content else self._finding(record, is_page)
        if finding.is_page and "?" in visit.links_to_follow:
            self._endorse(job, finding, visit.links_to_follow)
        if record.content and not finding.new_marks:  # a copy in a manual's version too
            self._barren.add(url)
        if record.content and is_page:
            self._note_control(record)
        if visit.trusted:
            self._trusted.add(url)
        return finding

    def needs_content(self, job: Job) -> bool:
        """Whether a URL, or the way to it, is reason enough to read its content."""
        url, via = job
        if via.role is not Role.FIRST or via.trail is not None or via.depth >= DOUBTFUL_DEPTH:
            return True
        return "?" in url and self._addresses.parameter_set(url) not in self._identifiers

    def clues(self, traps: Traps, compares: bool) -> Clues:
        stems = self._stems.repeated() if compares else set()
        titles = self._titles.repeated()
        return Clues(stems, titles, self._canonicals, self._endorsed, self._barren, traps, self._has_unread)

    def controls(self, origin: str) -> list[Record]:
        """Pages that worked, from all through the crawl. They tell later whether their host still does."""
        return self._controls.get(origin, [])

    def _finding(self, record: Record, is_page: bool) -> Finding:
        """For an answer whose content was not read."""
        self._has_unread |= bool(record.size)
        if is_page:
            is_document = not record.size
            return Finding(is_page=True, is_find=True, proves_parameters=True) if is_document else _PLAIN_PAGE
        if record.reason in COPIES:  # on the word of an earlier run
            return Finding(is_barren=True)
        return _NO_PAGE

    def _finding_from_content(self, record: Record, is_page: bool) -> Finding:
        url, content = record.url, record.content
        assert content
        if self._soft_404s.matches(record):
            return _DEAD_END
        finding = self.novelty.observe(url, content, record.size, is_page, url in self._endorsed)
        if record.found_in == START or self._addresses.is_trusted(url):
            finding = finding._replace(is_barren=False)
        if "?" not in url:
            return finding
        self.all_plain = False
        if is_page and (parameter_set := self._addresses.parameter_set(url)):
            self._identifiers.record(parameter_set, record.title, content, finding)
        if is_page and (record.target == url or url in self._canonicals or content.is_shell):
            return finding._replace(proves_parameters=True)
        if not record.trusted and url.partition("?")[0] in self._trusted:
            # What looks new may only be what its page has become since that was last seen.
            return finding._replace(is_find=False, new_marks=frozenset())
        return finding

    def _note_names(self, record: Record) -> None:
        """Pages that share a stem or a title are the ones that the survey compares."""
        self._stems.add(record.stem_key)
        self._titles.add(record.title_key)
        if hash(record.title) != record.title_key:
            self._titles.add(hash(record.title))

    def _note_exception(self, record: Record, sets_cookie: bool) -> None:
        self.all_plain = False
        url, reason, target = record.url, record.reason, record.target
        if reason is None and target:
            self._pointers[url] = Pointer(Reason.CANONICAL, target)
            self._canonicals.add(target)
        elif reason is Reason.REDIRECT or reason in DEAD_ENDS or reason in NOT_REACHED:
            self._pointers[url] = Pointer(reason, target, sets_cookie)
            self.some_not_reached |= reason in NOT_REACHED and not record.has_expired

    def _note_control(self, record: Record) -> None:
        """Keeps the first page that was read, the second, the fourth and so on. Mere bytes change with each token."""
        if not (record.trusted or record.kept):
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
