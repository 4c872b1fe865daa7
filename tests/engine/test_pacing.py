"""The pacer against simulated servers, on a virtual clock. PACING_SEEDS=300 tries each host on that many seeds."""

import heapq
import os
import random
from dataclasses import replace
from statistics import fmean, median

import pytest
from virtual_host import Crawl, Host, in_bursts

from crawler.engine.pacing import CEILING, Pacer

SEEDS = range(int(os.environ.get("PACING_SEEDS", "5")))
LARGE = Host(rtt=0.03, median=0.1)
SMALL = replace(LARGE, workers=4)


def simulate(server, pages, concurrency=None):
    """`server(now, busy)` gives the seconds taken and whether it answers. Returns time, refusals and the limits."""
    pacer, now, running, refused, limits = Pacer(concurrency, None), 1000.0, [], 0, []
    while pages or running:
        wait = pacer.wait(now) if pages else float("inf")
        if running and running[0][0] <= now + wait:
            now, lent_at, answers = heapq.heappop(running)
            pacer.take_back()
            if answers:
                pacer.answered([now - lent_at], [now - lent_at], lent_at, now)
            else:
                pacer.refused(lent_at, now)
                refused, pages = refused + 1, pages + 1
        else:
            now += wait
            pacer.lend(now)
            seconds, answers = server(now, pacer.busy)
            heapq.heappush(running, (now + seconds, now, answers))
            pages -= 1
            limits.append(pacer.limit)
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
    assert workers * 0.9 <= sum(limits[500:]) / len(limits[500:]) <= workers * 1.4


def test_a_fixed_concurrency_starts_there():
    assert set(simulate(lambda now, busy: (0.01 * busy, True), 500, concurrency=50)[2]) == {50}


def crawls(host, pages, **how):
    return [Crawl(host, pages, seed, **how) for seed in SEEDS]


def nearly_always(outcomes):
    """Always, on fewer than 50 seeds. Among hundreds there is one whose last page alone takes eight seconds."""
    outcomes = list(outcomes)
    return outcomes.count(False) <= len(outcomes) // 50


def started_at(limit, concurrency=None):
    pacer = Pacer(concurrency, None)
    pacer.start_at(limit)
    return pacer


@pytest.mark.parametrize(("host", "spider"), [(LARGE, 151), (Host(rtt=0.015, median=0.25, cached=0.7), 189)])
def test_a_large_host_is_crawled_far_faster_than_by_spider(host, spider):
    speeds = [crawl.rate / spider for crawl in crawls(host, 6_285)]
    assert nearly_always(speed > 1.6 for speed in speeds)
    assert median(speeds) > 1.9


@pytest.mark.parametrize(
    ("host", "pages", "spider"), [(replace(LARGE, workers=16), 6_285, 108), (replace(SMALL, median=0.06), 2_615, 47)]
)
def test_a_limited_backend_is_kept_busy_with_a_short_queue(host, pages, spider):
    done = crawls(host, pages)
    assert nearly_always(crawl.rate > 0.85 * spider for crawl in done)
    assert median(crawl.rate for crawl in done) > 0.9 * spider
    assert nearly_always(crawl.mean_wait < host.service / 2 for crawl in done)


@pytest.mark.parametrize(
    "host",
    [
        replace(LARGE, workers=2),
        Host(rtt=0.05, median=0.2, workers=8),
        replace(LARGE, workers=32),
        replace(LARGE, workers=8, shares=True),
        Host(rtt=0.001, median=0.02, workers=4, sigma=0.1, shares=True),
    ],
)
def test_other_backends_are_used_well_and_not_overrun(host):
    done = crawls(host, 1_000 + 100 * host.workers)
    assert median(crawl.rate for crawl in done) > 0.75 * host.best_rate
    assert median(crawl.mean_wait for crawl in done) < 0.6 * host.service


