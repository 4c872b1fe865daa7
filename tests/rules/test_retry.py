import pytest

from crawler.rules.retry import retry_after

NOON = "Tue, 05 Mar 2024 12:00:00 GMT"


@pytest.mark.parametrize(
    ("value", "seconds"), [("7", 7), ("Tue Mar  5 12:00:09 2024", 9), ("-1", 0), ("²", 0), (NOON, 0)]
)
def test_retry_after(value, seconds):
    assert retry_after({"Retry-After": value, "Date": NOON}, 0) == seconds
