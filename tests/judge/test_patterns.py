"""Each URL that is left out names its group and its page, and the group's option brings it back."""

import shlex
from urllib.parse import quote

import pytest
from crawls import run_crawl
from loopback import html
from site_parts import text

FOLDER = quote("/bücher")
COPIES = {
    "/about/": "/about",
    "//about": "/about",
    "/index.html": "/",
    "/?ref=menu": "/",
    "/about?print": "/about",
    "/about?colour=red&size=9": "/about",
    "/about?filter%5B0%5D=x": "/about",
    "/find?b=2&a=1": "/find?a=1&b=2",
    "/2024/post.html": "/2024/post",
    f"{FOLDER}/": FOLDER,
}


@pytest.fixture
def site(serve):
    links = ["{origin}" + path for path in (*COPIES, *COPIES.values(), "/gone", "/about?sort=up")]
    pages = {path: html(body=text(path)) for path in COPIES.values()} | {"/": html(*links, body=text("home"))}
    pages |= {copy: pages[original] for copy, original in COPIES.items()}
    return serve(pages | {"/about?sort=up": pages["/about"], "*": html(body="<p>No such page.</p>")})


def test_each_copy_names_its_page(site, tmp_path):
    outcome = run_crawl(site, tmp_path)
    assert outcome.listed == set(COPIES.values())
    assert {copy: outcome.pages[copy].target.removeprefix(site.origin) for copy in COPIES} == COPIES
    assert sum(pattern.count for pattern in outcome.summary.patterns) == len(outcome.reasons)


def test_the_option_of_each_pattern_brings_it_back(site, tmp_path):
    before = run_crawl(site, tmp_path / "before")
    for number, pattern in enumerate(before.summary.patterns):
        option, *rest = shlex.split(pattern.option)
        after = run_crawl(site, tmp_path / str(number), **{option[2:].replace("-", "_"): rest[::2]})
        left_out = {
            path for path, page in before.pages.items() if (page.pattern, page.reason) == (pattern.name, pattern.reason)
        }
        assert left_out
        assert left_out | before.listed <= after.listed, pattern
        assert len(after.listed) < len(after.pages), "it brought back everything"
