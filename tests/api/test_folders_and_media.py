import json
from datetime import UTC, datetime

import pytest
from crawls import locs_in
from loopback import Reply, html

import crawler
from crawler import Alternate, News, Video


@pytest.fixture
def build(tmp_path):
    files = {
        "index.html": '<a href="about"><a href="blog"><a href="/docs/..%2Fsecret.html"><a href="no">',
        "about.html": '<a href="index.html">home</a>',
        "blog/index.html": '<a href="https://e.test/docs/blog/café 1.html">p</a>',
        "blog/café 1.html": "post",
        "orphan.html": "alone",
        "draft.html": '<meta name="robots" content="noindex">',
        "404.html": "not found",
        ".git/x.html": "hidden",
        "../secret.html": "outside",
    }
    for name, text in files.items():
        (tmp_path / "dist" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "dist" / name).write_text(text, "utf-8")
    (tmp_path / "dist/link.html").symlink_to(tmp_path / "secret.html")
    return tmp_path / "dist"


def test_build_folder(build):
    summary = crawler.crawl(build, build, public_url="https://e.test/docs/")
    paths = ["", "about", "blog/", "blog/caf%C3%A9%201.html", "orphan.html"]
    assert sorted(locs_in(build)) == [f"https://e.test/docs/{path}" for path in paths]
    assert summary.skipped == {"broken": 3, "noindex": 1, "redirect": 1, "duplicate": 1}
    assert not any(entry.lastmod for entry in crawler.read(build / "sitemap.xml"))


def test_one_file_lists_what_it_leads_to(build, tmp_path):
    crawler.crawl(build / "blog/index.html", tmp_path / "out", public_url="https://e.test/docs/blog/", processes=0)
    assert sorted(locs_in(tmp_path / "out")) == [
        "https://e.test/docs/blog/",
        "https://e.test/docs/blog/caf%C3%A9%201.html",
    ]


def test_images_and_languages(crawl, tmp_path):
    body = (
        '<img src="data:image/gif;base64,R0" data-src="/lazy.jpg"><img src="a.png" '
        'srcset="a2.png 2x, a3.png 3x">'
        '<img srcset="s.png 300w,b,c.png 1200w, m.png 600w">'
        '<img src="blank.gif" data-srcset="1.png, //cdn.test/d.png 2x">'
        '<picture><source srcset="e.webp"> <img></picture><picture><source srcset="f.webp"><img src="f.jpg"></picture>'
        '<img src="/px.gif" width=1 height=1><img src="a.png"><img>'
    )
    head = '<link rel="alternate" hreflang="en_GB" href="/"><link rel="alternate" hreflang="english" href="/">'
    pages = {"/": html(head=head, body=body, headers={"Link": '<https://de.test/>; rel="alternate"; hreflang="de"'})}
    assert crawl(pages, public_url="https://e.test").pages["/"].entry.images == ()
    crawl(pages, images=True, hreflang=True, public_url="https://e.test")
    [entry] = crawler.read(tmp_path / "out/sitemap.xml")
    own = "https://e.test/"
    images = [image.removeprefix(own) for image in entry.images]
    assert images == ["lazy.jpg", "a.png", "b,c.png", "http://cdn.test/d.png", "e.webp", "f.jpg"]
    assert entry.alternates == (Alternate("en-GB", own), Alternate("de", "https://de.test/"))


def test_videos_and_news_survive_a_recrawl(serve, crawl, tmp_path):
    now = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def article(published):
        video = {"@type": "VideoObject", "name": "T" * 150, "description": "A & <B>", "thumbnailUrl": ["/t.jpg"]}
        things = [
            {"@type": "NewsArticle", "headline": "Hi", "datePublished": published, "publisher": {"@id": "#o"}},
            {"@id": "#o", "name": "Daily"},
            video | {"contentUrl": "/v.mp4", "duration": "PT1M5S"},
            video,  # has nothing to play
        ]
        text = f'<html lang="de-AT"><script type="application/ld+json">{json.dumps({"@graph": things})}</script>'
        return lambda hit: Reply(status=304) if "If-None-Match" in hit.headers else Reply(text, headers={"ETag": "x"})

    site = serve({"/": html("/new", "/old"), "/new": article(now), "/old": article("2020-01-01")})
    for status in (200, 304):
        pages = crawl(site, videos=True, news=True, state=tmp_path / "state.db").pages
        assert pages["/new"].status == status
        assert pages["/new"].entry.videos == (
            Video(site.url + "t.jpg", "T" * 100, "A & <B>", site.url + "v.mp4", duration=65),
        )
        assert (pages["/new"].entry.news, pages["/old"].entry.news) == (News("Daily", "de", now, "Hi"), None)


def test_documents_are_checked_but_not_downloaded(serve, crawl):
    def endless():
        yield b"HTTP/1.1 200 OK\r\nContent-Type: application/pdf\r\n\r\n"
        while True:
            yield bytes(65536)

    pages = {
        "/": html("/a.pdf", "/secret.pdf", "/gone.pdf", "/a.zip"),
        "/a.pdf": lambda hit: Reply(raw=endless()),
        "/secret.pdf": Reply("%PDF", headers={"X-Robots-Tag": "noindex"}, type="application/pdf"),
        "/a.zip": Reply("PK", type="application/zip"),
    }
    site = serve(pages)
    assert crawl(site).listed == {"/"}
    assert crawl(site, documents=True).listed == {"/", "/a.pdf"}
