import pytest

from crawler import CrawlOptions, Reason
from crawler.rules.scope import Scope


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
