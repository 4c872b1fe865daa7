"""robots.txt, waits and refusals, against real servers."""

import subprocess
import time
from itertools import pairwise

import pytest
from crawls import leaves, tree
from loopback import Reply, cli, command, html, moved, plain

import crawler

pytestmark = pytest.mark.usefixtures("quick_retries")


def test_a_wait_for_robots_txt_is_not_a_workers_silence(serve, crawl):
    busy = Reply(status=503, headers={"Retry-After": "2"})
    site = serve({"/robots.txt": lambda hit: plain("") if hit.earlier else busy, **leaves("/")})
    assert crawl(site, timeout=1).listed == {"/"}
    assert [hit.target for hit in site.hits[:3]] == ["/robots.txt", "/robots.txt", "/"]
    assert site.hits[1].at - site.hits[0].at >= 2


@pytest.mark.parametrize("path", ["/robots.txt", "/", "/a"])
def test_a_long_wait_is_said_at_once(serve, tmp_path, path):
    site = serve({"/": html("/a"), path: Reply(status=503, headers={"Retry-After": "600"})})
    with subprocess.Popen(command("crawl", site.url, "-o", tmp_path), stderr=subprocess.PIPE, text=True) as process:
        said = process.stderr.readline()
        process.terminate()
    assert "asks us to wait 600 s" in said


@pytest.mark.parametrize(("status", "count"), [(503, 100), (429, 30)])
def test_pages_that_always_refuse_are_not_a_throttling_host(serve, crawl, monkeypatch, status, count):
    slow_downs = []
    monkeypatch.setattr("crawler.engine.pacing.Pacer.refused", lambda *args: slow_downs.append(args))
    pages = tree(100) | {"/1": html(*(f"/old/{n}" for n in range(count)), *(f"/{n}" for n in range(11, 21)))}
    outcome = crawl(pages | {f"/old/{n}": Reply(status=status) for n in range(count)})
    assert (outcome.summary.listed, outcome.summary.skipped, slow_downs) == (100, {"unreachable": count}, [])


def test_robots_txt_is_read_again_when_it_is_old(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawler.engine.host.ROBOTS_LIFETIME", 0)
    site = serve({"/": html("/a"), "/a": html("/b"), **leaves("/b")})
    site.pages["/robots.txt"] = lambda hit: plain("User-agent: *\nDisallow: /b" if "/a" in site.counts else "")
    assert crawl(site).reasons == {"/b": "robots-txt"}


def test_what_the_search_engine_may_not_index_is_followed_but_not_listed(serve, crawl):
    site = serve(
        {
            "/robots.txt": plain("User-agent: Googlebot\nDisallow: /drafts\n\nUser-agent: bingbot\nDisallow: /a"),
            "/": html("/drafts", "/meta", "/header"),
            "/drafts": html("/a"),
            "/meta": html("/b", head='<meta name="GoogleBot" content="none">'),
            "/header": html(headers={"X-Robots-Tag": "googlebot: noindex"}),
            **leaves("/a", "/b"),
        }
    )
    outcome = crawl(site)
    assert outcome.listed == {"/", "/a", "/b"}
    assert {path: outcome.pages[path].detail for path in outcome.reasons} == {
        "/drafts": "robots.txt line 2: Disallow: /drafts (for googlebot)",
        "/meta": '<meta name="googlebot" content="none">',
        "/header": "X-Robots-Tag: googlebot: noindex",
    }
    assert crawl(site, search_engine="Bingbot", force=True).reasons == {"/a": "robots-txt"}


def test_a_handler_that_changes_the_summary_changes_nothing_else(serve, crawl):
    def meddle(event):
        summary[0].queued = summary[0].crawled = 0

    summary = []
    on = {crawler.Started: lambda event: summary.append(event.summary), crawler.PageCrawled: meddle}
    assert len(crawl(tree(200), on=on, max_pages=150).listed) == 150


@pytest.mark.parametrize("seed", ["//[", "/\\[", "http://[", "//a..b/"])
def test_a_seed_that_is_no_url_is_named(serve, tmp_path, seed):
    result = cli("crawl", serve(leaves("/")).url, "-o", tmp_path, "--seed", seed)
    assert (result.returncode, result.stderr.split(":")[:2]) == (2, ["Error", " --seed"])


def test_an_outage_just_after_the_start_page_is_waited_out(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawler.engine.health.PATIENCE", 60)

    def until_the_start_page_is_back(reply):
        return lambda hit: reply if len(site.hits) == 2 or site.counts["/"] > 3 else Reply(status=502)

    site = serve(tree(11, until_the_start_page_is_back))
    assert len(crawl(site).listed) == 11


def test_concurrency_holds_for_the_robots_txt_of_many_hosts(serve, crawl):
    site = serve({"/robots.txt": lambda hit: time.sleep(0.02) or plain("")})
    port = site.server_port
    site.pages["/"] = html(*(f"//h{n}.site.test:{port}/" for n in range(10)))
    outcome = crawl(site, f"http://site.test:{port}/", subdomains=True, resolve=f"*:{port}:127.0.0.1", concurrency=2)
    assert (outcome.summary.listed, site.most_busy) == (11, 2)


def test_crawl_delay_holds_after_a_cookie_redirect(serve, crawl):
    gate = moved("/a", 302, **{"Set-Cookie": "ok=1"})
    pages = {"/": html("/a", "/b"), "/a": lambda hit: html() if hit.headers["Cookie"] else gate, **leaves("/b")}
    site = serve(pages | {"/robots.txt": plain("User-agent: *\nCrawl-delay: 0.2")})
    assert len(crawl(site).listed) == 3
    times = [hit.at for hit in site.hits if hit.target in ("/a", "/b")]
    assert min(later - earlier for earlier, later in pairwise(times)) > 0.19
