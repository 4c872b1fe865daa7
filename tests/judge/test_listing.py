"""What is listed, and the reason for all that is not."""

import itertools
import time
from datetime import date, timedelta
from urllib.parse import parse_qsl

import pytest
from crawls import canonical, leaves, locs_in, prose, tree
from loopback import Reply, html, moved, plain

import crawler

NOINDEX = '<meta name="robots" content="noindex">'


def test_every_url_has_its_reason_and_its_source(crawl):
    paths = "ok gone moved loop pic blank hidden copy banned skip quiet d/ d/index.html".split()
    outcome = crawl(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /s/banned"),
            "/s/": html(*paths, "/up", "//e.test/", "http://[", "x" * 2100, body='<a rel=nofollow href="cart">'),
            "/s/moved": moved("ok"),
            "/s/loop": moved("loop"),
            "/s/pic": Reply("GIF", type="image/gif"),
            "/s/blank": Reply(" \n"),
            "/s/hidden": html(head=NOINDEX),
            "/s/copy": html(head=canonical("ok")),
            **dict.fromkeys(["/s/ok", "/s/quiet", "/s/d/", "/s/d/index.html"], html(body="same")),
        },
        "/s/",
        exclude="*/skip",
        no_list="*/quiet",
    )
    assert outcome.listed == {"/s/", "/s/ok", "/s/d/"}
    assert outcome.reasons == {
        "/s/gone": "broken", "/s/moved": "redirect", "/s/loop": "redirect-loop", "/s/pic": "not-html",
        "/s/blank": "missing-body", "/s/hidden": "noindex", "/s/copy": "canonical", "/s/banned": "robots-txt",
        "/s/skip": "excluded", "/s/quiet": "no-list", "/s/d/index.html": "duplicate", "/up": "outside-folder",
        "http://e.test/": "other-site", "invalid:http://[": "invalid-url", "/s/" + "x" * 2100: "url-too-long",
        "/s/cart": "nofollow",
    }  # fmt: skip
    assert {page.source for page in outcome.pages.values()} == {None, outcome.summary.url}


@pytest.mark.parametrize(
    ("option", "gained"),
    [("ignore_noindex", "/a"), ("ignore_nofollow", "/b"), ("ignore_canonical", "/c"), ("ignore_robots", "/d")],
)
def test_each_rule_can_be_ignored_alone(crawl, option, gained):
    pages = {
        "/robots.txt": plain("User-agent: *\nDisallow: /d"),
        "/": html("/a", "/c", "/d", body='<a rel="nofollow" href="/b">'),
        "/a": html(head=NOINDEX),
        "/c": html(head=canonical("/")),
        **leaves("/b", "/d"),
    }
    assert crawl(pages, **{option: True}).listed == {"/", gained}


@pytest.mark.parametrize(
    ("pages", "listed"),
    [
        ({"/a": "/b", "/b": "/c", "/c": None}, {"/c"}),
        ({"/a": "/b", "/b": "/c", "/c": "/a"}, {"/a", "/b", "/c"}),
        ({"/a": "/b", "/b": "/c", "/c": "/b"}, {"/b", "/c"}),
        ({"/a": "/b", "/b": "/gone"}, {"/b"}),
        ({"/a": "/a?utm_source=x#top"}, {"/a"}),
        ({"/a": "https://e.test/a"}, set()),
    ],
)
def test_canonical_chains_and_rings(crawl, pages, listed):
    site = {path: html(head=canonical(target) if target else "") for path, target in pages.items()}
    assert crawl({"/": html("/a"), **site}).listed == {"/", *listed}


@pytest.mark.parametrize(
    ("page", "stands"),
    [
        (html(headers={"Link": '</b>; rel="canonical"'}), False),
        (html(body="<p>" + canonical("/b")), False),
        (html(body="<p>" + canonical("https://e.test/")), True),
        (html(head="<noscript><img src=x></noscript>" + canonical("https://e.test/")), False),
        (html(head=canonical("/a"), body="<p>" + canonical("/b")), True),
        (html(head=canonical("/b") + canonical("/")), True),
        (html(head='<link rel="canonical" hreflang="de" href="/b">'), True),
        (html(head='<noscript><meta http-equiv="refresh" content="0;url=/b"></noscript>'), True),
        (html(headers={"Refresh": "0;url=/b"}), False),
        (html(head='<meta name="crawler" content="none">'), False),
    ],
)
def test_where_directives_count(crawl, page, stands):
    assert ("/a" in crawl({"/": html("/a"), "/a": page, **leaves("/b")}).listed) == stands


