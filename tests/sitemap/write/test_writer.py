import asyncio
import os
import random
import stat
import subprocess
import sys
from pathlib import Path

import pytest
from loopback import cli
from sitemaps import SITE, content, pages, snapshot, texts, write

from crawler.errors import OutputError, UsageError
from crawler.options.output import OutputOptions
from crawler.sitemap.entry import Entry, News, Video
from crawler.sitemap.write import sorting
from crawler.sitemap.write.writer import SitemapWriter

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions, links or limits")


def test_shards_rotate_by_count(tmp_path):
    entries = pages(120_000)
    done = write(entries, tmp_path, block=7001)
    assert (done.count, done.url) == (120_000, f"{SITE}/sitemap.xml")
    assert texts(done.files[0]) == [f"{SITE}/sitemap-{number}.xml.gz" for number in (1, 2, 3)]
    shards = [texts(path) for path in done.files[1:]]
    assert list(map(len, shards)) == [50_000, 50_000, 20_000]
    assert [loc for shard in shards for loc in shard] == [entry.loc for entry in entries]
    assert len(snapshot(tmp_path)) == 4


def test_shards_rotate_by_escaped_bytes(tmp_path):
    first, second = map(content, write(pages(6000, "&" * 2000), tmp_path).files[1:])
    assert 52_428_800 - 10_100 < len(first) <= 52_428_800
    assert first.count(b"<url>") + second.count(b"<url>") == 6000


def test_shards_rotate_by_news(tmp_path):
    entries = [Entry(entry.loc, news=News("Daily", "en", "2024-05-06", "<news:news>")) for entry in pages(2001)]
    assert [len(texts(path)) for path in write(entries, tmp_path, block=700).files[1:]] == [1000, 1000, 1]
    with pytest.raises(OutputError, match="1,000 news"):
        write(entries, tmp_path / "one.xml")


@pytest.mark.parametrize(
    ("base_url", "sitemap_url", "folder"),
    [
        (f"{SITE}/docs/", None, f"{SITE}/docs"),
        (f"{SITE}/docs/", "https://cdn.example.com/a&b", "https://cdn.example.com/a&b"),
        (None, f"{SITE}/maps/", f"{SITE}/maps"),
        (None, f"{SITE}/maps/sitemap.xml", f"{SITE}/maps"),
    ],
)
def test_index_names_where_files_are_served(tmp_path, base_url, sitemap_url, folder):
    done = write(pages(1), tmp_path, base_url, sitemap_url=sitemap_url)
    assert (done.url, texts(done.files[0])) == (f"{folder}/sitemap.xml", [f"{folder}/sitemap-1.xml.gz"])


def test_hints_by_pattern(tmp_path):
    entries = [Entry(f"{SITE}/blog/a"), Entry(f"{SITE}/x"), Entry(f"{SITE}/blog/b", None, "never", 0.0)]
    rules = {"changefreq": ["yearly", "/blog/*=daily", "/blog/a=hourly"], "priority": ["/blog/*=1"]}
    path = write(entries, tmp_path / "s.xml", **rules).files[0]
    assert (texts(path, "changefreq"), texts(path, "priority")) == (["daily", "yearly", "never"], ["1.0", "0.0"])
    assert entries[0] == Entry(f"{SITE}/blog/a")


def test_text_stays_text(tmp_path):
    video = Video(f"{SITE}/t", "]]></video:title>&'\"", "a\x00\x1b\ud800\uffff\r\nb", f"{SITE}/v")
    path = write([Entry(f"{SITE}/a", videos=(video,))], tmp_path / "s.xml", sort=True).files[0]
    assert (texts(path, "title"), texts(path, "description")) == ([video.title], ["a\r\nb"])


def test_sort_gives_the_same_bytes_in_any_order(tmp_path, monkeypatch):
    entries = pages(9000) + [Entry(f"{SITE}/1{end}", "2024-05-06") for end in ("/", "-a", "?a&b", "?a'b", "?a(b")]
    done = write(entries, tmp_path / "a", sort=True, urls_per_shard=4000)
    assert [loc for path in done.files[1:] for loc in texts(path)] == sorted(entry.loc for entry in entries)
    random.Random(1).shuffle(entries)
    monkeypatch.setattr(sorting, "RUN_BYTES", 100_000)
    write(entries, tmp_path / "b", block=333, sort=True, urls_per_shard=4000)
    assert snapshot(tmp_path / "a") == snapshot(tmp_path / "b")
    assert Path(done.files[1]).read_bytes()[3:8] == bytes(5)  # no name and no time


