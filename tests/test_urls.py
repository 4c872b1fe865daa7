import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared

from crawler.rules.links import LinkResolver
from crawler.urls import matcher, normalize, resolve, same_site, without_password

VALID_LOC = re.compile(r"https?://[^/@]+/(?:[A-Za-z0-9\-._~!$&'()*+,;=:@/?]|%[0-9A-F]{2})*")
PIECES = [
    *"ab/.?#%&=;\\ \t[]|é'",
    "../",
    "./",
    "//",
    "%2e",
    "%2F",
    "%7e",
    "%zz",
    "%25",
    "41",
    "http:",
    "x.html",
    "utm_a=1",
]
hrefs = st.lists(st.sampled_from(PIECES), max_size=7).map("".join)
BASES = ["http://e.com/", "http://e.com/a/b/c?q=/1", "http://e.com/a/b/d", "https://e.com:8/a//b/", "http://e.com/a/"]


@pytest.mark.parametrize(
    ("href", "expected"),
    [
        ("HTTP://E.com:80/A/./b/../c#x", "http://e.com/A/c"),
        ("/%7euser/%c3%a9/%2f", "http://e.com/~user/%C3%A9/%2F"),
        ("/100%?a[]=1|2", "http://e.com/100%25?a%5B%5D=1%7C2"),
        ("\\\\e.com\\a", "http://e.com/a"),
        ("//me:secret@e.com/", "http://e.com/"),
        ("//bücher.example", "http://xn--bcher-kva.example/"),
        (" JavaScript:void(0)", None),
        ("ftp://e.com/", None),
    ],
)
def test_one_spelling(href, expected):
    assert resolve("http://e.com/d/p", href) == expected


def test_query_is_escaped_in_the_pages_encoding():
    assert resolve("http://e.com/", "/ö?ö=‽", "cp1252") == "http://e.com/%C3%B6?%F6=%26%238253%3B"


@settings(max_examples=1500)
@given(st.one_of(hrefs, st.text()))
def test_normal_form_is_a_valid_loc_and_stays_as_it_is(href):
    links = LinkResolver()
    if url := links.resolve("http://e.com/d/p?q", href):
        assert VALID_LOC.fullmatch(url)
        assert normalize(url) == links.clean(url) == url


@settings(max_examples=600)
@given(st.lists(hrefs, min_size=1, max_size=4), st.permutations(BASES))
def test_shortcuts_and_caches_agree_with_the_url_parser(some, bases):
    links = LinkResolver()
    for base in bases:
        expected = dict.fromkeys(filter(None, (links.resolve(base, href) for href in some)))
        assert [url for url in links.resolve_page(base, some)[0] if url.startswith("http")] == list(expected)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(BASES), st.lists(hrefs, max_size=4)), max_size=8))
def test_new_links_leave_out_only_what_an_earlier_page_had(pages):
    links, reported = LinkResolver(), set()
    for base, some in pages * 2:
        every = set(LinkResolver().resolve_page(base, some)[0])
        new = set(links.resolve_page(base, some, only_new=True)[1])
        reported |= new
        assert new <= every <= reported


def test_a_blank_counts_only_before_a_fragment():
    links = LinkResolver()
    for _ in range(2):
        assert list(links.resolve_page(BASES[0], ["/a ", "/a #b"])[0]) == ["http://e.com/a", "http://e.com/a%20"]


@needs_shared
def test_web_platform_cases():
    cases = json.loads((SHARED / "data/wpt-url/urltestdata.json").read_text())
    cases = [case for case in cases if isinstance(case, dict) and case.get("href", "").startswith(("http:", "https:"))]
    usable = [case for case in cases if re.fullmatch(r"[\w.:\[\]-]+", case["host"]) and case["input"].isprintable()]
    assert len(usable) > 190
    for case in usable:
        assert resolve(case["base"] or case["href"].replace("http", "ws", 1), case["input"]) == normalize(case["href"])


@pytest.mark.parametrize(
    ("url", "kept"),
    [
        ("/a?UTM_Source=x&b=1&fbclid=y", "/a?b=1"),
        ("/a;jsessionid=AB12?x=1", "/a?x=1"),
        ("/a?sid=0123456789abcdef0123456789abcdef", "/a"),
        ("/a?sid=42&session=keynote", "/a?sid=42&session=keynote"),
        ("/a?PHPSESSID=0f3a;topic=1.0", "/a?topic=1.0"),
        ("/a?topic=2.0;PHPSESSID=0f3a;all", "/a?topic=2.0;all"),
        ("/a?sessionid=1b9d6bcd-bbfd-4b2d-9b5d-ab8dfbbd4bed&s=0123456789abcdef0123456789abcdef", "/a"),
        ("/a?session_id=Zk3-qT9_xYb2Lw8PdN0aHg", "/a"),
        ("/a?session_id=Opening-Keynote-Day-One-2024&s=cats", "/a?session_id=Opening-Keynote-Day-One-2024&s=cats"),
        ("/a?z=1&a=2&sort_by=3", "/a?z=1&a=2"),
    ],
)
def test_dropped_parameters(url, kept):
    assert LinkResolver(["sort*"]).resolve("http://e.com/", url) == "http://e.com" + kept


def test_only_the_star_is_special_in_globs():
    matches = matcher(["/café/*", "/list?page=*", "/f[1]"])
    assert all(matches(f"http://e.com{path}") for path in ("/caf%C3%A9/a/b", "/list?page=2", "/f%5B1%5D"))
    assert not any(matches(f"http://e.com{path}") for path in ("/listXpage=2", "/f1", "/x/caf%C3%A9/a"))


def test_same_site_never_goes_down_to_http_or_to_another_port():
    assert same_site("http://e.com/", "https://www.e.com/x")
    assert not same_site("https://e.com/", "http://e.com/")
    assert not same_site("http://e.com:1/", "http://e.com:2/")
    assert not same_site("http://e.com/", "http://a.e.com/")


def test_passwords_are_removed_from_text_of_any_length():
    tail = "//a:x" * 1_000_000
    assert without_password(f"http://me:s3/cret@e.com/{tail}") == f"http://e.com/{tail}"
    assert without_password("https://e.com:8443/@me") == "https://e.com:8443/@me"
