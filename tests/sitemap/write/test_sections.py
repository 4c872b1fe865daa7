from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import cli, html
from sitemaps import SITE, pages, snapshot, texts, write

from crawler import OutputError, UsageError, build, crawl
from crawler.sitemap.write.guard import GuardRefusal
from crawler.sitemap.write.sections import Sections
from crawler.urls import matcher, normalize

PIECES = [*"ab/.?[=+", "é", "%2F", "%C3%A9", "%0A"]
globs = st.lists(st.sampled_from([*PIECES, "*", "*", "*"]), max_size=4).map(lambda parts: "/" + "".join(parts))
urls = st.lists(st.sampled_from(PIECES), max_size=4).map(lambda parts: normalize(f"{SITE}/{''.join(parts)}"))


@settings(max_examples=150, derandomize=True)
@given(st.lists(globs | globs.map("*{}".format), min_size=1, max_size=3), st.lists(urls, max_size=10))
def test_globs_mean_what_they_do_in_other_options(some_globs, locs):
    sections = Sections([f"{number}={glob}" for number, glob in enumerate(some_globs)])
    found = {loc: name for name, own in sections.split(locs, locs) for loc in own}
    assert found == {
        loc: next((str(number) for number, glob in enumerate(some_globs) if matcher([glob])(loc)), "") for loc in locs
    }


@pytest.mark.parametrize("sort", [False, True])
def test_each_section_has_its_shards_and_its_count(tmp_path, sort):
    entries = pages(3, "p/") + pages(1) + pages(1, "blog/a&") + pages(1, "news/")
    rules = ["blog=/blog/a&*", "shop=/p/*", "never=/p/1", "blog=/news/*"]
    done = write(entries, tmp_path, section=rules, urls_per_shard=2, block=2, sort=sort)
    assert {Path(path).name: texts(path) for path in done.files[1:]} == {
        "sitemap-1.xml.gz": [f"{SITE}/0"],
        "sitemap-blog-1.xml.gz": [f"{SITE}/blog/a&0", f"{SITE}/news/0"],
        "sitemap-shop-1.xml.gz": [f"{SITE}/p/0", f"{SITE}/p/1"],
        "sitemap-shop-2.xml.gz": [f"{SITE}/p/2"],
    }
    assert texts(done.files[0]) == [f"{SITE}/{Path(path).name}" for path in done.files[1:]]
    assert done.sections == {"blog": 2, "shop": 3, "never": 0, "": 1}


def test_a_crawl_writes_sections(serve, tmp_path):
    site = serve({"/": html("/blog/a"), "/blog/a": html(body="A post")})
    crawl(site.url, tmp_path, section={"blog": "/blog/*"})
    assert texts(tmp_path / "sitemap-blog-1.xml.gz") == [f"{site.url}blog/a"]


def test_a_section_is_guarded_once_it_would_lose_ten(tmp_path):
    rest, rule = pages(500), {"blog": "/blog/*"}
    write(rest + pages(20, "blog/"), tmp_path)  # before there were sections
    with pytest.raises(GuardRefusal, match="the section blog would lose 10 of its 20 URLs"):
        write(rest + pages(10, "blog/"), tmp_path, section=rule)
    write(rest + pages(11, "blog/"), tmp_path, section=rule)
    with pytest.raises(GuardRefusal, match="the section blog would lose 11 of its 11 URLs"):
        write(rest, tmp_path, section=rule)
    with pytest.raises(GuardRefusal, match="outside the sections would lose 11 of its 11"):
        write(rest, tmp_path, section={"numbers": [f"/{digit}*" for digit in range(10)]})
    moved = write(rest + pages(11, "blog/"), tmp_path, section={"all": "/*", **rule}, max_loss=0)
    assert moved.sections == {"all": 511, "blog": 0, "": 0}
    assert write(rest, tmp_path, section=rule, excused=lambda loc: True).count == 500


def test_only_the_shards_of_a_section_that_is_gone_are_removed(tmp_path):
    write(pages(1), tmp_path, name="sitemap-news")
    (tmp_path / "sitemap-blog-7.xml.gz").write_text("theirs")
    (tmp_path / "sitemap-jobs-1.xml").write_text("theirs")
    others = snapshot(tmp_path)
    write(pages(3, "blog/"), tmp_path, section="blog=/blog/*", urls_per_shard=1)
    write(pages(3, "blog/"), tmp_path)
    assert set(snapshot(tmp_path)) == {*others, "sitemap.xml", "sitemap-1.xml.gz"}
    assert others.items() < snapshot(tmp_path).items()


def test_a_section_and_another_name_never_take_each_others_files(tmp_path):
    ways = [{"name": "sitemap-news"}, {"section": "news=/*"}]
    for folder, (first, second) in ((tmp_path / "a", ways), (tmp_path / "b", ways[::-1])):
        write(pages(1), folder, **first)
        before = snapshot(folder)
        with pytest.raises(OutputError, match=r"sitemap-news-1\.xml\.gz belongs to sitemap"):
            write(pages(2), folder, **second)
        assert snapshot(folder) == before


@pytest.mark.parametrize(
    ("section", "output", "cause"),
    [
        ("/blog/*", "", "expected NAME=GLOB"),
        ("/p?a=1", "", "expected NAME=GLOB"),
        ("blog=", "", "expected NAME=GLOB"),
        ("my blog=/blog/*", "", "goes into file names"),
        ("blog=blog/*", "", "start with / or"),
        (["a=/a", "A=/b"], "", "differ only in case"),
        ("blog=/blog/*", "one.xml", "give -o a folder"),
    ],
)
def test_wrong_sections_are_refused(tmp_path, section, output, cause):
    with pytest.raises(UsageError, match=cause):
        build([f"{SITE}/"], tmp_path / output, section=section)


@pytest.mark.parametrize(
    "toml", ['section = ["blog=/blog/*"]', '[section]\nblog = "/blog/*"', '[build.section]\nblog = ["/blog/*"]', None]
)
def test_from_the_command_line_and_toml(tmp_path, toml):
    (tmp_path / "c.toml").write_text(toml or "")
    flags = ["--config", "c.toml"] if toml else ["--section", "blog=/blog/*"]
    done = cli("build", "-", *flags, input=f"{SITE}/\n{SITE}/blog/a\n{SITE}/blog/b", cwd=tmp_path)
    assert done.stderr.splitlines()[1:3] == ["  blog: 2", "  in no section: 1"]
    assert len(texts(tmp_path / "sitemap" / "sitemap-blog-1.xml.gz")) == 2