def test_one_file_refuses_to_pass_the_limits(tmp_path, capfd):
    for output in (tmp_path / "new" / "s.xml.gz", "-"):
        with pytest.raises(OutputError, match="give -o a folder"):
            write(pages(50_001), output)
    assert (capfd.readouterr().out, snapshot(tmp_path)) == ("", {})
    assert write(pages(2), "-", sort=True).files == []
    assert capfd.readouterr().out.count("<url>") == 2


def test_replacing_our_own_sitemap_needs_no_xml_parser(tmp_path):
    script = "from crawler.api.build import build; import sys\n"
    script += f"for _ in 1, 2: build(['{SITE}/'])\nprint('lxml' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "False"


def test_previous_yields_what_is_whole(tmp_path):
    writer = SitemapWriter(OutputOptions(tmp_path))
    assert list(writer.previous()) == []
    entries = [Entry(entry.loc, "2024-05-06", images=(f"{SITE}/i.png",)) for entry in pages(4)]
    write(entries, tmp_path, urls_per_shard=2)
    assert list(writer.previous()) == entries
    (tmp_path / "sitemap-1.xml.gz").write_bytes(b"\x1f\x8b damaged")
    assert list(writer.previous()) == entries[2:]
    assert write(entries[2:], tmp_path).count == 2


def test_only_our_own_leftovers_are_removed(tmp_path):
    others = ["index.html", "sitemap-0.xml", "sitemap-01.xml", "sitemap-2024.xml", "sitemap-news.xml", "b-1.xml.gz"]
    for name in others:
        (tmp_path / name).write_text("theirs")
    write(pages(1), tmp_path, name="sitemap-9")
    write(pages(6), tmp_path, urls_per_shard=2)
    write(pages(6), tmp_path, gzip=False)
    assert set(snapshot(tmp_path)) == {*others, "sitemap.xml", "sitemap-1.xml", "sitemap-9.xml", "sitemap-9-1.xml.gz"}


def test_a_wrong_output_is_refused_at_once(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "folder.xml").mkdir()
    for output, cause in (("file", "is a file"), ("file/below", "is a file"), ("folder.xml", "not a regular file")):
        with pytest.raises(UsageError, match=cause):
            write(pages(1), tmp_path / output)
    assert set(snapshot(tmp_path)) == {"file", "folder.xml"}


@posix
def test_links_and_permissions_are_kept(tmp_path):
    real, link = tmp_path / "real" / "map.xml", tmp_path / "link.xml"
    write(pages(1), real)
    (tmp_path / "plain").touch()
    assert real.stat().st_mode == (tmp_path / "plain").stat().st_mode
    real.chmod(0o640)
    link.symlink_to(real)
    write(pages(3), link)
    assert (link.is_symlink(), len(texts(real)), stat.S_IMODE(real.stat().st_mode)) == (True, 3, 0o640)


def test_a_second_run_is_refused_and_cancelling_leaves_nothing(tmp_path):
    async def hold(started):
        async with SitemapWriter(OutputOptions(tmp_path / "a" / "b")) as writer:
            await writer.write(pages(60_000))
            started.set()
            await asyncio.Event().wait()

    async def job():
        task = asyncio.create_task(hold(started := asyncio.Event()))
        await started.wait()
        second = cli("build", "-", "-o", tmp_path / "a" / "b", input=f"{SITE}/")
        async with SitemapWriter(OutputOptions(tmp_path / "a" / "b", name="other")):
            pass
        task.cancel()
        await asyncio.wait([task])
        return second

    second = asyncio.run(job())
    assert second.returncode == 1
    assert "another run is writing" in second.stderr
    assert snapshot(tmp_path) == {}


@posix
@pytest.mark.parametrize("flags", [[], ["--no-gzip"], ["--sort"]])
def test_a_full_disk_keeps_the_previous_sitemap(tmp_path, flags):
    import resource

    write(pages(3), tmp_path)
    before = snapshot(tmp_path)
    result = cli(
        "build", "-", "-o", tmp_path, *flags,
        input="\n".join(entry.loc for entry in pages(40_000)),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
    )  # fmt: skip
    assert (result.returncode, result.stderr) == (1, f"Error: cannot write to {tmp_path}: File too large\n")
    assert snapshot(tmp_path) == before


@posix
@pytest.mark.parametrize("arguments", [["build", "-", "-o", "-"], ["check", "-"]])
def test_a_full_folder_for_temporary_files_is_named(tmp_path, arguments):
    import resource

    result = cli(
        *arguments,
        input="\n".join(entry.loc for entry in pages(10_000, "x" * 1500)),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "TMPDIR": str(tmp_path)},
    )
    assert result.returncode == 1
    assert result.stderr.startswith(f"Error: cannot write to {tmp_path}, the folder for temporary files: ")
