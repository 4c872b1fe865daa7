"""After the last link: gets the evidence that the judge still needs, and takes a second look at what is in doubt.

In doubt is each answer that would take a URL out of the sitemap, and a sample of those that would add or date one, or
that many URLs share. An answer that turns out to have been odd is replaced, and so is every other one like it.
"""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice

from crawler.engine.frontier import Frontier
from crawler.engine.loop import Loop
from crawler.engine.peeks import Peeks
from crawler.engine.previous import PreviousSitemap
from crawler.engine.probes import Prober
from crawler.engine.second_look import LOOKS_AT_ONCE, SecondLook
from crawler.judge.answers import (
    MOST_SUSPECTS,
    ODD_REASONS,
    is_same_answer,
    kind_of,
    may_be_same_answer,
    smallest,
)
from crawler.judge.jobs import Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.judge.survey import Survey
from crawler.reasons import NEED_NO_SECOND_LOOK, NOT_REACHED, Reason
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen
from crawler.urls import origin_of
from crawler.worker.messages import Visit
lazy from crawler.state.store import State

MOST_ROUNDS = 8  # each answer that changes may bring new pages, and new doubts
_MOST_ODD_ANSWERS = 20  # different ones, with which all other answers are compared
_SMALL_SET = 200_000  # URLs that a set holds in its quick form


