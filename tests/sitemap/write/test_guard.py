import gzip
import random

import pytest
from sitemaps import FULL, NS, SITE, index, pages, snapshot, urlset, write

from crawler import Entry, OutputError, UsageError
from crawler.options.output import OutputOptions
from crawler.sitemap.write.guard import GuardRefusal
from crawler.sitemap.write.writer import SitemapWriter


def previous_locs(output):
    return list(SitemapWriter(OutputOptions(output)).previous_locs())


@pytest.mark.parametrize("name", ["", "s.xml", "s.xml.gz"])
def test_new_urls_do_not_make_up_for_lost_ones(tmp_path, name):
    write(pages(100), tmp_path / name, urls_per_shard=30)
    before = snapshot(tmp_path)
    with pytest.raises(GuardRefusal, match=rf"lose 21 of its 100 URLs, such as {SITE}/79, .*--force.*--max-loss"):
        write(pages(79) + pages(500, "sign-in/"), tmp_path / name)
    with pytest.raises(OutputError, match="no URLs"):
        write([], tmp_path / name, force=True)
    assert snapshot(tmp_path) == before
    assert write(pages(80), tmp_path / name).count == 80
    assert write(pages(1), tmp_path / name, force=True).count == 1


def test_max_loss(tmp_path):
    write(pages(100), tmp_path)
    write(pages(101), tmp_path, max_loss=0)
    with pytest.raises(GuardRefusal, match="lose 1 of its 101"):
        write(pages(100), tmp_path, max_loss="0")
    write(pages(51), tmp_path, max_loss="50%")
    assert write(pages(1, "other"), tmp_path, max_loss=100).count == 1
    for wrong in (-1, 100.5, "nan", "many", True):
        with pytest.raises(UsageError, match="from 0 to 100"):
            OutputOptions(max_loss=wrong)


@pytest.mark.parametrize("force", [False, True])
def test_an_excused_url_is_no_loss(tmp_path, force):
    junk = pages(90, "?a='&b=")
    write(pages(10) + junk, tmp_path)
    asked = []
    write(pages(10), tmp_path, excused=lambda loc: asked.append(loc) or True, force=force)
    assert asked == [entry.loc for entry in junk]
    with pytest.raises(GuardRefusal, match="lose 3 of its 10"):
        write(pages(6), tmp_path, excused=lambda loc: loc.endswith("9"))


def test_another_tools_urls_count_once_and_in_any_spelling(tmp_path):
    (tmp_path / "posts.xml").write_text(urlset(SITE, f"{SITE}/é", f"{SITE}/%e6", "/relative", f"{SITE}/gone"), "utf-8")
    (tmp_path / "news.xml").write_text(urlset(f"{SITE}/gone"))
    (tmp_path / "sitemap.xml").write_text(index(f"{SITE}/posts.xml", f"{SITE}/news.xml"))
    kept = [f"{SITE}/", f"{SITE}/%C3%A9", f"{SITE}/%E6"]
    assert previous_locs(tmp_path) == [*kept, f"{SITE}/gone"]
    with pytest.raises(GuardRefusal, match="lose 1 of its 4"):
        write(list(map(Entry, kept)), tmp_path)


def test_an_index_that_looks_like_ours_may_keep_its_shards_in_a_folder(tmp_path):
    write(pages(5), tmp_path, sitemap_url=f"{SITE}/maps/")
    (tmp_path / "maps").mkdir()
    (tmp_path / "sitemap-1.xml.gz").rename(tmp_path / "maps" / "sitemap-1.xml.gz")
    assert len(previous_locs(tmp_path)) == 5


def test_previous_locs_of_our_own_files_even_when_changed_or_damaged(tmp_path):
    assert previous_locs(tmp_path) == previous_locs("-") == []
    entries = [FULL, *pages(9000, "a&amp;b'")]
    locs = [entry.loc for entry in entries]
    write(entries, tmp_path, urls_per_shard=5000)
    assert previous_locs(tmp_path) == locs

    shard = tmp_path / "sitemap-2.xml.gz"
    text = gzip.decompress(shard.read_bytes()).decode()
    shard.write_bytes(gzip.compress(text.replace("8990</loc></url>\n<url>", "8990</loc></url>\n<url>\n ").encode()))
    assert previous_locs(tmp_path) == locs

    shard.write_bytes(shard.read_bytes()[:-2000])
    whole = previous_locs(tmp_path)
    assert 5000 < len(whole) < 9000
    assert whole == locs[: len(whole)]


def test_an_entry_that_was_commented_out_is_not_previous(tmp_path):
    path = tmp_path / "s.xml"
    write(pages(2), path)
    path.write_text(path.read_text().replace("<url>", "<!-- <url>", 1).replace("</url>", "</url> -->", 1))
    assert NS in path.read_text()
    assert previous_locs(path) == [f"{SITE}/1"]


@pytest.mark.parametrize("seed", range(20))
def test_the_guard_agrees_with_set_arithmetic(tmp_path, seed):
    chance = random.Random(seed)
    old, new = chance.sample(pages(60), 40), chance.sample(pages(60), chance.randint(35, 60))
    write(old, tmp_path, urls_per_shard=15)
    lost = len({entry.loc for entry in old} - {entry.loc for entry in new})
    if lost > 8:
        with pytest.raises(GuardRefusal, match=f"lose {lost} of its 40"):
            write(new, tmp_path, block=7)
    else:
        assert write(new, tmp_path, block=7).count == len(new)
