"""`audit`, as a command and as a call."""

import json

import pytest
from crawls import canonical, leaves, prose, tree
from loopback import Reply, cli, html, moved, plain

import crawler


def test_audit(serve, tmp_path):
    entries = ["", "ok", "orphan", "gone", "moved", "hidden", "copy", "banned"]
    site = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /banned\nSitemap: {origin}/map.txt"),
            "/map.txt": plain("".join(f"{{origin}}/{path}\n" for path in entries)),
            "/": html("/ok", "/new", "/moved"),
            "/moved": moved("/ok"),
            "/hidden": html(headers={"X-Robots-Tag": "noindex"}),
            "/copy": html(head=canonical("/ok")),
            **leaves("/ok", "/new", "/orphan"),
        }
    )
    result = cli("audit", site.url, "--json", "--report", tmp_path / "audit.jsonl")
    found = {kind: page["url"].removeprefix(site.url) for kind, [page] in json.loads(result.stdout)["examples"].items()}
    assert result.returncode == 1
    assert found == {
        "missing": "new", "orphan": "orphan", "broken": "gone", "redirect": "moved", "noindex": "hidden",
        "canonical": "copy", "robots-txt": "banned",
    }  # fmt: skip
    assert sum(bool(json.loads(line)["finding"]) for line in (tmp_path / "audit.jsonl").read_text().splitlines()) == 7
    cli("crawl", site.url, "-o", tmp_path / "out")
    assert cli("audit", site.url, "--sitemap", tmp_path / "out/sitemap.xml").returncode == 0
    del site.pages["/map.txt"]
    assert "map.txt" in cli("audit", site.url).stderr


def test_audit_of_a_folder_reads_its_own_sitemap(serve, tmp_path):
    live = serve({})
    (tmp_path / "index.html").write_text("<p>Home")
    (tmp_path / "unlinked.html").write_text("<p>Alone")
    crawler.crawl(tmp_path, tmp_path, public_url=live.url)
    (tmp_path / "new.html").write_text("<p>New")
    examples = crawler.audit(tmp_path, public_url=live.url).examples
    found = {kind: page.url.removeprefix(live.url) for kind, [page] in examples.items()}
    assert (found, live.hits) == ({"orphan": "unlinked.html", "missing": "new.html"}, [])


def test_audit_of_staging_keeps_its_requests_and_password_there(serve):
    live = serve({"/map.txt": plain("{origin}/\n{origin}/old")})
    index = f"<sitemapindex><sitemap><loc>{live.url}map.txt</loc></sitemap></sitemapindex>"
    files = {"/robots.txt": f"Sitemap: {live.url}index.xml", "/index.xml": index, "/map.txt": live.url}
    staging = serve({"/": html()} | {path: plain(text) for path, text in files.items()})
    options = {"public_url": live.url, "auth": "me:s3cret", "processes": 0}
    result = crawler.audit(staging.url, **options)
    assert (result.published, result.findings, live.hits) == (1, {}, [])
    assert crawler.audit(staging.url, live.url + "map.txt", **options).findings == {"broken": 1}
    assert ["Authorization" in hit.headers for hit in live.hits] == [False]
    own_login = live.url.replace("//", "//other:pw@") + "map.txt"
    crawler.audit(staging.url, own_login, **options)
    assert live.hits[-1].headers["Authorization"] == "Basic b3RoZXI6cHc="


