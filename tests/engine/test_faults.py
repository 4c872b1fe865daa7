"""Passing faults, throttling, outages and politeness, against real servers."""

import csv
import random
import threading
import time
from itertools import pairwise

import pytest
from crawls import leaves, locs_in, prose, run_crawl, tree
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from loopback import Reply, Site, html, moved, plain

from crawler import CrawlFailed

pytestmark = pytest.mark.usefixtures("quick_retries")
CUT_OFF = Reply(raw=[b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: 99\r\n\r\n<p>"])
FAULTS = [Reply(status=500), Reply(status=502), Reply(status=408), Reply(status=503), Reply(raw=[]), CUT_OFF]


def failing(times, fault, reply):
    return lambda hit: fault if hit.earlier < times else reply


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(0, 2**32), st.integers(1, 12), st.booleans())
def test_random_graph_with_passing_faults_gives_its_reachable_set(tmp_path_factory, seed, concurrency, by_default):
    dice = random.Random(seed)
    paths = ["/", *(f"/p{n}" for n in range(dice.randint(1, 40)))]
    kinds = {path: dice.choices(["page", "noindex", "moved", "gone"], [7, 1, 1, 1])[0] for path in paths} | {
        "/": "page"
    }
    links = {path: dice.choices(paths, k={"moved": 1, "gone": 0}.get(kind, 3)) for path, kind in kinds.items()}
    pages = {}
    for number, (path, kind) in enumerate(kinds.items()):
        reply = html(*links[path], head=f'<meta name="robots" content="{kind}">', body=prose(number))
        reply = moved(*links[path]) if kind == "moved" else Reply(status=404) if kind == "gone" else reply
        pages[path] = failing(dice.choice([0, 0, 0, 1, 2]), dice.choice(FAULTS), reply)
    reachable = ["/"]
    for path in reachable:
        reachable += set(links[path]) - set(reachable)

    site, folder = Site(pages), tmp_path_factory.mktemp("graph")
    try:
        reports = [] if by_default else [folder / "report.csv"]  # a report makes the workers send all links
        outcome = run_crawl(site, folder / "out", as_users_do=by_default, concurrency=concurrency, report=reports)
    finally:
        site.stop()
    assert outcome.listed == {path for path in reachable if kinds[path] == "page"}
    assert set(outcome.pages) == set(reachable)
    assert outcome.summary.complete
    for path in reports:
        with path.open(encoding="utf-8-sig") as report:
            rows = [(row["url"].removeprefix(site.origin), row["reason"]) for row in csv.DictReader(report)]
        assert sorted(rows) == sorted((path, page.reason or "") for path, page in outcome.pages.items())


@pytest.mark.parametrize("status", [500, 503, 429])
def test_pages_that_always_fail_do_not_take_the_host_with_them(serve, crawl, status):
    site = serve(tree(60) | {f"/{n}": Reply(status=status) for n in range(50, 54)})
    outcome = crawl(site)
    assert outcome.reasons == {f"/{n}": "unreachable" for n in range(50, 54)}
    assert site.counts["/50"] == (7 if status == 429 else 3)


def test_a_forbidden_section_is_just_broken(crawl):
    outcome = crawl(tree(60) | {f"/{n}": Reply(status=403) for n in range(20, 50)})
    assert outcome.summary.skipped == {"broken": 30}


@pytest.mark.parametrize("refusal", [Reply(status=403), Reply(status=429), Reply(status=502), Reply(raw=[])])
def test_a_short_outage_or_block_loses_nothing(serve, crawl, refusal):
    def wrap(reply):
        return lambda hit: refusal if len(site.hits) > 30 and hit.at - site.hits[30].at < 0.6 else reply

    site = serve(tree(80, wrap))
    assert len(crawl(site).listed) == 80
    assert len(site.hits) < 140


def test_a_site_that_goes_down_keeps_its_sitemap(serve, crawl):
    site = serve(tree(200))
    before = crawl(site).written
    site.pages = tree(200, lambda reply: lambda hit: Reply(raw=[]) if len(site.hits) > 230 else reply)
    outcome = crawl(site)
    assert sorted(outcome.written) == sorted(before)
    assert outcome.summary.kept > 100
    assert len(site.hits) < 330


def test_pages_behind_an_unreachable_one_are_crawled_from_the_previous_sitemap(serve, crawl):
    site = serve({"/": html("/hub"), "/hub": html("/a", "/b"), **leaves("/a", "/b")})
    crawl(site)
    site.pages |= {"/hub": Reply(status=500), "/b": Reply(status=404)}
    outcome = crawl(site, force=True)
    assert (outcome.listed, outcome.summary.kept, outcome.summary.complete) == ({"/", "/hub", "/a"}, 1, False)


def test_the_previous_sitemap_does_not_lead_beyond_the_depth_limit(serve, crawl):
    site = serve({f"/{n or ''}": html(f"/{n + 1}") for n in range(6)})
    assert crawl(site, max_depth=2).listed == {"/", "/1", "/2"}
    site.pages["/1"] = Reply(status=500)
    assert crawl(site, max_depth=2).listed == {"/", "/1", "/2"}


def test_a_start_page_that_asks_for_patience_gets_it(crawl):
    busy = Reply(status=503, headers={"Retry-After": "1"})
    assert crawl({"/": lambda hit: html() if hit.earlier > 2 else busy}).listed == {"/"}


def test_a_site_that_is_down_from_the_start_or_shrinks_changes_nothing(serve, crawl, tmp_path):
    site = serve(tree(20))
    before = crawl(site).written
    for start_page, message in [(Reply(status=500), "500"), (html("/2"), "--force")]:
        site.pages["/"] = start_page
        with pytest.raises(CrawlFailed, match=message):
            crawl(site)
        assert locs_in(tmp_path / "out") == before


def test_retry_after_pauses_every_process(serve, crawl):
    site = serve(tree(400))
    site.pages["/200"] = failing(1, Reply(status=429, headers={"Retry-After": 1}), html())
    assert len(crawl(site, processes=2, concurrency=8).listed) == 400
    refused = next(hit.at for hit in site.hits if hit.target == "/200")
    assert not [hit for hit in site.hits if 0.5 < hit.at - refused < 1]


def test_waits_of_hours_are_named_and_not_kept(serve, crawl, caplog):
    site = serve({"/": html("/a", "/b"), "/a": Reply(status=503, headers={"Retry-After": 86400}), **leaves("/b")})
    assert crawl(site).reasons == {"/a": "unreachable"}
    assert "Retry-After of 86400" in caplog.text
    assert site.counts["/a"] == 1
    site.pages["/robots.txt"] = plain("User-agent: *\nCrawl-delay: 7200")
    with pytest.raises(CrawlFailed, match=r"Crawl-delay of 7200.*--ignore-robots"):
        crawl(site)


def test_rate_and_concurrency_hold_across_processes(serve, crawl):
    site = serve(tree(120, lambda reply: lambda hit: time.sleep(0.005) or reply))
    crawl(site, processes=3, concurrency=5)
    assert site.most_busy == 5
    site.hits.clear()
    crawl(site, processes=2, rate=100)
    assert site.hits[-1].at - site.hits[1].at > 1.1


def test_crawl_delay_means_one_request_at_a_time(serve, crawl):
    site = serve(tree(5) | {"/robots.txt": plain("User-agent: crawler\nCrawl-delay: 0.2")})
    crawl(site, concurrency=8)
    assert min(later.at - hit.at for hit, later in pairwise(site.hits[1:])) > 0.1


@pytest.mark.timeout(30, method="thread")  # a loop that spins would not let a signal end the test
def test_the_crawl_ends_while_another_host_is_still_being_checked(serve, crawl):
    is_checked, is_over = threading.Event(), threading.Event()

    def control(hit):
        if other.counts.get("/bad"):
            is_checked.set()
            is_over.wait(60)
        return html("/bad", body="<p>Another host</p>")

    def last_page(hit):
        is_checked.wait(10)
        return html("/a", "/b", body="<p>The last page</p>")

    other = serve({"/": control, "/bad": Reply(status=503)})
    pages = {"/": html(other.url, "/last"), "/last": last_page, **leaves("/a", "/b")}
    try:
        outcome = crawl(pages, host=[other.origin.removeprefix("http://")], max_pages=4)
    finally:
        is_over.set()
    assert is_checked.is_set()
    assert {"/", "/last"} <= outcome.listed
