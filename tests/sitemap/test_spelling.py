from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from crawler.sitemap.spelling import spelling_of
from crawler.urls import normalize

HOSTS = ["example.com", "A.com", "a.com:443", "xn--a.com", "a.0x1", "1.2.3", "-.b", "a..b", "me@a.com", "a.com."]
PIECES = [*"ab/.?&'#[| é~", "..", "%2e", "%2E", "%2F", "%2f", "%41", "%7F", "%C3", "%"]


@settings(max_examples=400, derandomize=True)
@given(st.just(HOSTS[0]) | st.sampled_from(HOSTS), st.lists(st.sampled_from(PIECES), max_size=4))
def test_the_quick_way_agrees_with_normalize(host, pieces):
    url, expected = f"https://{host}/{''.join(pieces)}", None
    with suppress(ValueError):
        expected = normalize(url)
    assert spelling_of(url) == expected