@pytest.mark.parametrize("option", [{"state": "s.db"}, {"output": "out"}, {"images": True}, {"seed_sitemap": True}])
def test_an_option_that_would_do_nothing_or_harm_is_refused(serve, tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    site = serve({})
    with pytest.raises(crawler.UsageError, match=next(iter(option))):
        crawler.audit(site.url, **option)
    assert (site.hits, list(tmp_path.iterdir())) == ([], [])


def test_fail_on_chooses_what_fails(serve):
    site = serve(
        {"/sitemap.txt": plain("{origin}/\n{origin}/lone"), "/": html("/new", "/gone")} | leaves("/new", "/lone")
    )
    for choices, failures in [
        ([], {"missing": 1, "orphan": 1}),
        (["orphan", "noindex"], {"orphan": 1}),
        (["broken-links"], {"broken-links": 1}),
        (["none"], {}),
    ]:
        assert crawler.audit(site.url, fail_on=choices, processes=0).failures == failures
    assert cli("audit", site.url, "--fail-on", "noindex").returncode == 0
    with pytest.raises(crawler.UsageError, match="orphan"):
        crawler.audit(site.url, fail_on="orfan")


def sitemap(*locs):
    urls = "".join(f"<url><loc>{loc}</loc></url>" for loc in locs)
    return Reply(f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{urls}</urlset>', type="text/xml")


def sitemap_of(*paths):
    return sitemap(*("{origin}" + path for path in paths))


def remarks(site, **options):
    """The paths under each finding, and under each note."""
    result = crawler.audit(site.url, processes=0, **options)
    return tuple(
        {name: sorted(page.url.removeprefix(site.origin) for page in pages) for name, pages in examples.items()}
        for examples in (result.examples, result.note_examples)
    )


CHAIN = {"/": html("/d1", body="Home"), "/d1": html("/d2", body="One"), "/d2": html("/d3", body="Two"), **leaves("/d3")}


@pytest.mark.parametrize(
    ("options", "notes"),
    [
        ({"max_depth": 1}, {"not-judged": ["/d2", "/d3"]}),
        ({"max_pages": 2}, {"not-judged": ["/d2", "/d3"]}),
        ({"exclude": "/d1"}, {"maybe-orphan": ["/d2", "/d3"], "not-judged": ["/d1"]}),
        ({"include": "/d*"}, {"not-judged": ["/"]}),
        ({"include": "/d2"}, {"maybe-orphan": ["/d2"], "not-judged": ["/", "/d1", "/d3"]}),
    ],
)
def test_a_narrowed_crawl_finds_no_fault_in_a_sound_sitemap(serve, options, notes):
    site = serve(CHAIN | {"/sitemap.xml": sitemap_of(*CHAIN)})
    assert remarks(site, **options) == ({}, notes)
    assert "max_depth" not in options or "/d2" not in site.counts


def test_a_limit_that_is_not_met_hides_no_orphan(serve):
    site = serve(CHAIN | leaves("/lone") | {"/sitemap.xml": sitemap_of(*CHAIN, "/lone")})
    for options in ({"max_depth": 9}, {"max_pages": 9}, {"exclude": "/unused"}):
        assert remarks(site, **options) == ({"orphan": ["/lone"]}, {})
    assert remarks(site, no_list="/d3")[0] == {"no-list": ["/d3"], "orphan": ["/lone"]}


def test_a_page_that_is_down_makes_no_orphans(serve, quick_retries):
    site = serve(CHAIN | {"/d2": Reply(status=500), "/sitemap.xml": sitemap_of(*CHAIN)})
    assert remarks(site) == ({"unreachable": ["/d2"]}, {"maybe-orphan": ["/d3"]})


def test_entries_on_the_www_twin_and_relative_ones_are_findings(serve, tmp_path):
    site = serve({"/": html("/a", body="Home"), **leaves("/a")})
    own, twin = (f"http://{host}:{site.server_port}" for host in ("shop.test", "www.shop.test"))
    site.pages["/sitemap.xml"] = sitemap(twin + "/", twin + "/a", "/b")
    pins = [f"{origin.removeprefix('http://')}:127.0.0.1" for origin in (own, twin)]
    result = crawler.audit(own, resolve=pins, processes=0, report=[tmp_path / "r.jsonl", tmp_path / "r.html"])
    assert list(result.findings.items()) == [("invalid-url", 1), ("wrong-origin", 2)]
    rows = map(json.loads, (tmp_path / "r.jsonl").read_text().splitlines())
    assert [row["url"] for row in rows if row["finding"]] == [twin + "/", twin + "/a", "invalid:/b"]
    size = len(site.pages["/sitemap.xml"].body)
    assert f"Compared {own}/sitemap.xml (3 URLs, {size} bytes)" in (tmp_path / "r.html").read_text()


def test_pagers_are_notes_and_numbered_items_are_not(serve):
    titles = {
        "/story/": "A story | Blog", "/story/2/": "A story | Page 2 | Blog", "/page/2/": "Blog", "/list?page=2": "List",
        "/tools/": "Shop", "/tools/2/": "Hammer | Shop", "/parts/": "Part", "/parts/1/": "Part 1",
        "/parts/2/": "Part 2", "/story/?p=3": "A story | 3 | Blog", "/?p=4": "News", "/?page_id=5": "Team",
        "/topic?id=7&page=2": "Replies",
    }  # fmt: skip
    pages = {
        path: html(head=f"<title>{title}</title>", body=prose(number))
        for number, (path, title) in enumerate(titles.items())
    }
    site = serve(pages | {"/": html(*titles), "/sitemap.xml": sitemap_of("/", "/story/", "/tools/", "/parts/")})
    assert remarks(site) == (
        {"missing": ["/?p=4", "/?page_id=5", "/parts/1/", "/parts/2/", "/tools/2/"]},
        {"pager": ["/list?page=2", "/page/2/", "/story/2/", "/story/?p=3", "/topic?id=7&page=2"]},
    )
    assert crawler.audit(site.url, fail_on="pager", processes=0).failures == {"pager": 5}


def test_a_sitemap_may_list_any_one_address_of_a_page(serve):
    site = serve({"/": html("/d/", "/d/index.html"), "/d/": html(body="Docs"), "/d/index.html": html(body="Docs")})
    site.pages["/sitemap.xml"] = sitemap_of("/", "/d/index.html")
    assert remarks(site) == ({}, {"other-address": ["/d/", "/d/index.html"]})
    site.pages["/sitemap.xml"] = sitemap_of("/", "/d/", "/d/index.html")
    assert remarks(site) == ({"duplicate": ["/d/index.html"]}, {})


@pytest.mark.parametrize("reply", [Reply(status=404), Reply(sitemap_of("/", "/a").body[:-20], type="text/xml")])
def test_a_sitemap_that_cannot_be_read_whole_fails_the_audit(serve, tmp_path, reply):
    site = serve({"/": html(body="Home"), "/map.xml": reply})
    run = cli(
        "audit", site.url, "--sitemap", site.url + "map.xml", "--fail-on", "none", "--report", tmp_path / "r.html"
    )
    assert (run.returncode, "map.xml" in run.stderr) == (1, True)
    assert "<h1>The audit did not finish" in (tmp_path / "r.html").read_text()


def test_no_hint_names_an_option_that_an_audit_refuses(serve, tmp_path):
    deployed = {"Last-Modified": "Mon, 06 May 2024 10:00:00 GMT"}
    pages = tree(60, lambda reply: Reply(reply.body, headers=deployed))
    site = serve(pages | {"/sitemap.xml": sitemap_of(*pages)})
    assert "--state" in "".join(crawler.crawl(site.url, tmp_path, processes=0).hints)
    assert crawler.audit(site.url, processes=0).summary.hints == []