def test_a_nofollow_link_does_not_hide_a_page_linked_elsewhere(crawl):
    pages = {"/": html("/a", body='<a rel="nofollow" href="/b">'), "/a": html("/b"), **leaves("/b")}
    assert crawl(pages).listed == {"/", "/a", "/b"}


def test_twin_stays_if_its_folder_is_not_listed(crawl):
    pages = {"/": html("/d/", "/d/index.php"), "/d/": html(headers={"X-Robots-Tag": "noindex"}), "/d/index.php": html()}
    assert crawl(pages).listed == {"/", "/d/index.php"}


def test_encodings_and_xhtml(crawl):
    pages = {
        "/": Reply('<a href="/é">'.encode("utf-16"), type="text/html; charset=latin1"),
        "/%C3%A9": Reply('<html><head><script src="x"/></head><a href="/raw"/></html>', type="application/xhtml+xml"),
        "/raw": Reply(raw=[b"HTTP/1.1 301 -\r\nLocation: /caf\xe9\r\n\r\n"]),
        **leaves("/caf%E9"),
    }
    assert crawl(pages).listed == {"/", "/%C3%A9", "/caf%E9"}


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


def test_endless_redirects(crawl):
    outcome = crawl({"/": html("/r1"), "*": lambda hit: moved(f"/r{int(hit.target[2:]) + 1}")})
    assert outcome.summary.skipped == {"redirect": 21, "redirect-loop": 1}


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
    assert (summary.listed, summary.limit_reached, len(site.hits)) == (137, True, 138)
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


def test_daily_calendar_in_another_language_is_cut(crawl):
    def day(hit):
        today = date.fromisoformat(hit.target[5:])
        name = "lundi mardi mercredi jeudi vendredi samedi dimanche".split()[today.weekday()]
        return html(*(f"/day/{today + timedelta(step)}" for step in (-1, 1)), body=f"{name} {today:%d %B %Y}: rien")

    summary = crawl({"/": html("/day/2024-01-01"), "*": day}).summary
    assert summary.listed < 500
    assert list(summary.traps) == ["/day/*"]


def test_calendar_with_day_pages_ends(crawl):
    def page(hit):
        year, month, *day = map(int, hit.target[3:].split("/"))
        near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        return html() if day else html(*(f"/c/{y}/{m + 1}" for y, m in near), f"{hit.target}/1", body=f"{month}/{year}")

    summary = crawl({"/": html("/c/2024/1"), "*": page}).summary
    assert summary.traps
    assert summary.listed < 1500


@pytest.mark.parametrize("way", ["redirect", "canonical", "login"])
def test_calendar_is_cut_whatever_lies_between_its_pages(crawl, way):
    def day(hit):
        today = date.fromisoformat(hit.target.strip("/d"))
        if way == "redirect" and not hit.target.endswith("/"):
            return moved(hit.target + "/")
        head = canonical(f"/d/{today:%Y%m%d}/") if way == "canonical" else ""
        more = [f"/login?next={today:%Y%m%d}"] if way == "login" else []
        return html(f"/d/{today - timedelta(1):%Y%m%d}", *more, head=head, body=f"{today:%Y年%m月%d日}")

    summary = crawl({"/": html("/d/19900601"), "*": day}, exclude="/login*", max_pages=1000).summary
    assert (bool(summary.traps), summary.limit_reached) == (True, False)


@pytest.mark.parametrize(
    "body", [lambda n: f"2024年3月5日{chr(0x4E00 + n)}新闻", lambda n: f'Photo {n}<img src="/IMG_{4000 + n}.jpg">']
)
def test_chains_without_spaces_or_of_photos_are_not_cut(crawl, body):
    pages = {f"/p/{n}": html(f"/p/{min(n + 1, 249)}", body=body(n)) for n in range(250)}
    assert len(crawl(pages | {"/": html("/p/0")}).listed) == 251


