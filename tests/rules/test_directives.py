import time

import pytest

from crawler import CrawlOptions
from crawler.rules.directives import header_links, parse_refresh, product_token, robots_rules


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
