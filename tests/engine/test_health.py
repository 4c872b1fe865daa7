"""A host's health against simulated servers, on a simulated clock."""

import heapq
import random
from collections import Counter, deque
from dataclasses import dataclass, field

import pytest

from crawler.engine.health import Health
from crawler.rules.retry import Fault


@dataclass
class Night:
    answered: set = field(default_factory=set)
    given_up: set = field(default_factory=set)
    requests: Counter = field(default_factory=Counter)
    slow_downs: int = 0
    seconds: float = 0.0
    is_down: bool = False


def simulate(server, urls):
    """`server(url, now)` gives a Fault or None. One request at a time, each of 10 ms."""
    health, night, queue, retries, now = Health(), Night(), deque(urls), [], 1000.0

    def ask(url):
        nonlocal now
        now += 0.01
        night.requests[url] += 1
        return server(url, now - 1000)

    while (queue or retries) and not health.is_down:
        if retries and (not queue or retries[0][0] <= now):
            now = max(now, retries[0][0])
            queue.appendleft(heapq.heappop(retries)[1])
        url, lent_at = queue.popleft(), now
        if fault := ask(url):
            reaction = health.failed(url, fault, url, now)
            night.slow_downs += reaction.slow_down
            if reaction.retry_in is not None:
                heapq.heappush(retries, (now + reaction.retry_in, url))
            now += reaction.pause
        else:
            night.answered.add(url)
            night.slow_downs += health.answered(url, True, now)
            night.given_up.update(health.take_final(lent_at))
        while health.wants_check(is_idle=not queue):
            health.begin_check(now)
            while (control := health.next_control()) and (fault := ask(control)):
                now += health.check_failed(fault, now) or 0
            night.slow_downs += health.end_check(now)
            night.given_up.update(health.take_final(now))
        queue.extend(health.take_retries())
    night.seconds, night.is_down = now - 1000, health.is_down
    return night


def shuffled(good, bad, seed):
    urls = [f"good{n}" for n in range(good)] + [f"bad{n}" for n in range(bad)]
    if seed:
        random.Random(seed).shuffle(urls)
    return ["home", *urls]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    "fault", [Fault(503), Fault(429), Fault(500), Fault(403), Fault(kind="timeout"), Fault(503, retry_after=5)]
)
def test_pages_that_always_fail_neither_slow_nor_stop_the_host(fault, seed):
    urls = shuffled(300, 100, seed)
    night = simulate(lambda url, now: fault if url.startswith("bad") else None, urls)
    assert night.given_up == {url for url in urls if url.startswith("bad")}
    assert len(night.answered) == 301
    assert (night.slow_downs, night.is_down) == (0, False)
    assert night.seconds < 60


@pytest.mark.parametrize("seed", range(40))
def test_an_outage_within_patience_loses_nothing(seed):
    dice = random.Random(seed)
    fault = dice.choice([Fault(502), Fault(503), Fault(429), Fault(403), Fault(kind="refused")])
    start, length = dice.uniform(0.05, 1.9), dice.uniform(0.05, 15)
    night = simulate(lambda url, now: fault if start < now < start + length else None, shuffled(200, 0, seed))
    assert (len(night.answered), night.given_up, night.is_down) == (201, set(), False)
    assert night.requests.total() < 240


@pytest.mark.parametrize(
    ("fault", "seconds"), [(Fault(502), 20), (Fault(429), 120), (Fault(503, retry_after=100), 600)]
)
def test_a_host_that_stays_down_is_given_up_on_after_few_requests(fault, seconds):
    night = simulate(lambda url, now: fault if now > 0.5 else None, shuffled(1000, 0, 1))
    assert night.is_down
    assert seconds <= night.seconds < 1.3 * seconds
    assert night.requests.total() < 100


def test_refusals_that_pass_on_a_retry_slow_the_host_down():
    dice = random.Random(1)
    night = simulate(lambda url, now: Fault(429) if dice.random() < 0.1 else None, shuffled(500, 0, 1))
    assert len(night.answered) == 501
    assert night.slow_downs > 20


@pytest.mark.parametrize(
    ("fault", "requests"), [(Fault(500), 3), (Fault(429), 7), (Fault(403), 1), (Fault(kind="tls"), 1)]
)
def test_the_retries_of_one_page(fault, requests):
    night = simulate(lambda url, now: fault if url == "bad0" else None, shuffled(5, 1, 1))
    assert (night.requests["bad0"], night.given_up) == (requests, {"bad0"})


def test_a_control_page_that_has_broken_does_not_condemn_the_host():
    def server(url, now):
        return Fault(503) if url.startswith("bad") or (url == "good9" and now > 0.115) else None

    night = simulate(server, [*shuffled(10, 10, 0), "last"])
    assert (night.is_down, "last" in night.answered) == (False, True)


def test_a_page_that_crashes_the_backend_is_not_asked_for_ever():
    down_until = 0.0

    def server(url, now):
        nonlocal down_until
        if url.startswith("bad"):
            down_until = now + 1.5
        return Fault(503) if now < down_until else None

    night = simulate(server, shuffled(30, 3, 1))
    assert night.given_up >= {"bad0", "bad1", "bad2"}
    assert night.requests["bad0"] <= 12


def test_pages_that_always_refuse_do_not_excuse_us_from_a_retry_after():
    health = Health()
    health.answered("home", True, 0)
    for now in (1, 2):
        health.failed("old", Fault(503, retry_after=5), "old", now)
    health.begin_check(2)
    health.end_check(2)
    assert health.failed("older", Fault(503, retry_after=5), "older", 3).pause == 0
    assert health.failed("new", Fault(429, retry_after=15), "new", 3).pause == 15
