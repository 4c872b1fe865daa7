import base64
import json
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared

from crawler import CrawlOptions, HtmlAnalyzer, Reason
from crawler.html.content import content_digest
from crawler.html.tree import flatten, parse
from crawler.rules.directives import header_links, parse_refresh, product_token, robots_rules
from crawler.rules.lastmod import find_lastmod
from crawler.rules.retry import retry_after
from crawler.rules.robots import Robots
from crawler.rules.scope import Scope
from crawler.rules.traps import Trail, Traps
from crawler.urls import normalize

NOON = "Tue, 05 Mar 2024 12:00:00 GMT"


@pytest.mark.parametrize(
    ("line", "noindex"),
    [
        ("NONE", True),
        ("index, noindex", True),
        ("noarchive noindex", True),
        ("max-snippet: 20, noindex", True),
        ("otherbot: nofollow, crawler: noindex", True),
        ("unavailable_after: Friday, 25-Jun-10 15:00:00 GMT", True),
        ("unavailable_after: 2999-01-01, nofollow", False),
        ("unavailable_after: soon", False),
        ("max-image-preview: none", False),
        ("otherbot: nofollow, noindex", False),
        ("noimageindex", False),
    ],
)
def test_robots_directives(line, noindex):
    assert ("noindex" in robots_rules([line], "crawler", time.time())) == noindex


def test_product_token():
    assert product_token("Mozilla/5.0 (compatible; Foo-Bot/2.1; +https://e.com)") == "foo-bot"
    assert product_token(CrawlOptions().user_agent) == "crawler"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("0;url=/a", (True, "/a")),
        ("5, URL = '/a b' x", (False, "/a b")),
        (".5 /a", (True, "/a")),
        ("0", None),
        ("x;/a", None),
    ],
)
def test_refresh(content, expected):
    assert parse_refresh([content]) == expected


def test_link_header():
    line = '</a,b>; title="x, y"; REL="Canonical next"; rel=prev, </c>; rel=canonical; anchor="#x", </d>; hreflang=de'
    assert list(header_links([line])) == [("/a,b", {"canonical", "next"}, None), ("/d", set(), "de")]


@pytest.mark.parametrize(
    ("own", "headers", "expected"),
    [
        ([], {"Last-Modified": "Tue, 05 Mar 2024 11:00:00 GMT"}, "2024-03-05T11:00:00Z"),
        ([], {"Last-Modified": "Tue, 05 Mar 2024 11:00:00 GMT", "Age": "3590"}, None),
        ([], {"Last-Modified": "Tue, 05 Mar 2024 11:59:30 GMT"}, None),
        ([], {"Last-Modified": "Thu, 01 Jan 1970 00:00:01 GMT"}, None),
        (["0001-01-01T00:00:00+23:00"], {"Last-Modified": "Fri, 31 Dec 9999 23:59:59 -2300"}, None),
        (["2023-07-08 12:00:00+0200"], {}, "2023-07-08T12:00:00+02:00"),
        (["2023-07-08T12:00:00"], {}, "2023-07-08"),
        (["yesterday", "2031-01-01", "2024-03-05T12:00:01Z", "2024-03-05"], {}, "2024-03-05"),
    ],
)
def test_lastmod_is_evidence(own, headers, expected):
    assert find_lastmod(own, {"Date": NOON, **headers}, 0) == expected


@pytest.mark.parametrize(
    "markup",
    [
        '<script type="application/ld+json">{"@graph": [{"@type": "Article", "dateModified": "2020-01-02"}]}</script>',
        '<time itemprop="dateModified" datetime="2020-01-02">then</time>',
        '<meta name="DCTERMS.modified" content="2020-01-02">',
    ],
)
def test_a_pages_own_date(markup):
    assert HtmlAnalyzer().analyze("http://e.com/", markup).modified == ["2020-01-02"]


@pytest.mark.parametrize(
    ("value", "seconds"), [("7", 7), ("Tue Mar  5 12:00:09 2024", 9), ("-1", 0), ("²", 0), (NOON, 0)]
)
def test_retry_after(value, seconds):
    assert retry_after({"Retry-After": value, "Date": NOON}, 0) == seconds


def test_robots_groups_follow_the_rfc():
    def allows(text):
        return Robots(text, "crawler").allows("http://e.com/x")

    assert allows("User-agent: crawl\nDisallow: /")
    assert not allows("User-agent: Crawler/2\nDisallow: /\nUser-agent: *\nAllow: /")
    assert not allows("User-agent: crawler\nCrawl-delay: 1\nUser-agent: b\nDisallow: /x")
    assert allows("User-agent: crawler\nDisallow:\nUser-agent: *\nDisallow: /")
    assert Robots("User-agent: b\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 0.5", "crawler").delay == 0.5


