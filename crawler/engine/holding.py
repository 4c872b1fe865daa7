"""The links that wait until the rest is done: those of barren pages, and those with unproven parameters."""

from collections.abc import Iterable, Iterator
from zlib import crc32

from crawler.judge.addresses import area_of, shape_of
from crawler.judge.budget import Budget, Waiting
from crawler.judge.jobs import Job, Trail, Via
from crawler.judge.judge import Judge
from crawler.judge.novelty import Finding
from crawler.judge.sample import SAMPLE, SPOT_CHECK, ParameterSample
from crawler.judge.survey import Traps
from crawler.reasons import FAILURES, NOT_REACHED, Reason
from crawler.spill.heaps import DiskHeaps
from crawler.spill.seen import Seen
from crawler.urls import target_of

MOST_PARAMETER_SETS = 5000  # bounds memory; URLs with further sets are left to the budget of barren pages
MOST_SHAPES = 1000
_LONGEST_TRAIL = 8  # parameter sets that get the credit for one page
_RELEASED_AT_ONCE = 5000  # bounds memory; the next round gives out the rest
_RANKS = 2**32  # a URL's rank is its checksum, so each run takes the same sample
_NO_ANSWER = FAILURES | NOT_REACHED | {Reason.PAGE_LIMIT}


class Holding:
    """Holds links back, and gives them out in rounds, as the judge's samples and budgets allow."""

    def __init__(self, judge: Judge, skipped_before: frozenset[str] = frozenset()) -> None:
        self._skipped_before = skipped_before  # the parameter sets of which an earlier run took a fair sample
        self._addresses, self._novelty = judge.addresses, judge.observer.novelty
        self._heaps = DiskHeaps[Via]()  # one for each parameter set, and one for each area
        self._samples: dict[str, ParameterSample] = {}
        self._budgets: dict[str, Budget] = {}
        self._held_for_sample, self._held_for_budget = Seen(50_000), Seen(50_000)
        self._set_aside: dict[str, set[str]] = {}  # the parameter sets of which each area's heap has been cleared
        self._traps = Traps(set(), set(), set())

    def __contains__(self, url: str) -> bool:
        return url in self._held_for_sample or url in self._held_for_budget

    def hold(self, url: str, via: Via, is_link: bool) -> bool:
        """Keeps `url` back if it has to wait. The target of a redirect does not wait for a budget again."""
        is_behind_barren = is_link and via.trail is not None and via.trail.barren_steps > 0
        if not (is_behind_barren or "?" in url) or self._addresses.is_trusted(url):
            return False
        name, sample = self._sample_of(url)
        is_unproven = sample is not None and not sample.pays
        if sample and is_unproven and (sample.is_skipped or url in self._held_for_sample):
            self._hold_for_sample(url, via, name, sample)
        elif is_behind_barren:
            self._hold_for_budget(url, via)
        elif sample and is_unproven and not sample.take_head_start():
            self._hold_for_sample(url, via, name, sample)
        else:
            return False
        return True

    def account(self, job: Job, finding: Finding, reason: Reason | None, was_requested: bool) -> Iterable[Job]:
        """Gives the credit for a visit. Returns the links that no longer have to wait."""
        url, via = job
        if via.trail is None and "?" not in url:
            return ()
        trail = via.trail or Trail()
        name, sample = self._sample_of(url)
        to_release: list[str] = []
        if sample and not sample.pays and was_requested and reason not in _NO_ANSWER:
            if not trail.barren_steps or finding.is_find or finding.proves_parameters:
                sample.record(finding)
            to_release += [name] if sample.pays else []
        if finding.is_find and trail.barren_steps:
            self._budgets.setdefault(trail.area, Budget()).refill()
        if finding.is_find or (finding.is_page and sample is None):
            for earlier in trail.parameter_sets:
                if earlier != name and not self._samples[earlier].pays:
                    self._samples[earlier].pays = True
                    to_release.append(earlier)
        return [job for name in to_release for job in self._heaps.pop(name, _RELEASED_AT_ONCE)]

    def trail_after(self, job: Job, finding: Finding) -> Trail | None:
        """The trail for the new links of a page."""
        url, via = job
        if via.trail is None and not finding.is_barren and "?" not in url:
            return None
        before = via.trail or Trail()
        name, sample = self._sample_of(url)
        names = dict.fromkeys([*before.parameter_sets, *([name] if sample else [])])
        unproven = tuple(each for each in names if not self._samples[each].pays)[-_LONGEST_TRAIL:]
        if finding.is_barren:
            self._novelty.doubt(url)
            area = before.area if before.barren_steps else self._novelty.area(url)
            return Trail(unproven, before.barren_steps + 1, area)
        return Trail(unproven) if unproven else None

    def next_round(self) -> Iterator[Job]:
        """The links to request now that nothing else is queued. Some may have been requested by another way."""
        steps = (self._proven_links, self._samples_to_take, self._links_within_budget, self._spot_checks)
        for step in steps:
            is_empty = True
            for job in step():
                is_empty = False
                yield job
            if not is_empty:
                return

    def traps(self, admitted: Seen) -> Traps:
        """The sets of URLs that have outlasted their budget."""
        if any(self._heaps.size(_heap_of(area)) for area in self._budgets):
            for heap, url in self._heaps.urls():
                if heap not in self._samples and url not in admitted:
                    self._note_trap(url)
        return self._traps

    def reason_for(self, url: str) -> Reason | None:
        """Why `url` would have been left out, had a link led to it."""
        name = self._addresses.parameter_set(url)
        if self._addresses.is_trusted(url):
            return None
        if name is None:
            return Reason.TRAP if shape_of(url) in self._traps.shapes else None
        sample = self._samples.get(name)
        if name in self._traps.parameter_sets:
            return Reason.TRAP
        return Reason.PARAMETER if sample and sample.is_skipped else None

    def skipped_sets(self) -> list[str]:
        return [name for name, sample in self._samples.items() if sample.is_skipped]

    def take_the_rest(self) -> Iterator[tuple[Job, Reason]]:
        for name in self._samples:
            yield from ((job, Reason.PARAMETER) for job in self._heaps.drain(name))
        for area in self._budgets:
            yield from ((job, Reason.TRAP) for job in self._heaps.drain(_heap_of(area)))

    def close(self) -> None:
        self._heaps.close()

    def _sample_of(self, url: str) -> tuple[str, ParameterSample | None]:
        name = self._addresses.parameter_set(url) if "?" in url else None
        if name and name not in self._samples and len(self._samples) < MOST_PARAMETER_SETS:
            self._samples[name] = ParameterSample(self._addresses.parameters(url), name in self._skipped_before)
        return name or "", self._samples.get(name or "")

    def _hold_for_sample(self, url: str, via: Via, name: str, sample: ParameterSample) -> None:
        if url not in self._held_for_sample:
            self._held_for_sample.add(url)
            link = Waiting(_checksum(url), url)
            self._heaps.push(name, link.rank, url, via)
            sample.note(link, self._addresses.parameters(url))

    def _hold_for_budget(self, url: str, via: Via) -> None:
        assert via.trail
        if url not in self._held_for_budget:
            self._held_for_budget.add(url)
            link = Waiting(via.trail.barren_steps * _RANKS + _checksum(url), url)
            self._heaps.push(_heap_of(via.trail.area), link.rank, url, via)
            self._budgets.setdefault(via.trail.area, Budget()).note(link)

    def _proven_links(self) -> Iterator[Job]:
        for name, sample in list(self._samples.items()):
            sample.end_round()
            if sample.pays:
                yield from self._heaps.drain(name)

    def _samples_to_take(self) -> list[Job]:
        """From the sets whose turn is first."""
        undecided = ((name, sample) for name, sample in self._samples.items() if not sample.is_skipped)
        waiting = sorted((sample.turn, name) for name, sample in undecided if self._heaps.size(name))
        jobs: list[Job] = []
        for number, (turn, name) in enumerate(waiting):
            if jobs and turn != waiting[number - 1][0]:
                break
            sample = self._samples[name]
            jobs += self._heaps.pop(name, SAMPLE if self._heaps.size(name) <= SAMPLE else sample.still_needed)
            jobs += self._spot_checks_of(name)
        return jobs

    def _spot_checks(self) -> list[Job]:
        """Among the links that came after the sample. They wait till last, so that they share a round."""
        return [job for name in self._samples if self._heaps.size(name) for job in self._spot_checks_of(name)]

    def _spot_checks_of(self, name: str) -> list[Job]:
        jobs = self._heaps.pop_below(name, _RANKS // SPOT_CHECK)
        for link in self._samples[name].take_untried_values():
            jobs += self._heaps.pop_url(name, *link)
        return jobs

    def _links_within_budget(self) -> list[Job]:
        jobs: list[Job] = []
        for area, budget in self._budgets.items():
            heap = _heap_of(area)
            self._set_skipped_links_aside(heap)
            if waiting := self._heaps.size(heap):
                nearest, deepest, scouts = budget.next_round(waiting, self._heaps.highest_rank(heap) // _RANKS)
                jobs += self._heaps.pop(heap, nearest) + self._heaps.pop(heap, deepest, from_end=True)
                for link in scouts:
                    jobs += self._heaps.pop_url(heap, *link)
        return jobs

    def _set_skipped_links_aside(self, heap: str) -> None:
        """Links that began to wait before their parameters were found not to pay must not use up the budget."""
        skipped = {name for name, sample in self._samples.items() if sample.is_skipped}
        if skipped <= self._set_aside.get(heap, set()):
            return
        self._set_aside[heap] = skipped
        for url, via in self._heaps.pop_if(heap, lambda url: self._addresses.parameter_set(url) in skipped):
            name = self._sample_of(url)[0]
            self._hold_for_sample(url, via, name, self._samples[name])

    def _note_trap(self, url: str) -> None:
        if name := self._addresses.parameter_set(url):
            self._traps.parameter_sets.add(name)
        elif len(self._traps.shapes) < MOST_SHAPES or area_of(url) not in self._traps.areas:
            self._traps.shapes.add(shape_of(url))
            self._traps.areas.add(area_of(url))


def _heap_of(area: str) -> str:
    return f"barren {area}"


def _checksum(url: str) -> int:
    """Of the path and query alone, so that a staging copy takes the same sample."""
    return crc32(target_of(url).encode())