def test_a_catalogue_that_only_drills_down_is_not_cut(crawl):
    def level(hit):
        names = ["make", "year", "model", "engine", "part"][hit.target.count("=") :]
        joint = "&" if "?" in hit.target else "?"
        return html(*(f"{hit.target}{joint}{name}={value}" for name in names[:1] for value in range(4)))

    assert len(crawl({"*": level}).listed) == sum(4**depth for depth in range(6))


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


def test_a_canonical_that_redirects_to_no_web_address_is_void(crawl):
    assert crawl({"/": html("/a"), "/a": html(head=canonical("/b")), "/b": moved("app://x")}).listed == {"/", "/a"}


def test_an_index_file_in_capitals_is_a_twin(crawl):
    assert crawl({"/": (page := html("/INDEX.HTM")), "/INDEX.HTM": page}).listed == {"/"}


def test_the_whole_sites_date_is_not_the_pages(crawl):
    data = '[{"@type": "WebSite", "dateModified": "2024-05-01"}, {"@type": "Article", "dateModified": "2020-01-02"}]'
    outcome = crawl({"/": html(head=f'<script type="application/ld+json">{data}</script>')})
    assert outcome.pages["/"].entry.lastmod == "2020-01-02"


def test_catch_all_page_with_relative_links_is_cut(crawl):
    summary = crawl({"*": html("about/", "news/", "shop/", "team/", "jobs/")}).summary
    assert summary.traps
    assert summary.listed == 1 + 5 + 25


@pytest.mark.parametrize("spell", [lambda on: "&".join(f"f={v}" for v in on), lambda on: "f=" + ",".join(on)])
def test_filters_are_cut_but_their_products_are_listed(crawl, spell):
    def shop(hit):
        on = {value for _, values in parse_qsl(hit.target.partition("?")[2]) for value in values.split(",")}
        return html(*(f"/item/{v}" for v in on), *(f"/shop?{spell(sorted({*on, v}))}" for v in "abcdefghijklmnop"))

    items = leaves(*(f"/item/{value}" for value in "abcdefghijklmnop"))
    outcome = crawl({"/": html("/shop"), "*": shop, **items})
    assert list(outcome.summary.traps) == ["/shop?*"]
    assert outcome.listed > set(items)
    assert len(outcome.listed) < 1500


@pytest.mark.parametrize("processes", [0, 1])
def test_a_link_cut_in_a_trap_is_listed_when_a_sound_page_has_it(serve, tmp_path, processes):
    pages = {"/": html("/s/", "/w/a"), "*": html("d/", "x")}
    steps = "abcdefghijkl"  # a long way round, so that the trap comes first
    pages |= {f"/w/{step}": html(f"/w/{after}") for step, after in itertools.pairwise(steps)}
    site = serve(pages | {"/w/l": html("/s/d/d/x")})
    crawler.crawl(site.url, tmp_path, processes=processes)  # with no handler, workers report only new links
    assert site.origin + "/s/d/d/x" in locs_in(tmp_path)


def test_honest_pagination_and_catalogues_are_never_cut(crawl):
    pages = {"/": html("/list?page=0", "/cat?a=0&b=0&c=0", "/ch/0")}
    for n in range(300):
        pages[f"/list?page={n}"] = html(f"/post/{n}", f"/list?page={min(n + 1, 299)}", body=f"Page {n}")
        pages[f"/post/{n}"] = html(body=f"Post {n}")
        pages[f"/ch/{n}"] = html(f"/ch/{min(n + 1, 299)}", body=prose(n))
    for a, b, c in itertools.product(range(10), repeat=3):
        near = [((a + 1) % 10, b, c), (a, (b + 1) % 10, c), (a, b, (c + 1) % 10)]
        pages[f"/cat?a={a}&b={b}&c={c}"] = html(*("/cat?a={}&b={}&c={}".format(*each) for each in near))
    assert crawl(pages).listed == set(pages)
