"""What is listed, and the reason for all that is not."""

import pytest
from crawls import canonical, leaves
from loopback import Reply, html, moved, plain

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


@pytest.mark.parametrize(
    ("start", "href", "path"),
    [
        (b"", "/é".encode(), "/%C3%A9"),
        (b"\xef\xbb\xbf", "/é".encode(), "/%C3%A9"),
        (b"", b"/a\xffb", "/a%EF%BF%BDb"),
    ],
    ids=["clean", "byte-order-mark", "invalid-byte"],
)
def test_utf8_is_read_as_a_browser_reads_it(crawl, start, href, path):
    page = start + b'<!doctype html><head><link rel="canonical" href="http://other.test/"></head><a href="%s">' % href
    outcome = crawl({"/": html("/page"), "/page": Reply(page), **leaves(path)})
    assert outcome.listed == {"/", path}
    assert outcome.reasons["/page"] == "canonical"  # outside the head, one that names another site would not count


def test_encodings_and_xhtml(crawl):
    pages = {
        "/": Reply('<a href="/é">'.encode("utf-16"), type="text/html; charset=latin1"),
        "/%C3%A9": Reply('<html><head><script src="x"/></head><a href="/raw"/></html>', type="application/xhtml+xml"),
        "/raw": Reply(raw=[b"HTTP/1.1 301 -\r\nLocation: /caf\xe9\r\n\r\n"]),
        **leaves("/caf%E9"),
    }
    assert crawl(pages).listed == {"/", "/%C3%A9", "/caf%E9"}


def test_the_whole_sites_date_is_not_the_pages(crawl):
    data = '[{"@type": "WebSite", "dateModified": "2024-05-01"}, {"@type": "Article", "dateModified": "2020-01-02"}]'
    outcome = crawl({"/": html(head=f'<script type="application/ld+json">{data}</script>')})
    assert outcome.pages["/"].entry.lastmod == "2020-01-02"