pieces = st.lists(st.sampled_from([*"/ab*$?=.;# é", "%61", "%2F", "%C3%A9", "%", "index.html"]), max_size=5).map(
    "".join
)
robots_lines = st.one_of(
    st.sampled_from(["User-agent: *", "User-agent: crawler", "User-agent: b"]),
    st.tuples(st.sampled_from(["Disallow: ", "disalow:/", "Disallow /", "Allow: /"]), pieces).map("".join),
)


@settings(max_examples=1000)
@given(st.lists(robots_lines, max_size=5), st.lists(pieces, min_size=5, max_size=5))
def test_robots_shortcut_agrees_with_protego(lines, paths):
    robots = Robots("\n".join(["User-agent: *", *lines]), "crawler")
    for url in (normalize(f"http://e.com/{path}") for path in paths):
        assert robots.allows(url) == robots._rules.can_fetch(url, "us")


@needs_shared
def test_robots_conformance():
    verdicts = []
    for file in json.loads((SHARED / "data/robotstxt-spec-test/cases.json").read_text()):
        text = base64.b64decode(file["robotstxt_b64"]).decode("utf-8-sig", "replace")
        for case in file["cases"]:
            if case["type"] == "STANDARD" and not case["rfc9309_differs"] and case["url"].startswith("http"):
                allowed = Robots(text, case["useragent"].lower()).allows(normalize(case["url"]))
                verdicts.append(allowed == case["allowed"])
    assert len(verdicts) > 350
    assert verdicts.count(False) <= 1


@pytest.mark.parametrize("start", ["/docs", "/docs/", "/docs/index.html", "/docs/a.php?x=1"])
def test_start_folder(start):
    scope = Scope("https://e.com" + start, CrawlOptions())
    assert [scope.refusal(f"https://e.com{path}") for path in ("/docs", "/docs?x", "/docs/a/b")] == [None] * 3
    assert scope.refusal("https://e.com/docs-old/") is Reason.OUTSIDE_FOLDER
    assert scope.refusal("https://e.com.evil.example/docs/") is Reason.OTHER_SITE
    assert scope.own("http://www.e.com/docs/a") == "https://e.com/docs/a"


def test_public_url_with_a_path():
    scope = Scope("http://localhost:8000/", CrawlOptions(public_url="https://e.com/docs"))
    assert scope.public("http://localhost:8000/a") == "https://e.com/docs/a"
    assert scope.own("https://www.e.com/docs/a") == "http://localhost:8000/a"
    assert scope.refusal(scope.own("https://e.com/blog/")) is Reason.OTHER_SITE


@pytest.mark.parametrize(
    ("path", "is_trap"),
    [
        ("/a/a/a", True),
        ("/x/a/b/a/b/a/b/c", True),
        ("/a/a/b/a", False),
        ("/2011/11/11/11/x", False),
        ("/1/1/1/1/1/", True),
    ],
)
def test_repeating_paths(path, is_trap):
    assert bool(Traps(2025).pattern("http://e.com" + path, "http://e.com/", Trail())) == is_trap


@pytest.mark.parametrize("unit", ["<font size={}><p>", "<div>", "<div></span>", "<B id={}><li>x", "<ul><li>"])
def test_unclosed_tags_are_flattened_and_links_survive(unit):
    page = "".join(unit.format(n) for n in range(40_000)) + '<a href="/end">end</a>'
    assert "<wbr" in flatten(page)
    assert HtmlAnalyzer().analyze("http://e.com/", page).links == ["/end"]


def test_ordinary_markup_is_left_alone():
    page = "<div><p>text<br><b>bold</b><li>item</div>" * 5000
    assert flatten(page) is page


def test_digest_sees_content_and_nothing_else():
    def digest(text="Price: 1234567", link="/a", noise="3f9a1c7e", time="12:00:01", nav="Home"):
        page = (
            f'<script nonce="{noise}">id="{noise}"</script><nav><a href="/{nav}">{nav}</a></nav>'
            f'<input value="{noise}"><p>{text} build {noise} at 2024-03-05 {time}</p>'
            f'<a href="{link}?csrf_token={noise}">go</a><footer>{nav}</footer>'
        )
        return content_digest(parse(page), "Title")

    assert digest() == digest(noise="77d0beef", time="13:14:15", nav="Start") == digest(text="Price:\n  1234567")
    assert digest() == digest(noise="Zk3pQ9xLm2Vb8RtYw4Nc6Hs1")
    assert len({digest(), digest(text="Price: 1234568"), digest(link="/b")}) == 3
