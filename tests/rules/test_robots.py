import base64
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared

from crawler.rules.robots import Robots
from crawler.urls import normalize


def allows(text, path="/x"):
    return Robots(text, "crawler").allows(normalize("http://e.com" + path))


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("User-agent: crawl\nDisallow: /", True),
        ("User-agent: crawler4j\nDisallow: /", True),
        ("User-agent: crawler-x\nDisallow: /", True),
        ("User-agent: crawler4j\nAllow: /\nUser-agent: *\nDisallow: /", False),
        ("User-agent: Crawler/2\nDisallow: /\nUser-agent: *\nAllow: /", False),
        ("User-agent: crawler\nCrawl-delay: 1\nUser-agent: b\nDisallow: /x", False),
        ("User-agent: crawler\nDisallow:\nUser-agent: *\nDisallow: /", True),
        ("User-agent: crawler\nDisallow: /a\nUser-agent: b\nAllow: /\nUser-agent: crawler\nDisallow: /x", False),
        ("Disallow: /\nUser-agent: *", True),
        ("\ufeffuser agent * # all\rdisalow /x # not this", False),
        ("User-agent: *\n# a comment\u2028Disallow: /", True),
    ],
)
def test_groups(text, allowed):
    assert allows(text) == allowed


@pytest.mark.parametrize(
    ("rules", "allowed", "banned"),
    [
        ("Disallow: /*?", "/wiki/Why%3F", "/x?y"),
        ("Disallow: /*%", "/x?a=1&b=2", "/café"),
        ("Disallow: /100%-off", "/100", "/100%-off"),
        ("Disallow: /a%2fb", "/a/b", "/a%2Fb"),
        ("Disallow: /%62é", "/b", "/b%c3%a9"),
        ("Disallow: /a%2A%24", "/ab", "/a*$"),
        ("Disallow: /a$b", "/a", "/a$b"),
        ("Disallow: /*?f[", "/?f=1", "/?f[0]=1"),
        ("Disallow: /?q='", "/?q=", "/?q='"),
        ("Disallow: /*.php$", "/a.php?x", "/a.php.php"),
        ("Allow: /*?p=\nDisallow: /admin/", "/list?p=1", "/admin/?p=1"),
        ("Disallow: /a\nAllow: /a\nDisallow: /", "/a", "/b"),
        ("Disallow: /\nAllow: /d/index.html", "/d/", "/d/x"),
        ("Disallow: /", "/robots.txt", "/"),
    ],
)
def test_matching(rules, allowed, banned):
    assert allows("User-agent: *\n" + rules, allowed)
    assert not allows("User-agent: *\n" + rules, banned)


def test_a_ban_quotes_its_line_and_no_control_character():
    robots = Robots("User-agent: *\r\nDisallow: /d\r\n\r\nDisallow: /drafts/ # old\nDisallow: /\x1b[2J", "crawler")
    assert robots.ban("http://e.com/drafts/1") == "robots.txt line 4: Disallow: /drafts/"
    assert robots.ban("http://e.com/%1B%5B2J") == "robots.txt line 5: Disallow: /%1B%5B2J"
    assert robots.ban("http://e.com/a") is None


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("User-agent: b\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 0.5", 0.5),
        ("User-agent: *\nCrawl-delay: 1\nUser-agent: b\nCrawl-delay: 9", 1),
        ("User-agent: *\nCrawl-delay: 9\nUser-agent: crawler\nDisallow: /a", 0),
        ("User-agent: crawler\nUser-agent: b\nDisallow: /a\nCrawl-delay: 2", 2),
        ("User-agent: *\nCrawl-delay: nan\nCrawl-delay: -1", 0),
    ],
)
def test_crawl_delay(text, seconds):
    assert Robots(text, "crawler").delay == seconds


def test_sitemaps_belong_to_no_group():
    text = "Sitemap: http://e.com/a\nUser-agent: b\nsitemap:http://e.com/b # new\nSitemap: http://e.com/a\nSitemap:"
    assert Robots(text).sitemaps == ["http://e.com/a", "http://e.com/b"]


def test_many_wildcards_cause_no_backtracking():
    assert allows("User-agent: *\nDisallow: /" + "*a" * 500 + "*b*a$", "/b" + "a" * 2000)


def texts(alphabet):
    return st.text(alphabet, max_size=5).map("/".__add__)


@settings(max_examples=500)
@given(st.lists(st.tuples(texts("ab/*$"), st.booleans()), max_size=8), st.lists(texts("ab/$"), min_size=5, max_size=5))
def test_the_longest_matching_rule_decides(rules, paths):
    def matches(pattern, path):
        expression = ".*".join(map(re.escape, pattern.removesuffix("$").split("*")))
        return re.match(expression + "$" * pattern.endswith("$"), path)

    text = "User-agent: *\n" + "".join(f"{'Allow' if allow else 'Disallow'}: {pattern}\n" for pattern, allow in rules)
    for path in paths:
        matching = [(len(pattern), allow) for pattern, allow in rules if matches(pattern, path)]
        assert allows(text, path) == max(matching, default=(0, True))[1]


@needs_shared
def test_conformance():
    """Google's suite, apart from the cases where Google departs from the RFC."""
    checked = 0
    for file in json.loads((SHARED / "data/robotstxt-spec-test/cases.json").read_text()):
        text = base64.b64decode(file["robotstxt_b64"]).decode("utf-8", "replace")
        for case in file["cases"]:
            is_token = re.fullmatch(r"[A-Za-z_-]+", case["useragent"])
            is_cut_at_a_digit = case["useragent"] == "AB"  # Google reads AB42bot as AB, and crawler4j as crawler
            if is_token and not is_cut_at_a_digit and case["url"] and not case["rfc9309_differs"]:
                assert Robots(text, case["useragent"]).allows(normalize(case["url"])) == case["allowed"], case
                checked += 1
    assert checked > 370
