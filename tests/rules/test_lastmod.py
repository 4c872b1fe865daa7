import pytest

from crawler.rules.lastmod import find_lastmod

NOON = "Tue, 05 Mar 2024 12:00:00 GMT"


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
    source = "page" if own else "header"
    assert find_lastmod(own, {"Date": NOON, **headers}, 0) == (expected and (expected, source))
