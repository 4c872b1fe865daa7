"""One page, one URL."""

from crawls import locs_in
from loopback import html

import crawler


def test_twin_stays_if_its_folder_is_not_listed(crawl):
    pages = {"/": html("/d/", "/d/index.php"), "/d/": html(headers={"X-Robots-Tag": "noindex"}), "/d/index.php": html()}
    assert crawl(pages).listed == {"/", "/d/index.php"}


def test_an_index_file_in_capitals_is_a_twin(crawl):
    assert crawl({"/": (page := html("/INDEX.HTM")), "/INDEX.HTM": page}).listed == {"/"}


def test_a_folder_lists_one_address_for_each_file(tmp_path):
    links = "about about.html about.html?ref=menu docs docs/ docs/index.html docs//index.html index.html".split()
    (tmp_path / "site/docs").mkdir(parents=True)
    (tmp_path / "site/index.html").write_text(html(*links).body)
    for name in ("about.html", "docs/index.html"):
        (tmp_path / "site" / name).write_text(f"<p>This is {name}")
    crawler.crawl(tmp_path / "site", tmp_path / "out", public_url="https://site.test/", processes=0)
    listed = sorted(loc.removeprefix("https://site.test").removesuffix(".html") for loc in locs_in(tmp_path / "out"))
    assert listed == ["/", "/about", "/docs/"]


def test_a_large_page_is_compared_with_its_views(crawl):
    text = "".join(f"<p>Chapter {'abc'[number % 3] * (number % 50)} of a long story</p>" for number in range(6000))
    long_page = html("?print=1", body=text)
    pages = {
        "/": html("/1"),
        "/1": html("/2", body=text.replace("story", "tale")),
        "/2": html("/long", body="<p>The first pages are all read, and these are enough for that.</p>"),
        "/long": long_page,
        "/long?print=1": long_page,
    }
    assert crawl(pages).listed == {"/", "/1", "/2", "/long"}