@pytest.mark.parametrize(
    "host",
    [
        Host(rtt=0.015, median=0.25, workers=4, cached=0.8),
        replace(SMALL, cached=0.8),
        replace(SMALL, cached=0.5),
        Host(rtt=0.02, median=0.1, workers=4, cached=0.8, jitter=0.4),
    ],
)
def test_a_small_backend_behind_a_cache_is_spared(host):
    done = crawls(host, 2_500)
    assert nearly_always(max(crawl.at_once) < 32 for crawl in done)
    assert median(median(crawl.at_once[1_250:]) for crawl in done) <= 14
    assert median(crawl.rate for crawl in done) > 0.7 * host.best_rate


@pytest.mark.parametrize("host", [replace(LARGE, sigma=1.3), Host(rtt=0.02, median=0.3, cached=0.95, jitter=0.3)])
def test_a_heavy_tail_is_not_taken_for_load(host):
    assert {median(crawl.at_once[-1_500:]) for crawl in crawls(host, 5_000)} == {CEILING}


def test_slow_and_fast_sections_are_not_taken_for_load():
    def sections(page):
        return replace(LARGE, median=0.3 if page // 1_000 % 2 else 0.05)

    assert median(fmean(crawl.at_once) for crawl in crawls(sections, 6_000)) > 48


def test_a_host_that_shrinks_is_given_less():
    for crawl in crawls(lambda page: LARGE if page < 1_500 else SMALL, 3_500):
        assert median(crawl.at_once[1_000:1_500]) >= 50
        assert median(crawl.at_once[2_500:]) <= 9


def test_a_host_that_grows_is_given_more():
    for crawl in crawls(lambda page: SMALL if page < 800 else LARGE, 4_500):
        assert median(crawl.at_once[400:800]) <= 9
        assert median(crawl.at_once[-1_000:]) == CEILING


@pytest.mark.parametrize("burst", [1, 3, 10])
def test_a_short_queue_proves_nothing_about_the_host(burst):
    for crawl in crawls(LARGE, 600, links=in_bursts(burst)):
        assert crawl.pacer.limit <= max(5, 2 * burst)


def test_bursts_do_not_overrun_a_small_host():
    for crawl in crawls(SMALL, 2_000, links=in_bursts(40)):
        assert median(crawl.at_once[1_000:]) <= 9


def test_an_earlier_limit_is_a_head_start():
    known = [Crawl(LARGE, 1_500, seed, pacer=started_at(CEILING)) for seed in SEEDS]
    assert fmean(crawl.seconds for crawl in known) < fmean(crawl.seconds for crawl in crawls(LARGE, 1_500)) - 0.3


def test_an_earlier_limit_is_safe_on_a_host_that_has_become_small():
    for seed in SEEDS:
        crawl = Crawl(SMALL, 1_500, seed, pacer=started_at(CEILING))
        assert max(crawl.at_once) < 32
        assert median(crawl.at_once[750:]) <= 9


def test_an_earlier_limit_does_not_override_the_users():
    assert max(Crawl(LARGE, 500, 0, pacer=started_at(CEILING, concurrency=5)).at_once) == 5


def test_a_quick_host_gets_large_batches_on_no_more_connections_than_help():
    crawl = Crawl(Host(rtt=0.0002, median=0.002), 30_000, 0, links=lambda page: 7)
    assert max(crawl.at_once) == 32
    assert crawl.at_once.index(32) < 1_000
    assert crawl.pages / crawl.batches > 20


def test_a_short_queue_is_shared_among_fewer_slots_only_for_a_host_on_this_machine():
    def batch_size(seconds):
        pacer = Pacer(32, None)
        pacer.answered([seconds] * 1000, [seconds] * 1000, 0, 1)
        return pacer.batch_size(queued=60)

    assert (batch_size(0.0005), batch_size(0.005)) == (5, 1)


def test_a_quick_host_with_one_worker_is_spared():
    crawl = Crawl(Host(rtt=0.0002, median=0.004, workers=1, sigma=0.2), 4_000, 0)
    assert median(crawl.at_once[2_000:]) <= 4


def test_replies_that_take_no_time_are_not_slowed():
    assert simulate(lambda now, busy: (0.0, True), 2_000)[0] == 0
