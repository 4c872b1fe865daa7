"""Reading from servers and pipes, and the command."""

import asyncio
import csv
import gzip
import json
import subprocess
import sys
import time

import pytest
from loopback import Reply, cli, command, html, moved, plain
from sitemaps import A, B, C, index, urlset

import crawler
from crawler.api.build import build
from crawler.errors import SitemapError, UsageError
from crawler.sitemap.entry import Alternate, Entry, News, Video


def locs(source, **options):
    return [entry.loc for entry in crawler.read(source, **options)]


def test_children_come_in_order_each_once_and_concurrently(serve):
    def shard(hit):
        time.sleep(0.05)
        return Reply(gzip.compress(urlset(A + hit.target).encode()))

    children = [f"{{origin}}/{number}" for number in range(12)]
    listed = index(*children, "/0", "{origin}/sitemap.xml", "{origin}/again")
    site = serve({"/sitemap.xml": Reply(listed), "/again": Reply(index("/again", "/3#part")), "*": shard})
    assert locs(site.url + "sitemap.xml") == [f"{A}/{number}" for number in range(12)]
    assert set(site.counts.values()) == {1}
    assert 2 < site.most_busy <= 8


def test_no_follow_gives_the_entries_of_the_index(serve):
    site = serve({"/i.xml": Reply(index("{origin}/a.xml"))})
    assert cli("read", site.url + "i.xml", "--no-follow").stdout == f"{site.url}a.xml\n"
    assert list(site.counts) == ["/i.xml"]


def test_a_site_is_read_through_robots_txt(serve):
    robots = plain("\ufeffSitemap: {origin}/one\nUser-agent: *\nDisallow: /x\nsitemap: /two\nSitemap: {origin}/one")
    site = serve({"/robots.txt": robots, "/one": Reply(urlset(A)), "/two": moved("/b"), "/b": plain(B)})
    assert locs(site.origin) == [A, B]


def test_a_site_without_robots_txt_is_read_by_the_usual_names(serve):
    site = serve({"/sitemap.xml": html(), "/sitemap.xml.gz": Reply(gzip.compress(urlset(A).encode()))})
    assert locs(site.url) == [A]
    with pytest.raises(SitemapError, match=r"no sitemap in robots\.txt, nor at /sitemap\.xml"):
        locs(serve({"*": html()}).url)


def test_failed_shards_are_reported_and_the_rest_is_printed(serve):
    pages = {"/i": Reply(index("/gone", "/cut", "/b")), "/cut": Reply(urlset(A, C)[:-20]), "/b": Reply(urlset(B))}
    site = serve(pages)
    done = cli("read", site.url + "i")
    assert (done.returncode, done.stdout.split()) == (1, [A, B])
    assert f"{site.url}gone: HTTP 404" in done.stderr
    assert f"{site.url}cut:3: the file is cut off" in done.stderr


def test_an_index_reaches_no_file_and_no_other_site_unasked(serve, tmp_path):
    (secret := tmp_path / "secret.txt").write_text(C)
    other = serve({"/a": plain(A), "/b": plain(B)})
    site = serve({"/i": Reply(index(secret.as_uri(), other.url + "a", "/hop")), "/hop": moved(other.url + "b")})
    host = other.origin.removeprefix("http://")
    done = cli("read", site.url + "i")
    assert (done.returncode, done.stdout, other.hits) == (1, "", [])
    assert done.stderr.count(f"--host {host}") == 2

    done = cli("read", site.url + "i", "--host", host, "--auth", "me:secret")
    assert done.stdout.split() == [A, B]
    assert all("Authorization" in hit.headers for hit in site.hits[-2:])
    assert not any("Authorization" in hit.headers for hit in other.hits)


def test_a_password_in_the_url_is_sent_and_never_shown(serve):
    site = serve({})
    done = cli("read", site.url.replace("//", "//me:s%40cret@") + "sitemap.xml")
    assert site.hits[0].headers["Authorization"] == "Basic bWU6c0BjcmV0"
    assert done.stderr == f"Error: {site.url}sitemap.xml: HTTP 404\n"


def test_a_slow_reader_makes_no_download_time_out(serve):
    site = serve({"/i": Reply(index("/1", "/2", "/3")), "*": lambda hit: plain(A + hit.target)})
    entries = crawler.read(site.url + "i", timeout=0.5)
    next(entries)
    time.sleep(0.6)
    assert len(list(entries)) == 2
    assert set(site.counts.values()) == {1}


def test_read_async(serve):
    async def collect(url):
        return [entry.loc async for entry in crawler.read_async(url)]

    assert asyncio.run(collect(serve({"/sitemap.xml": Reply(urlset(A, B))}).url)) == [A, B]


def test_standard_input():
    assert cli("read", "-", input=urlset(A)).stdout == A + "\n"
    done = cli("read", "-", input=index("pyproject.toml"))
    assert (done.returncode, done.stdout) == (1, "")
    assert "--no-follow" in done.stderr


@pytest.mark.parametrize("name", ["missing.xml", "public/sitemap.xml", "urls.txt", "sitemap", "./a.b", ""])
def test_a_missing_file_is_not_taken_for_a_site(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # the checkout may hold a sitemap
    with pytest.raises(UsageError, match="no such file"):
        locs(name)


def test_formats_keep_text_as_text():
    hints = "<lastmod>=1+1</lastmod><priority>0</priority>"
    source = f"<urlset><url><loc>{A}é\x9b2J\nb</loc>{hints}</url></urlset>"
    text, jsonl, table = (
        cli("read", "-", "--format", name, input=source, encoding="utf-8").stdout for name in ("text", "jsonl", "csv")
    )
    assert text == f"{A}é\\x9b2J\\nb\n"
    assert jsonl.isascii()
    assert json.loads(jsonl) == {"loc": f"{A}é\x9b2J\nb", "lastmod": "=1+1", "priority": 0.0}
    (row,) = csv.DictReader(table.splitlines(keepends=True))
    assert (row["lastmod"], row["priority"]) == ("'=1+1", "0.0")
    assert "\x9b" not in table


@pytest.mark.parametrize("name", ["jsonl", "csv"])
def test_output_feeds_build(name, tmp_path):
    video = Video(B, '=A "title",\nin two lines', "é", C, rating=0.0, tags=("a,b", "c"), live=False)
    entries = [
        Entry(A + "?x=1,2&y", "2024-05-06T07:08:09+02:00", "daily", 0.0, (B, C), (Alternate("de", B),), (video,)),
        Entry(B, news=News("N", "en", "2024-05-06", "T")),
        Entry(C),
    ]
    build(entries, tmp_path / "first.xml")
    (tmp_path / "list").write_bytes(subprocess.check_output(command("read", tmp_path / "first.xml", "--format", name)))
    build(tmp_path / "list", tmp_path / "second.xml")
    assert list(crawler.read(tmp_path / "second.xml")) == entries


def test_heavy_libraries_load_only_when_needed(tmp_path):
    (tmp_path / "sitemap.xml").write_text(urlset(A))
    script = (
        "import sys, crawler.cli.check, crawler.cli.diff, crawler.cli.read; print('lxml' in sys.modules);"
        "list(crawler.read(sys.argv[1])), list(crawler.check(sys.argv[1])); print('aiohttp' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["False", "False"]