class Review:
    """Goes round until a survey of all answers asks for nothing more. Without `prober`, nothing is doubted."""

    def __init__(
        self,
        loop: Loop,
        peeks: Peeks,
        frontier: Frontier,
        judge: Judge,
        previous: PreviousSitemap,
        state: State | None,
        prober: Prober | None,
        second_look: SecondLook,
    ) -> None:
        self._loop, self._peeks, self._frontier, self._judge = loop, peeks, frontier, judge
        self._previous, self._state, self._prober = previous, state, prober
        self._second_look = second_look
        self._looked_at = Seen(_SMALL_SET)  # URLs that have had their second look
        self._read = Seen(_SMALL_SET)  # URLs that were requested only for their content
        self._has_sampled = False
        self._odd_answers: list[Record] = []  # whose like has not been looked for yet
        self._replaced = Seen(_SMALL_SET)  # URLs whose first answer was odd
        self._true_links = Seen(_SMALL_SET)  # where their own answers point
        self._has_replaced = False

    async def run(self) -> None:
        for _ in range(MOST_ROUNDS):
            survey = await self._survey()
            if self._prober and await self._prober.probe(survey.folders_to_probe()):
                continue
            await self._fill_in(survey)
            if self._prober and not self._judge.has_news:
                await self._doubt(survey)
            if not self._judge.has_news:
                break
            await self._loop.drain()
        else:
            await self._survey()

    async def look_for_lost_links(self) -> None:
        """A published page is alive, but nothing links to it. Did an odd answer stand in for the page that does?"""
        hubs = Seen(_SMALL_SET)
        for record in self._judge.records:
            if record.source and record.url in self._previous:
                hubs.add(record.source)

        def candidates() -> Iterator[Record]:
            state = self._state
            return (each for each in self._unconfirmed() if state is None or state.has_news_of(each.url))

        errors = (each for each in candidates() if each.reason in ODD_REASONS)
        # Pages with links of their own come early in a crawl, so one that led nowhere stands out there.
        dead_ends = (each for each in candidates() if each.size and each.url not in hubs)
        suspects = [*islice(errors, MOST_SUSPECTS), *islice(dead_ends, MOST_SUSPECTS)]
        suspects += smallest(each for each in candidates() if each.size)
        await self._look_again(_each_once(suspects))
        await self._loop.drain()

    def void_odd_links(self) -> None:
        """Takes out the URLs that only an odd answer has led to, such as a sign-in page and those that it links to."""
        if not self._has_replaced:
            return
        void = Seen(_SMALL_SET)
        for record in self._judge.records:  # a page comes before those that it led to
            source = record.source
            if not source or record.url in self._true_links or record.url in self._previous:
                continue
            # On a first run, nothing tells whether other pages link there too. So only redirects are undone.
            if source in void or (source in self._replaced and (self._previous or record.hops)):
                void.add(record.url)
                self._judge.void_link(source, record.url)

    async def _survey(self) -> Survey:
        survey, steps = self._judge.begin_survey(self._frontier.holding.traps(self._frontier.seen))
        await self._loop.feed(steps)
        return survey

    async def _fill_in(self, survey: Survey) -> None:
        """Gets the content that is missing, and the bare forms of URLs."""
        if unread := set(self._read.unseen(survey.unread)):
            for url in unread:
                self._read.add(url)
            await self._look_again((each for each in self._judge.records if each.url in unread), needs_content=True)
        await self._try_bare_urls(survey.comparison.bare_urls)

    async def _try_bare_urls(self, bare_urls: dict[str, tuple[int, Via]]) -> None:
        """A URL without a parameter that changes nothing is listed in place of all those with it."""
        untried = self._read.unseen(self._frontier.seen.unseen(bare_urls))
        async for answer in self._second_look.at_each(filter(self._frontier.is_in_scope, sorted(untried))):
            self._read.add(answer.url)
            digest, via = bare_urls[answer.url]
            if answer.reason is None and answer.content and answer.content.digest == digest:
                self._frontier.seen.add(answer.url)
                self._peeks.settle((answer.url, via))

    async def _doubt(self, survey: Survey) -> None:
        if not self._has_sampled:
            self._has_sampled = True
            await self._look_again(_each_once([*survey.answers.samples(), *await self._sample_of_news()]))
        judge = self._judge
        some_are_left_out = not judge.observer.all_plain or judge.soft_404s or survey.comparison
        if self._previous and some_are_left_out and not judge.has_news:
            await self._look_again(self._leaving())

    async def _sample_of_news(self) -> list[Record]:
        """Some of the pages that would be added to the sitemap, or that say something quite different from before."""
        if not self._previous:
            return []
        rewritten = Seen(_SMALL_SET)
        for url in self._state.rewritten_urls() if self._state else ():
            rewritten.add(url)
        added_on: set[str] = set()

        def news() -> Iterator[Record]:
            for record in self._unconfirmed():
                if record.url in rewritten:
                    yield record
                elif record.url not in self._previous and self._judge.reason(record) is None:
                    added_on.add(origin_of(record.url))
                    yield record

        sample = smallest(news())
        if sample and not (self._state and self._state.has_history):  # so a rewritten page shows only by its new links
            sources = {record.source for record in sample}
            sample += [record for record in self._unconfirmed() if record.url in sources]
        for origin in sorted(added_on):
            await self._doubt_robots(origin)
        return [record for record in sample if record.url not in self._replaced]

    async def _doubt_robots(self, origin: str) -> None:
        """An odd answer for robots.txt reads as one that bans nothing, and so lets in pages that are banned."""
        host = self._loop.host_of(origin + "/")
        if not await host.has_late_rules():
            return
        for record in set_apart(each for each in self._judge.records if origin_of(each.url) == origin):
            if refusal := host.refusal(record.url):
                self._replaced.add(record.url)
                self._has_replaced = True
                self._loop.settle(record.job(Role.AGAIN), refusal, host)
            elif record.reason is None and (ban := host.search_engine_ban(record.url)):
                self._loop.settle(record.job(Role.AGAIN), Visit.failure(Reason.ROBOTS, ban), host)

    def _leaving(self) -> Iterator[Record]:
        """The published URLs that are about to leave on the word of one answer.

        Also the pages, taken on trust, beside which a view would now be listed: they may have changed since.
        """
        judge, stems_with_new_views = self._judge, set[str]()
        for record in judge.records:
            reason = judge.reason(record)
            if reason is None and "?" in record.url and record.url not in self._previous:
                stems_with_new_views.add(judge.addresses.stem(record.url))
            elif self._is_leaving(record, reason) and record.url not in self._looked_at:
                yield record
        for record in judge.records if stems_with_new_views and self._state else ():
            is_stale = record.trusted and record.content and "?" not in record.url and record.url not in self._looked_at
            if is_stale and judge.addresses.stem(record.url) in stems_with_new_views and not judge.reason(record):
                yield record

    def _is_leaving(self, record: Record, reason: Reason | None) -> bool:
        return reason is not None and reason not in NEED_NO_SECOND_LOOK and record.url in self._previous

    def _fresh(self) -> Iterator[Record]:
        """The answers that the site gave in this run."""
        return (record for record in self._judge.records if record.status and not (record.trusted or record.kept))

    def _unconfirmed(self) -> Iterator[Record]:
        return (record for record in self._fresh() if record.url not in self._looked_at)

    async def _look_again(self, records: Iterable[Record], needs_content: bool = False) -> None:
        """Takes a second look at `records`, and then at all answers like those of them that were odd."""
        await self._look_at_blocks(records, needs_content)
        if odd := self._odd_answers:
            # Even those that were given twice: no control reveals a fault that spares the only pages that have worked.
            alike = (each for each in self._fresh() if any(may_be_same_answer(each, one) for one in odd))
            await self._look_at_blocks(each for each in alike if each.url not in self._replaced)
            self._odd_answers = []

    async def _look_at_blocks(self, records: Iterable[Record], needs_content: bool = False) -> None:
        waiting = set_apart(records)
        while block := list(islice(waiting, LOOKS_AT_ONCE)):
            seconds = await self._second_look.at([first.url for first in block], block)
            disputed = []
            for first, second in zip(block, seconds, strict=True):
                self._looked_at.add(first.url)
                if second.reason in NOT_REACHED:
                    self._settle_unreached(first)
                elif first.trusted or (needs_content and kind_of(first) == kind_of(second) and first.title):
                    self._peeks.settle(first.job(Role.AGAIN))
                elif not is_same_answer(first, second):
                    disputed.append((first, second))
                elif second.content and not first.content and (needs_content or self._judge.reason(first)):
                    self._peeks.settle(first.job(Role.AGAIN))
            await self._decide(disputed)

    async def _decide(self, disputed: list[tuple[Record, Record]]) -> None:
        """Of two answers that differ, either may be the odd one. A third decides."""
        both = [answer for pair in disputed for answer in pair]
        thirds = await self._second_look.at([first.url for first, _ in disputed], both)
        for (first, second), third in zip(disputed, thirds, strict=True):
            if third.reason in NOT_REACHED:
                self._settle_unreached(first)
                continue
            # A page that differs at each request, as with a box of random links, has given no odd answer.
            if kind_of(first) != kind_of(third) or is_same_answer(second, third):
                self._note_odd(first, third)
            self._peeks.settle(first.job(Role.AGAIN))

    def _settle_unreached(self, first: Record) -> None:
        """Without a second answer the first one stands, but it is not enough to take a URL out of the sitemap."""
        if self._is_leaving(first, self._judge.reason(first)):
            self._peeks.settle(first.job(Role.AGAIN))

    def _note_odd(self, odd: Record, true: Record) -> None:
        self._replaced.add(odd.url)
        self._has_replaced = True
        self._has_sampled = False  # the true answer may lead to new pages
        for link in filter(None, [true.target, *self._peeks.links(true.url)]):
            self._true_links.add(link)
        is_known = any(may_be_same_answer(odd, known) for known in self._odd_answers)
        if not is_known and len(self._odd_answers) < _MOST_ODD_ANSWERS:
            self._odd_answers.append(odd)


def _each_once(records: list[Record]) -> list[Record]:
    return list({record.url: record for record in records}.values())


def set_apart(records: Iterable[Record]) -> Iterator[Record]:
    """A copy on disk, since the judge's records must not change while they are being read."""
    with closing(DiskQueue[Record](LOOKS_AT_ONCE)) as copy:
        for record in records:
            copy.append(record)
        yield from copy.drain()
