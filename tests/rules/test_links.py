import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from url_pieces import hrefs

from crawler.rules.links import INVALID, LinkResolver

HOME = "http://e.com/"
BASES = [HOME, HOME + "a/b/c?q=/1", HOME + "a/b/d", "https://e.com:8/a//b/", HOME + "a/", HOME + "a;jsessionid=2/b"]


@settings(max_examples=600)
@given(st.lists(hrefs, min_size=1, max_size=4), st.permutations(BASES), st.sampled_from(["utf-8", "cp1252"]))
def test_shortcuts_and_caches_agree_with_the_url_parser(some, bases, encoding):
    links = LinkResolver()
    for base in bases:
        expected = dict.fromkeys(filter(None, (links.resolve(base, href, encoding) for href in some)))
        assert [url for url in links.links_of(base, some, encoding) if url.startswith("http")] == list(expected)


@settings(max_examples=400)
@given(st.lists(st.tuples(st.sampled_from(BASES), st.lists(hrefs, max_size=4), st.booleans()), max_size=8))
def test_unreported_links_leave_out_only_what_was_reported_and_has_no_query(pages):
    links, reported = LinkResolver(), set()
    for base, some, ask_for_all in pages * 2:
        every = set(LinkResolver().links_of(base, some))
        if ask_for_all:
            assert set(links.links_of(base, some)) == every
        new = set(links.unreported_links_of(base, some))
        reported |= new
        assert {url for url in every if "?" in url} <= new <= every <= reported


def test_a_menu_is_reported_once():
    links, menu = LinkResolver(), ["/a", "/b?x=1", "c#top", "?sort=up", "mailto:me@e.com"]
    assert links.unreported_links_of(HOME + "1", menu) == [HOME + path for path in ("a", "b?x=1", "c", "1?sort=up")]
    assert links.unreported_links_of(HOME + "2", menu) == [HOME + "b?x=1", HOME + "2?sort=up"]


def test_a_blank_counts_only_before_a_fragment():
    links = LinkResolver()
    for _ in range(2):
        assert links.links_of(HOME, ["/a ", "/a #b"]) == [HOME + "a", HOME + "a%20"]


def test_cloudflares_own_addresses_are_no_links():
    some = ["/cdn-cgi/l/email-protection#0a", "../cdn-cgi/trace", HOME + "cdn-cgi/content?id=1", "/docs/cdn-cgi/"]
    assert LinkResolver().links_of(HOME + "a/", some) == [HOME + "docs/cdn-cgi/"]
    assert LinkResolver().unreported_links_of(HOME + "a/", some) == [HOME + "docs/cdn-cgi/"]


@pytest.mark.parametrize("host", ["www..e.com", ".e.com", "e.com..", "a" * 64 + ".e.com", "a." * 130 + "e.com"])
def test_a_host_that_dns_cannot_hold_is_invalid(host):
    [link] = LinkResolver().links_of(HOME, [f"http://{host}/"])
    assert link.startswith(INVALID)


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


@pytest.mark.parametrize("dropping", [{"drop_query": True}, {"drop_params": ["*"]}, {"drop_params": ["p*", "x"]}])
def test_kept_parameters_survive(dropping):
    links = LinkResolver(**dropping, keep_params=["page", "utm_c*"])
    assert links.links_of(HOME, ["?x=1&Page=2&utm_source=a&utm_content=b"]) == [HOME + "?Page=2&utm_content=b"]
