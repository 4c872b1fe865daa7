"""What a crawl writes for language versions and images, `check` accepts."""

import gzip
import random

import pytest
from crawls import canonical, prose
from loopback import Reply, html, moved

import crawler

CODES = ["en", "de", "de-AT", "EN-gb", "x-default", "en_US", "en-UK", "english", ""]
IMAGES = ["/a.png", "a b.png", "/a.png#top", "//cdn.test/b.jpg", "data:image/gif;base64,R0", "http://[", ""]


@pytest.mark.parametrize("seed", range(15))
def test_check_accepts_whatever_the_pages_say(serve, tmp_path, seed):
    chance, paths = random.Random(seed), [f"/{name}" for name in "abcdef"]
    agreed = list(zip(CODES, paths, strict=False))

    def page(number):
        versions = [pair for pair in agreed if chance.random() < 0.8]
        targets = [*paths, "/gone", "https://other.test/"]
        versions += [(chance.choice(CODES), chance.choice(targets)) for _ in range(chance.randrange(3))]
        head = "".join(f'<link rel="alternate" hreflang="{code}" href="{href}">' for code, href in versions)
        head += chance.choice(["", "", "", "", canonical("/a"), '<meta name="robots" content="noindex">'])
        body = prose(number) + "".join(f'<img src="{source}">' for source in chance.sample(IMAGES, 3))
        return chance.choice([html(head=head, body=body)] * 8 + [moved("/a"), Reply(status=404)])

    site = serve({"/": html(*paths), **{path: page(number) for number, path in enumerate(paths)}})
    crawler.crawl(site.url, tmp_path, hreflang=True, images=True, processes=0)
    assert list(crawler.check(tmp_path / "sitemap.xml")) == []


def test_a_folders_images_are_files_that_exist(tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site/here.png").write_bytes(b"PNG")
    (tmp_path / "site/index.html").write_text('<img src="here.png"><img src="gone.png">')
    crawler.crawl(tmp_path / "site", tmp_path / "out", public_url="https://site.test/", images=True, processes=0)
    (shard,) = (gzip.decompress(file.read_bytes()) for file in (tmp_path / "out").glob("*.gz"))
    assert (b"https://site.test/here.png" in shard, b"gone.png" in shard) == (True, False)
