"""The pacer against simulated servers, on a simulated clock."""

import heapq
import random

import pytest

from crawler.engine.pacing import Pacer


def simulate(server, pages, concurrency=None):
    """`server(now, busy)` gives the seconds taken and whether it answers. Returns time, refusals and the limits."""
    pacer, now, running, refused, limits = Pacer(concurrency, None), 1000.0, [], 0, []
    while pages or running:
        wait = pacer.wait(now) if pages else float("inf")
        if running and running[0][0] <= now + wait:
            now, lent_at, answers = heapq.heappop(running)
            pacer.take_back()
            if answers:
                pacer.answered(now - lent_at, now - lent_at, lent_at, now)
            else:
                pacer.refused(lent_at, now)
                refused, pages = refused + 1, pages + 1
        else:
            now += wait
            pacer.lend(now)
            seconds, answers = server(now, pacer.busy)
            heapq.heappush(running, (now + seconds, now, answers))
            pages -= 1
            limits.append(pacer.window.limit)
    return now - 1000, refused, limits


def bucket(rate, burst):
    tokens, last = burst, 0.0

    def server(now, busy):
        nonlocal tokens, last
        tokens, last = min(burst, tokens + (now - last) * rate), now
        answers = tokens >= 1
        tokens -= answers
        return 0.002, answers

    return server


@pytest.mark.parametrize(("rate", "burst"), [(50, 1), (50, 20), (50, 200), (3, 1), (10, 100), (400, 50)])
def test_finds_a_rate_limit(rate, burst):
    seconds, refused, _ = simulate(bucket(rate, burst), 2000)
    assert refused < 2000 * 0.05
    assert seconds < 1.4 * 2000 / rate


@pytest.mark.parametrize("share", [0.02, 0.1, 0.5])
def test_refusals_that_come_at_any_speed_do_not_stall_the_crawl(share):
    dice = random.Random(1)
    seconds, _, _ = simulate(lambda now, busy: (0.01, dice.random() > share), 2000)
    assert seconds < 2000 / (1 - share) / 5


@pytest.mark.parametrize("workers", [4, 10])
def test_settles_where_the_server_slows(workers):
    dice = random.Random(1)
    _, _, limits = simulate(lambda now, busy: (0.05 * max(1, busy / workers) * dice.uniform(0.9, 1.1), True), 3000)
    assert workers * 0.9 <= sum(limits[500:]) / len(limits[500:]) <= workers * 1.3


def test_grows_to_the_ceiling_while_times_hold_despite_noise():
    dice = random.Random(1)
    _, _, limits = simulate(lambda now, busy: (0.05 * dice.lognormvariate(0, 0.4), True), 5000)
    assert (limits[0], max(limits)) == (4, 32)
    assert sum(limits) / len(limits) > 20


def test_a_fixed_concurrency_starts_there():
    assert set(simulate(lambda now, busy: (0.01 * busy, True), 500, concurrency=50)[2]) == {50}
