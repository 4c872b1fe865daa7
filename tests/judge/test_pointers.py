"""Where redirects and canonicals lead."""

import pytest
from crawls import canonical
from loopback import html, moved


@pytest.mark.parametrize(
    ("pages", "listed"),
    [
        ({"/a": "/b", "/b": "/c", "/c": None}, {"/c"}),
        ({"/a": "/b", "/b": "/c", "/c": "/a"}, {"/a", "/b", "/c"}),
        ({"/a": "/b", "/b": "/c", "/c": "/b"}, {"/b", "/c"}),
        ({"/a": "/b", "/b": "/gone"}, {"/b"}),
        ({"/a": "/a?utm_source=x#top"}, {"/a"}),
        ({"/a": "https://e.test/a"}, set()),
    ],
)
def test_canonical_chains_and_rings(crawl, pages, listed):
    site = {path: html(head=canonical(target) if target else "") for path, target in pages.items()}
    assert crawl({"/": html("/a"), **site}).listed == {"/", *listed}


def test_endless_redirects(crawl):
    outcome = crawl({"/": html("/r1"), "*": lambda hit: moved(f"/r{int(hit.target[2:]) + 1}")})
    assert outcome.summary.skipped == {"redirect": 21, "redirect-loop": 1}


def test_a_canonical_that_redirects_to_no_web_address_is_void(crawl):
    assert crawl({"/": html("/a"), "/a": html(head=canonical("/b")), "/b": moved("app://x")}).listed == {"/", "/a"}
