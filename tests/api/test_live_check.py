import asyncio
import csv
import json

import pytest
from loopback import Reply, cli, html, moved, plain
from sitemaps import index, urlset

import crawler
from crawler import Page, Reason
from crawler.api.live_check import words_for


def test_a_sitemap_against_its_site(serve):
    async def collect(url):
        return sorted([(each.line, each.message) async for each in crawler.check_async(url, live=True)])

    pages = {
        "/fine": html("/unlisted"),
        "/paper.pdf": Reply("%PDF", type="application/pdf"),
        "/gone": Reply(status=404),
        "/moved": moved("/fine"),
        "/hidden": html(head='<meta name="robots" content="noindex">'),
        "/copy": html(head='<link rel="canonical" href="/fine">'),
        "/banned": html(),
    }
    sitemap = Reply(urlset(*("{origin}" + path for path in pages)))
    site = serve({**pages, "/sitemap.xml": sitemap, "/robots.txt": plain("User-agent: *\nDisallow: /banned")})
    assert asyncio.run(collect(site.url)) == [
        (4, f"{site.url}gone answers with HTTP 404"),
        (5, f"{site.url}moved redirects to {site.url}fine (HTTP 301, 1 hop), which is a live, indexable page"),
        (6, f"{site.url}hidden is marked noindex"),
        (7, f"{site.url}copy names {site.url}fine as its canonical"),
        (8, f"{site.url}banned is banned by robots.txt"),
    ]
    assert not {"/unlisted", "/banned"} & set(site.counts)
    assert site.counts["/fine"] == 1


def test_a_migration_as_csv(serve, tmp_path):
    new = serve({"/page": html(), "/hidden": html(head='<meta name="robots" content="noindex">')})
    unasked = serve({"/": html()})
    old = serve(
        {
            "/stays": html(),
            "/good": moved("/on"),
            "/on": moved(new.url + "page", 308),
            "/also": moved(new.url + "page", 302),
            "/lost": moved(new.url + "gone"),
            "/shy": moved(new.url + "hidden"),
            "/ring": moved("/ring2"),
            "/ring2": moved("/ring"),
            "/away": moved(unasked.url),
        }
    )
    paths = ["stays", "good", "also", "lost", "shy", "ring", "away", "gone"]
    table = "Status;New URL;Old URL\n" + "".join(f"301;{new.url}x;{old.url}{path}\n" for path in paths)
    (tmp_path / "list.csv").write_text(table, "utf-16")
    done = cli("check", tmp_path / "list.csv", "--live", "--host", new.origin, "--format", "csv", "--auth", "me:secret")
    columns = ("url", "status", "hops", "final_url", "final_status", "outcome")
    assert {int(row["line"]): tuple(map(row.get, columns)) for row in csv.DictReader(done.stdout.splitlines())} == {
        3: (old.url + "good", "301", "2", new.url + "page", "200", "indexable"),
        4: (old.url + "also", "302", "1", new.url + "page", "200", "indexable"),
        5: (old.url + "lost", "301", "1", new.url + "gone", "404", "error"),
        6: (old.url + "shy", "301", "1", new.url + "hidden", "200", "not-indexable"),
        7: (old.url + "ring", "301", "2", old.url + "ring", "301", "error"),
        8: (old.url + "away", "301", "1", unasked.url, "", "not-fetched"),
        9: (old.url + "gone", "404", "0", old.url + "gone", "404", "error"),
    }
    assert done.stderr.startswith(
        "6 redirects: 2 to a live, indexable page; 1 to a page that is not indexable; 2 to an"
    )
    assert (done.returncode, new.counts["/page"], unasked.hits) == (1, 1, [])
    assert not any("Authorization" in hit.headers for hit in new.hits)


def test_a_redirect_to_a_host_that_is_down_ends_in_an_error(serve, tmp_path):
    down = serve({})
    site = serve({"/a": moved(down.url + "a")})
    down.stop()
    (tmp_path / "list.json").write_text(json.dumps([{"url": site.url + "a"}]))
    (finding,) = crawler.check(tmp_path / "list.json", live=True, host=down.origin)
    assert (finding.outcome, finding.final_url, finding.final_status) == ("error", down.url + "a", None)


def test_an_endless_chain_is_left_after_ten_hops(serve, tmp_path):
    site = serve({f"/{number}": moved(f"/{number + 1}") for number in range(20)})
    (tmp_path / "list.txt").write_text(site.url + "0")
    (finding,) = crawler.check(tmp_path / "list.txt", live=True)
    assert (finding.message, finding.outcome) == (f"{site.url}0 redirects more than 10 times", "error")
    assert "/11" not in site.counts


def test_a_list_from_a_pipe_is_held_to_no_rule_of_sitemaps(serve):
    site = serve({"/caf%C3%A9": html()})
    done = cli("check", "-", "--live", input=f"# old pages\n{site.url}café\n{site.url}b\n/c\n", encoding="utf-8")
    assert done.stderr == "2 faults in 1 file with 2 URLs.\n"
    assert done.stdout.splitlines() == [
        "stdin:4: the URL '/c' is not an absolute http or https URL",
        f"stdin:3: {site.url}b answers with HTTP 404",
    ]


@pytest.mark.parametrize("reason", Reason)
def test_every_reason_has_true_words(reason):
    words = words_for(Page("https://example.com/", reason=reason, status=404))
    is_unread = reason in (Reason.UNREACHABLE, Reason.TOO_LARGE, Reason.TOO_COMPLEX)
    assert (words.startswith("could not be read"), "None" in words, "(--" in words) == (is_unread, False, False)


def test_requests_and_credentials_keep_to_the_site(serve, monkeypatch):
    monkeypatch.setenv("CRAWLER_AUTH", "me:secret")
    other = serve({"/sitemap.xml": Reply(urlset("{origin}/b")), "/b": html()})
    pages = {"/i.xml": Reply(index("{origin}/1.xml", other.url + "sitemap.xml")), "/a": html()}
    site = serve({**pages, "/1.xml": Reply(urlset("{origin}/a", other.url + "stray"))})
    assert "live" not in {each.rule for each in crawler.check(site.url + "i.xml", live=True)}
    assert ("Authorization" in site.hits[-1].headers, site.counts["/a"], other.hits) == (True, 1, [])

    list(crawler.check(site.url + "i.xml", live=True, host=other.origin))
    assert {"/sitemap.xml", "/b"} <= set(other.counts)
    assert "/stray" not in other.counts
    assert not any("Authorization" in hit.headers for hit in other.hits)


def test_each_status_on_the_way_is_named_and_a_redirect_to_itself_is_a_loop(serve, tmp_path):
    site = serve({"/a": moved("/b"), "/b": moved("/c", 302), "/c": html(body="New"), "/self": moved("/self")})
    (tmp_path / "old.txt").write_text(f"{site.url}a\n{site.url}self\n")
    chain, loop = sorted(crawler.check(tmp_path / "old.txt", live=True), key=lambda finding: finding.line)
    assert "(HTTP 301 and then 302, 2 hops)" in chain.message
    assert (loop.hops, loop.outcome, loop.message) == (1, "error", f"{site.url}self redirects in a loop")
