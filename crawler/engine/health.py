"""The question behind every fault: is it the page, or the host? The caller supplies the clock."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from crawler.rules.retry import LONGEST_WAIT, Fault, back_off, retry_delay

PATIENCE = 20.0  # seconds without any answer before a host counts as down
PATIENCE_WHEN_THROTTLED = 120.0  # limits are often by the minute
FAULTS_IN_A_ROW = 8  # before the circuit breaker opens
RUN_OF_403 = 3  # fewer are forbidden pages; more may be a block
MOST_OUTAGES = 4  # after which a URL gets its retries back
MOST_REQUESTS = 12  # for one URL in all; a page that crashes the backend causes its own outages
EARLIER_CONTROLS = 3  # besides the latest page; not the start page of a large site, which a cache may hold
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


class _Exhausted[T](NamedTuple):
    """A URL that has had its retries, which is final unless the host turns out to be at fault."""

    url: str
    fault: Fault
    at: float
    result: T

    @property
    def is_forbidden(self) -> bool:
        return self.fault.status == 403


@dataclass(slots=True)
class _Trouble:
    """The history of a URL that has failed, and has not been answered or given up on yet."""

    failures: int = 0  # since it last got its retries back
    requests: int = 0
    fresh_starts: int = 0
    was_refused: bool = False


class Health[T]:
    """One host's retries and circuit breaker. `T` is whatever the caller wants back about a URL that has failed.

    When faults pile up, the breaker opens, and the caller asks for `next_control`, a page that has worked. If that
    works too, the pages are at fault. If not, the host is, and the pages get their retries back when it recovers.
    """

    def __init__(self) -> None:
        self.is_checking = False
        self.is_down = False
        self._controls: list[str] = []  # pages that have worked: the first, second, fourth and so on
        self._latest_page: str | None = None
        self._pages = 0
        self._troubles: dict[str, _Trouble] = {}
        self._exhausted: list[_Exhausted[T]] = []
        self._to_retry: list[T] = []
        self._faults_in_a_row = 0
        self._throttles_until = 0.0
        self._page_refusals: set[Fault] = set()  # what some pages answer at any speed; it says nothing about load
        self._repeated_refusals: set[Fault] = set()  # a URL has had these twice; a check will tell if it is the page
        self._has_unexplained_refusal = False
        self._checked_at = -THROTTLING_SECONDS
        self._check_began = 0.0
        self._failed_checks = 0

    def answered(self, url: str, is_page: bool, now: float) -> bool:
        """Takes a reply that is no fault. True if it is the first sign that the host has been throttling us."""
        self._faults_in_a_row = 0
        if is_page:
            self._latest_page = url
            self._pages += 1
            if self._pages.bit_count() == 1:
                self._controls.append(url)
        trouble = self._troubles.pop(url, None)
        if not (trouble and trouble.was_refused):
            return False
        was_known = self._throttles(now)
        self._note_throttling(now)  # the page works, so its refusal was about load
        return not was_known

    def failed(self, url: str, fault: Fault, result: T, now: float) -> Reaction:
        throttles = self._throttles(now)
        asks_too_much = fault.retry_after > LONGEST_WAIT
        self._faults_in_a_row += FAULTS_IN_A_ROW if asks_too_much else 1
        trouble = self._troubles.setdefault(url, _Trouble())
        trouble.failures += 1
        trouble.requests += 1
        if fault.is_refusal:
            self._note_refusal(trouble, fault, now)

        is_about_the_page = asks_too_much or fault in self._page_refusals
        pause = 0.0 if is_about_the_page else fault.retry_after
        retry_in = self._retry_in(trouble, fault, pause, throttles)
        if retry_in is None:
            self._exhausted.append(_Exhausted(url, fault, now, result))
        slow_down = fault.is_refusal and throttles and self._faults_in_a_row <= MOST_SLOW_DOWNS
        return Reaction(retry_in, slow_down, pause)

    def wants_check(self, is_idle: bool) -> bool:
        """Whether to open the breaker. `is_idle` if nothing else is left to show whether the host answers."""
        if self.is_checking:
            return False
        if self._has_unexplained_refusal or self._faults_in_a_row >= FAULTS_IN_A_ROW:
            return True
        return is_idle and bool(self._exhausted)

    def begin_check(self, now: float) -> None:
        self.is_checking, self._check_began, self._failed_checks = True, now, 0

    def next_control(self) -> str | None:
        """The page to ask for, if a request can tell anything. They take turns, since one may have broken by itself."""
        if self.is_down or self._latest_page is None or self._has_only_a_few_403s():
            return None
        controls = list(dict.fromkeys([self._latest_page, *reversed(self._controls[-EARLIER_CONTROLS:])]))
        return controls[self._failed_checks % len(controls)]

    def check_failed(self, fault: Fault, now: float) -> float | None:
        """Seconds until the next try. None if the host is now given up on."""
        self._failed_checks += 1
        patience = PATIENCE_WHEN_THROTTLED if fault.status == 429 else PATIENCE
        if fault.retry_after:
            patience = LONGEST_WAIT - fault.retry_after
        if now - self._check_began > patience:
            self.is_down = True
            return None
        return max(fault.retry_after, back_off(self._failed_checks, LONGEST_CHECK_INTERVAL))

    def end_check(self, now: float) -> bool:
        """Closes the breaker. True if the host was at fault and has recovered."""
        has_recovered = bool(self._failed_checks) and not self.is_down
        if has_recovered:
            self._note_throttling(now)
            for trouble in self._troubles.values():
                trouble.failures = 0
            self._exhausted = self._retry_again(self._exhausted, MOST_OUTAGES)
        elif self._repeated_refusals or self._faults_in_a_row >= FAULTS_IN_A_ROW:
            self._throttles_until = 0.0  # the host answered at once, so it is the pages that fail
            self._page_refusals |= self._repeated_refusals
        self._repeated_refusals.clear()
        self.is_checking = self._has_unexplained_refusal = False
        self._faults_in_a_row, self._checked_at = 0, now
        return has_recovered

    def take_final(self, answered_since: float) -> list[T]:
        """The URLs that failed before a time since which the host has answered, or all once it is down."""
        if not self._exhausted:
            return []
        if self.is_down:
            answered_since = math.inf
        may_be_a_block = not self.is_down and sum(each.is_forbidden for each in self._exhausted) >= RUN_OF_403
        final = [each for each in self._exhausted if each.at <= answered_since]
        self._exhausted = [each for each in self._exhausted if each.at > answered_since]
        if may_be_a_block:  # it may have come and gone between two of our requests
            forbidden = [each for each in final if each.is_forbidden]
            final = [each for each in final if not each.is_forbidden] + self._retry_again(forbidden, 1)
        for each in final:
            self._troubles.pop(each.url, None)
        return [each.result for each in final]

    def take_retries(self) -> list[T]:
        """The URLs that get their retries back."""
        retries, self._to_retry = self._to_retry, []
        return retries

    def _throttles(self, now: float) -> bool:
        return now < self._throttles_until

    def _note_throttling(self, now: float) -> None:
        self._throttles_until = now + THROTTLING_SECONDS
        self._page_refusals.clear()

    def _note_refusal(self, trouble: _Trouble, fault: Fault, now: float) -> None:
        is_repeated, trouble.was_refused = trouble.was_refused, True
        if fault.status == 403 or fault in self._page_refusals or self._throttles(now):
            return
        if is_repeated:
            self._repeated_refusals.add(fault)
        if is_repeated or now - self._checked_at >= THROTTLING_SECONDS:
            self._has_unexplained_refusal = True

    def _retry_in(self, trouble: _Trouble, fault: Fault, pause: float, throttles: bool) -> float | None:
        """The retry policy's delay, less what the whole host's `pause` covers."""
        delay = retry_delay(fault, trouble.failures, throttles)
        if delay is None or self.is_down or trouble.requests >= MOST_REQUESTS:
            return None
        if pause:
            return back_off(trouble.failures)
        return delay if delay <= LONGEST_PAGE_WAIT else None

    def _has_only_a_few_403s(self) -> bool:
        if self._has_unexplained_refusal or not all(each.is_forbidden for each in self._exhausted):
            return False
        return max(len(self._exhausted), self._faults_in_a_row) < RUN_OF_403

    def _retry_again(self, urls: list[_Exhausted[T]], most: int) -> list[_Exhausted[T]]:
        """Returns those that have had their retries back `most` times already."""
        spent = []
        for each in urls:
            trouble = self._troubles.setdefault(each.url, _Trouble())
            trouble.fresh_starts += 1
            if trouble.fresh_starts <= most and trouble.requests < MOST_REQUESTS:
                self._to_retry.append(each.result)
            else:
                spent.append(each)
        return spent
