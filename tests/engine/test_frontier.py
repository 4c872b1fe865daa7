"""Which links are followed, and how far."""

import time

import pytest
from crawls import canonical, leaves, locs_in, tree
from loopback import html, moved, plain


def test_a_nofollow_link_does_not_hide_a_page_linked_elsewhere(crawl):
    pages = {"/": html("/a", body='<a rel="nofollow" href="/b">'), "/a": html("/b"), **leaves("/b")}
    assert crawl(pages).listed == {"/", "/a", "/b"}


def test_cookies_go_back_only_where_the_site_insists(serve, crawl):
    site = serve(
        {
            "/": html("/a", "/plain", headers={"Set-Cookie": "seen=1"}),
            "/a": lambda hit: html("/b") if "ok=1" in hit.headers.get("Cookie", "") else moved("/gate", 302),
            "/gate": moved("/a", 302, **{"Set-Cookie": "ok=1; Path=/"}),
            **leaves("/b", "/plain"),
        }
    )
    outcome = crawl(site)
    assert (outcome.listed, outcome.reasons) == ({"/", "/a", "/b", "/plain"}, {"/gate": "redirect"})
    assert not any("Cookie" in hit.headers for hit in site.hits if hit.target in ("/b", "/plain"))


def test_a_redirect_that_adds_a_session_id(crawl):
    assert crawl({"/": moved("/?PHPSESSID=abc", 302), "/?PHPSESSID=abc": html("/a"), **leaves("/a")}).listed == {
        "/",
        "/a",
    }


def test_depth_is_by_the_shortest_way_even_if_that_is_slow(crawl):
    pages = {
        "/": html("/slow", "/f1"),
        "/slow": lambda hit: time.sleep(0.3) or html("/old"),
        "/old": moved("/x"),
        "/f1": html("/f2"),
        "/f2": html("/x"),
        "/x": html("/y"),
        "/y": html("/z"),
    }
    outcome = crawl(pages, max_depth=3)
    assert (outcome.pages["/y"].depth, outcome.pages["/y"].listed, outcome.reasons["/z"]) == (3, True, "max-depth")


def test_page_limit_is_exact(serve, crawl):
    site = serve(tree(500))
    summary = crawl(site, max_pages=137, concurrency=16).summary
    assert (summary.listed, summary.limit_reached) == (137, True)
    assert len(site.hits) == 137 + 2  # robots.txt and the made-up address
    assert not crawl(site, max_pages=500).summary.limit_reached


def test_include_seeds_and_dropped_queries(crawl):
    pages = {"/": html("/b/1?x=1", "/other"), **leaves("/b/1", "/b/alone", "/other")}
    assert crawl(pages, include="/b/*", seed="/b/alone", drop_query=True).listed == {"/b/1", "/b/alone"}


def test_other_hosts_get_their_own_robots_and_sitemap(serve, crawl, tmp_path):
    site = serve({})
    port = site.server_port
    site.pages |= {
        "/robots.txt": lambda hit: plain("User-agent: *\nDisallow: /a" * hit.headers["Host"].startswith("blog")),
        "*": html("/a", f"//blog.site.test:{port}/", f"//notsite.test:{port}/"),
    }
    outcome = crawl(site, f"http://site.test:{port}/", subdomains=True, resolve=f"*:{port}:127.0.0.1")
    assert sorted(outcome.written) == [f"http://site.test:{port}/", f"http://site.test:{port}/a"]
    assert locs_in(tmp_path / f"out/hosts/http_blog.site.test_{port}") == [f"http://blog.site.test:{port}/"]
    assert outcome.summary.sitemap_urls[1] == f"http://blog.site.test:{port}/sitemap.xml"


def test_seed_sitemap_finds_orphans(crawl):
    pages = {"/": html(), "/sitemap.xml": plain("{origin}/orphan\n{origin}/gone\n"), **leaves("/orphan")}
    assert crawl(pages, seed_sitemap=True).listed == {"/", "/orphan"}


@pytest.mark.parametrize(("typed", "real"), [("/docs", "/docs/"), ("/docs/", "/docs")])
def test_a_start_folder_is_found_with_or_without_its_slash(crawl, typed, real):
    outcome = crawl({real: html("/docs/a"), **leaves("/docs/a")}, typed)
    assert (outcome.listed, outcome.reasons) == ({real, "/docs/a"}, {})


def test_a_public_folder_may_be_named_without_its_slash(crawl):
    outcome = crawl({"/": html(head=canonical("https://pub.test/app"))}, public_url="https://pub.test/app")
    assert outcome.written == ["https://pub.test/app/"]


def test_robots_txt_behind_a_cookie_is_obeyed(crawl):
    gate = moved("/robots.txt", 302, **{"Set-Cookie": "ok=1; Path=/"})
    robots = {"/robots.txt": lambda hit: plain("User-agent: *\nDisallow: /a") if hit.headers["Cookie"] else gate}
    assert crawl({"/": html("/a"), **leaves("/a"), **robots}).reasons == {"/a": "robots-txt"}
