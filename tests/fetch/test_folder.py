import pytest
from crawls import canonical, locs_in
from loopback import SHARED, needs_shared

import crawler
from crawler.fetch.folder import FolderClient

SITE = "https://e.test/"
SHELL = '<title>App</title><noscript>Turn on scripts</noscript><div id="app"></div><script src="/a.js"></script>'


@pytest.fixture
def build(tmp_path):
    def write(files):
        for name, text in files.items():
            (tmp_path / "dist" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "dist" / name).write_text(text or f"<p>All about {name}", "utf-8")
        return tmp_path / "dist"

    return write


@pytest.fixture
def listed(tmp_path):
    def run(folder):
        crawler.crawl(folder, tmp_path / "out", public_url=SITE, processes=0)
        return sorted(loc.removeprefix(SITE) for loc in locs_in(tmp_path / "out"))

    return run


def links(*hrefs):
    return "".join(f'<a href="{href}">go</a>' for href in hrefs)


@needs_shared
def test_the_sample_folder(listed):
    assert listed(SHARED / "files/build-folder") == ["", "about/"]


def test_unlinked_files_that_are_no_pages(build, listed):
    errors = ["404.html", "50x.html", "200.html", "500/index.html", "de/404/index.html", "de/500.html"]
    pages = ["comic/399.html", "comic/404.html", "guide/error.html", "products/500.html"]
    others = {
        "app/index.html": SHELL,
        "yandex_0123456789abcdef.html": None,
        "proof.html": "some-site-verification: 12ab",
        "k3j2h4g5f6d7s8a9q1w2e3r4t5y6u7.html": "k3j2h4g5f6d7s8a9q1w2e3r4t5y6u7",
        "game.html": "<canvas></canvas><script></script>",
    }
    folder = build(dict.fromkeys(["index.html", *errors, *pages]) | others)
    assert listed(folder) == sorted(["", "game.html", *pages])


def test_a_link_makes_any_file_a_page(build, listed):
    assert listed(build({"index.html": links("500", "app/"), "500.html": None, "app/index.html": SHELL})) == [
        "",
        "500",
        "app/",
    ]


def test_a_shell_counts_as_the_start_page_or_when_scripts_run(build):
    client = FolderClient(build({"index.html": SHELL, "app.html": SHELL}), SITE)
    assert [spellings[0] for spellings in client.pages(False)] == [SITE]
    assert [spellings[0] for spellings in client.pages(False, scripts_run=True)] == [SITE + "app.html", SITE]


def test_odd_addresses_of_a_file_give_one_entry(build, listed):
    odd = ["d//a.html", "d%2Fa.html", "d/a.html?x=1", "d/index", "d//", "d", "self/self/d/a.html", "self/"]
    folder = build({"index.html": links("d/a.html", *odd), "d/a.html": None, "d/index.html": None})
    (folder / "self").symlink_to(".")
    assert listed(folder) == ["", "d/", "d/a.html"]


def test_a_canonical_chooses_the_address(build, listed):
    files = {"index.html": links("d/", "a.html"), "d/index.html": canonical("/d/index"), "a.html": canonical("/a")}
    assert listed(build(files)) == ["", "a", "d/index"]


def test_has(build, tmp_path):
    client = FolderClient(build({"img/é 1.png": "PNG", "../secret.png": "PNG"}), SITE)
    assert client.has(SITE + "img/%C3%A9%201.png?v=2")
    missing = ["img/2.png", "img", "img/", "..%2Fsecret.png", "%00", "x" * 300]
    assert not any(client.has(SITE + path) for path in missing)
    assert not client.has("https://f.test/img/%C3%A9%201.png")
