"""The question behind every fault: is it the page, or the host? The caller supplies the clock."""

from collections import Counter
from typing import Generic, NamedTuple, TypeVar

from crawler.rules.retry import LONGEST_WAIT, Fault, back_off, retry_delay

T = TypeVar("T")

PATIENCE = 20.0  # seconds without any answer before a host counts as down
PATIENCE_WHEN_THROTTLED = 120.0  # limits are often by the minute
FAULTS_IN_A_ROW = 8  # before the circuit breaker opens
RUN_OF_403 = 3  # fewer are forbidden pages; more may be a block
MOST_OUTAGES = 4  # after which a URL gets its retries back
THROTTLING_SECONDS = 30.0  # for so long after proof of it, a refusal is taken to be about load
MOST_SLOW_DOWNS = 3  # in a row; if they bring no answer, the circuit breaker decides
LONGEST_PAGE_WAIT = 10.0  # of a Retry-After that is about one page; the crawl does not wait longer for it
LONGEST_CHECK_INTERVAL = 4.0


class Reaction(NamedTuple):
    """What to do about one fault."""

    retry_in: float | None
    """None if the URL has had its retries. `take_final` will give it back."""
    slow_down: bool
    pause: float
    """Seconds for which the whole host must not be asked."""


class _Exhausted(NamedTuple, Generic[T]):
    """A URL that has had its retries, which is final unless the host turns out to be at fault."""

    url: str
    fault: Fault
    at: float
    result: T


