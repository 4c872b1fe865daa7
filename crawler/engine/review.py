"""After the last link: gets the evidence that the judge still needs, and makes sure that it is not a bad night's."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from time import monotonic

from crawler.engine.frontier import Frontier
from crawler.engine.loop import Loop
from crawler.engine.previous import PreviousSitemap
from crawler.engine.probes import Prober
from crawler.errors import CrawlerError
from crawler.judge.answers import describe_answer, host_answer, is_same_answer, least_like_pages
from crawler.judge.jobs import Role, Via
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.judge.survey import Survey
from crawler.judge.verdicts import Verdicts
from crawler.results import INCOMPLETE, NOT_REACHED, Reason
from crawler.rules.retry import NOTICEABLE_WAIT
from crawler.spill.seen import Seen
from crawler.urls import origin_of

log = logging.getLogger("crawler")

MOST_ROUNDS = 8  # each answer that changes may bring new pages, and new doubts
PATIENCE = 10.0  # seconds for a host to give its own pages again; a deploy is over by then
FIRST_WAIT = 0.5
_LOOKS_AT_ONCE = 500  # between two checks of the host
# These verdicts are the user's choice or a limit, and no second look could change them.
_NOT_THE_SITES_WORD = INCOMPLETE | NOT_REACHED | {Reason.NO_LIST, Reason.PAGE_LIMIT, Reason.ROBOTS}


class BadNight(CrawlerError):
    """The host gives one answer in place of its pages."""


class Review:
    """Goes round until a survey of all answers asks for nothing more. Without `prober`, the site is a folder."""

    def __init__(
        self,
        loop: Loop,
        frontier: Frontier,
        judge: Judge,
        verdicts: Verdicts,
        previous: PreviousSitemap,
        prober: Prober | None,
    ) -> None:
        self._loop, self._frontier, self._judge = loop, frontier, judge
        self._verdicts, self._previous, self._prober = verdicts, previous, prober
        self._confirmed = Seen()  # URLs that gave the same answer twice
        self._read = Seen()  # URLs that were asked for their content
        self._tried: set[str] = set()
        self._has_checked_groups = False

    async def run(self) -> None:
        for _ in range(MOST_ROUNDS):
            survey = await self._survey()
            if self._prober and await self._prober.probe(survey.folders_to_probe()):
                continue
            if not (await self._fill_in(survey) or (self._prober and await self._doubt(survey))):
                return
            await self._loop.drain()
        await self._survey()

    async def look_for_lost_links(self, may_have_lost: Callable[[str], bool]) -> None:
        """A published page is alive, but nothing links to it. Did an odd answer stand in for the page that does?"""
        fresh = (each for each in self._judge.records if each.status and not each.trusted and may_have_lost(each.url))
        await self._look_again(least_like_pages(fresh))
        await self._loop.drain()

    async def peek(self, urls: list[str], suspects: Iterable[Record] = ()) -> list[Record]:
        """The answers of `urls`, from a time before and after which the host gave its own pages."""
        known, answers = list(suspects), []
        for start in range(0, len(urls), _LOOKS_AT_ONCE):
            some = urls[start : start + _LOOKS_AT_ONCE]
            await self._wait_for_host(some, known)
            looks = await self._peek(some)
            while not await self._wait_for_host(some, known + looks):
                looks = await self._peek(some)
            answers += looks
        return answers

    async def _survey(self) -> Survey:
        survey, steps = self._judge.begin_survey(self._frontier.holding.traps(self._frontier.seen))
        await self._loop.feed(steps)
        return survey

    async def _fill_in(self, survey: Survey) -> bool:
        """Gets the content that is missing, and the bare forms of URLs. False if there was nothing to get."""
        unread = set(self._read.unseen(survey.unread))
        for url in unread:
            self._read.add(url)
        if unread:
            await self._look_again([record for record in self._judge.records if record.url in unread])
        return await self._try_bare_urls(survey.comparison.bare_urls) or bool(unread)

    async def _try_bare_urls(self, bare_urls: dict[str, tuple[int, Via]]) -> bool:
        """A URL without a parameter that changes nothing is listed in place of all those with it."""
        urls = sorted(set(self._frontier.seen.unseen(bare_urls)) - self._tried)
        self._tried.update(urls)
        is_adopted = False
        for answer in await self._peek([url for url in urls if self._frontier.is_in_scope(url)]):
            digest, via = bare_urls[answer.url]
            if answer.reason is None and answer.content and answer.content.digest == digest:
                self._frontier.seen.add(answer.url)
                self._settle((answer.url, via))
                is_adopted = True
        return is_adopted

    async def _doubt(self, survey: Survey) -> bool:
        """Takes second looks. True if an answer has changed."""
        has_changed = False
        if not self._has_checked_groups:
            self._has_checked_groups = True
            has_changed = await self._check_groups(survey.answers.doubtful())
        return has_changed or await self._look_again(self._leaving(survey))

    async def _check_groups(self, groups: list[list[Record]]) -> bool:
        """Many URLs with one answer: if two of them now say something else, all are asked again."""
        ends = [record for group in groups for record in (group[0], group[-1])]
        now = {answer.url: answer for answer in await self.peek([record.url for record in ends], ends)}

        def has_changed(record: Record) -> bool:
            return now[record.url].reason not in NOT_REACHED and not is_same_answer(record, now[record.url])

        passed = [group for group in groups if has_changed(group[0]) or has_changed(group[-1])]
        if not passed:
            return False
        odd = [group[0] for group in passed]
        await self._look_again([each for each in self._judge.records if any(is_same_answer(each, one) for one in odd)])
        return True

    def _leaving(self, survey: Survey) -> list[Record]:
        """The published URLs that are about to leave on the word of one answer.

        Also the pages, taken on trust, beside which a view would now be listed: they may have changed since.
        """
        judge, previous = self._judge, self._previous
        if not previous or (judge.all_plain and not judge.soft_404s and not survey.comparison):
            return []
        leaving, stale, new_stems = [], [], set()
        for record in judge.records:
            reason = judge.reason(record)
            if reason is None and "?" in record.url and record.url not in previous:
                new_stems.add(judge.addresses.stem(record.url))
            if record.url in self._confirmed:
                continue
            if reason and reason not in _NOT_THE_SITES_WORD and record.url in previous:
                leaving.append(record)
            elif record.trusted and record.content and "?" not in record.url:
                stale.append(record._replace(links=""))
        return leaving + [record for record in stale if judge.addresses.stem(record.url) in new_stems]

    async def _look_again(self, records: list[Record]) -> bool:
        """Replaces each record by a new answer. True if one of them differs, or had not been read."""
        has_changed = False
        for start in range(0, len(records), _LOOKS_AT_ONCE):
            some = records[start : start + _LOOKS_AT_ONCE]
            for before, now in zip(some, await self.peek([record.url for record in some], some), strict=True):
                is_leaving = before.url in self._previous and self._judge.reason(before) is not None
                if now.reason in NOT_REACHED and not is_leaving:  # the first answer stands
                    self._confirmed.add(before.url)
                    continue
                if is_same_answer(before, now) and not before.trusted:
                    self._confirmed.add(before.url)
                    if before.content or not now.content:
                        continue
                if before.reason is Reason.REDIRECT and before.target and before.target != now.target:
                    self._verdicts.void_redirect(before.url, before.target)
                self._settle(before.job(Role.AGAIN))
                has_changed = True
        return has_changed

    def _settle(self, job: tuple[str, Via]) -> None:
        visit = self._loop.peeks.get(job[0])
        assert visit
        self._loop.settle(job, visit, self._loop.host_of(job[0]))

    async def _peek(self, urls: list[str]) -> list[Record]:
        await self._loop.peek(urls)
        return [self._loop.peeked(url) for url in urls]

    async def _wait_for_host(self, urls: list[str], suspects: list[Record]) -> bool:
        """Waits until pages that worked earlier give their own content. True if they did at once."""
        controls = self._controls(urls) if self._prober else []
        began, wait, is_said = monotonic(), FIRST_WAIT, False
        while odd := host_answer(controls, await self._peek([control.url for control in controls]), suspects):
            what = f"{origin_of(odd.url)} answers {describe_answer(odd)}, also for {odd.url}, which worked earlier"
            if monotonic() + wait - began > PATIENCE:
                advice = "A session may have expired, or a bot wall or a maintenance page may be in the way"
                raise BadNight(f"{what}, so nothing was published. {advice}.")
            if not is_said and monotonic() + wait - began > NOTICEABLE_WAIT:
                is_said = True
                log.warning("%s; waiting for it to recover.", what)
            await asyncio.sleep(wait)
            wait *= 2
        return wait == FIRST_WAIT

    def _controls(self, urls: list[str]) -> list[Record]:
        """An early, a middle and a late page of each host in question, other than the pages in question."""
        controls: list[Record] = []
        for origin in sorted({*map(origin_of, urls)}):
            pages = [page for page in self._judge.controls(origin) if page.url not in urls]
            pages = pages[1:] or pages  # the start page is the one most often open to all
            controls += {page.url: page for page in pages[:1] + pages[len(pages) // 2 :][:1] + pages[-1:]}.values()
        return controls
