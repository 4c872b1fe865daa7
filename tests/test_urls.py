import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared
from url_pieces import hrefs

from crawler.rules.links import LinkResolver
from crawler.urls import matcher, normalize, resolve, same_site, without_password

VALID_LOC = re.compile(r"https?://[^/@]+/(?:[A-Za-z0-9\-._~!$&'()*+,;=:@/?]|%[0-9A-F]{2})*")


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


@needs_shared
def test_web_platform_cases():
    cases = json.loads((SHARED / "data/wpt-url/urltestdata.json").read_text())
    cases = [case for case in cases if isinstance(case, dict) and case.get("href", "").startswith(("http:", "https:"))]
    usable = [
        case for case in cases if re.fullmatch(r"([\w:\[\]-]+\.?)++", case["host"]) and case["input"].isprintable()
    ]
    assert len(usable) > 190
    for case in usable:
        assert resolve(case["base"] or case["href"].replace("http", "ws", 1), case["input"]) == normalize(case["href"])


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
