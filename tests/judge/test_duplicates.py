"""One page, one URL."""

from loopback import html


def test_twin_stays_if_its_folder_is_not_listed(crawl):
    pages = {"/": html("/d/", "/d/index.php"), "/d/": html(headers={"X-Robots-Tag": "noindex"}), "/d/index.php": html()}
    assert crawl(pages).listed == {"/", "/d/index.php"}


def test_an_index_file_in_capitals_is_a_twin(crawl):
    assert crawl({"/": (page := html("/INDEX.HTM")), "/INDEX.HTM": page}).listed == {"/"}