class Health(Generic[T]):
    """One host's retries and circuit breaker. `T` is whatever the caller wants back about a URL that has failed.

    When faults pile up, the breaker opens, and the caller asks for `control_url`, a page that has worked. If that works
    too, the pages are at fault. If not, the host is, and the pages get their retries back once it has recovered.
    """

    def __init__(self) -> None:
        self.control_url: str | None = None
        self.is_checking = False
        self.is_down = False
        self._failures = Counter[str]()
        self._outages = Counter[str]()
        self._refused: set[str] = set()
        self._exhausted: list[_Exhausted[T]] = []
        self._to_retry: list[T] = []
        self._faults_in_a_row = 0
        self._throttles_until = 0.0
        self._pages_refuse = False  # some pages refuse at any speed, so a refusal says nothing about load
        self._has_open_question = False  # a refusal that may be about load, or about the page
        self._refused_twice = False
        self._checked_at = -THROTTLING_SECONDS
        self._check_began = 0.0
        self._failed_checks = 0

    def answered(self, url: str, is_page: bool, now: float) -> bool:
        """Takes a reply that is no fault. True if it is the first sign that the host has been throttling us."""
        self._faults_in_a_row = 0
        if is_page:
            self.control_url = url
        if not self._failures:
            return False
        was_refused, was_known = url in self._refused, self._throttles(now)
        self._forget(url)
        if was_refused:  # so the refusal was not about the page
            self._throttles_until, self._pages_refuse = now + THROTTLING_SECONDS, False
        return was_refused and not was_known

    def failed(self, url: str, fault: Fault, result: T, now: float) -> Reaction:
        throttles = self._throttles(now)
        asks_too_much = fault.retry_after > LONGEST_WAIT
        self._faults_in_a_row += FAULTS_IN_A_ROW if asks_too_much else 1
        self._failures[url] += 1
        if fault.is_refusal:
            self._note_refusal(url, fault, now)

        delay = None if self.is_down else retry_delay(fault, self._failures[url], throttles)
        pause = 0.0 if asks_too_much or self._pages_refuse else fault.retry_after
        if delay and pause:
            delay = back_off(self._failures[url])  # the host's pause covers the rest
        elif delay and delay > LONGEST_PAGE_WAIT:
            delay = None
        if delay is None:
            self._exhausted.append(_Exhausted(url, fault, now, result))
        slow_down = fault.is_refusal and throttles and self._faults_in_a_row <= MOST_SLOW_DOWNS
        return Reaction(delay, slow_down, pause)

    def wants_check(self, is_idle: bool) -> bool:
        """Whether to open the breaker. `is_idle` if nothing else is left to show whether the host answers."""
        if self.is_checking:
            return False
        return (
            self._has_open_question or self._faults_in_a_row >= FAULTS_IN_A_ROW or (is_idle and bool(self._exhausted))
        )

    def begin_check(self, now: float) -> str | None:
        """The URL to ask for. None if there is none, or if a few forbidden pages are all that is wrong."""
        self.is_checking, self._check_began, self._failed_checks = True, now, 0
        only_forbidden = not self._has_open_question and all(each.fault.status == 403 for each in self._exhausted)
        is_harmless = only_forbidden and max(len(self._exhausted), self._faults_in_a_row) < RUN_OF_403
        return None if is_harmless or self.is_down else self.control_url

    def check_failed(self, fault: Fault, now: float) -> float | None:
        """Seconds until the next try. None if the host is now given up on."""
        self._failed_checks += 1
        patience = PATIENCE_WHEN_THROTTLED if fault.status == 429 else PATIENCE
        if fault.retry_after:
            patience = LONGEST_WAIT - fault.retry_after
        if now - self._check_began > patience:
            self.is_down = True
            return None
        growing = back_off(1) * 2.0 ** min(self._failed_checks - 1, 16)
        return max(fault.retry_after, min(growing, LONGEST_CHECK_INTERVAL))

    def end_check(self, now: float) -> bool:
        """Closes the breaker. True if the host was at fault and has recovered."""
        has_recovered = bool(self._failed_checks) and not self.is_down
        if has_recovered:
            self._throttles_until, self._pages_refuse = now + THROTTLING_SECONDS, False
            self._failures = Counter(dict.fromkeys(self._failures, 0))
            self._exhausted = self._retry_again(self._exhausted, MOST_OUTAGES)
        elif self._refused_twice or (self._faults_in_a_row >= FAULTS_IN_A_ROW and self._refused):
            self._throttles_until, self._pages_refuse = 0.0, self._refused_twice or self._pages_refuse
        self.is_checking = self._has_open_question = self._refused_twice = False
        self._faults_in_a_row, self._checked_at = 0, now
        return has_recovered

    def take_final(self, answered_since: float) -> list[T]:
        """The URLs that failed before a time since which the host has answered, or all once it is down."""
        if not self._exhausted:
            return []
        final = [each for each in self._exhausted if each.at <= answered_since or self.is_down]
        is_run_of_403 = sum(each.fault.status == 403 for each in self._exhausted) >= RUN_OF_403
        self._exhausted = [each for each in self._exhausted if each.at > answered_since and not self.is_down]
        if is_run_of_403 and not self.is_down:  # a block may have come and gone between two of our requests
            forbidden = [each for each in final if each.fault.status == 403]
            final = [each for each in final if each.fault.status != 403] + self._retry_again(forbidden, 1)
        for each in final:
            self._forget(each.url)
        return [each.result for each in final]

    def take_retries(self) -> list[T]:
        """The URLs that get their retries back."""
        retries, self._to_retry = self._to_retry, []
        return retries

    def _throttles(self, now: float) -> bool:
        return now < self._throttles_until

    def _note_refusal(self, url: str, fault: Fault, now: float) -> None:
        is_repeated = url in self._refused
        self._refused.add(url)
        if fault.status == 403 or self._pages_refuse or self._throttles(now):
            return
        self._refused_twice |= is_repeated
        self._has_open_question |= is_repeated or now - self._checked_at >= THROTTLING_SECONDS

    def _retry_again(self, urls: list[_Exhausted[T]], most: int) -> list[_Exhausted[T]]:
        """Returns those that have had their retries back `most` times already."""
        self._outages.update(each.url for each in urls)
        self._to_retry += [each.result for each in urls if self._outages[each.url] <= most]
        return [each for each in urls if self._outages[each.url] > most]

    def _forget(self, url: str) -> None:
        del self._failures[url], self._outages[url]
        self._refused.discard(url)
