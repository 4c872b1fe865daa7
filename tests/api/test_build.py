"""`build` from Python values, and what other readers make of the result."""

import asyncio
from dataclasses import asdict, replace
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import SHARED, needs_shared
from lxml import etree
from sitemaps import FULL, NEWS, SITE, VIDEO, built
from usp.tree import sitemap_from_str

from crawler.api.build import build, build_async
from crawler.api.read import read
from crawler.errors import SitemapError, UsageError
from crawler.options.build import BuildOptions
from crawler.options.output import CHANGEFREQS
from crawler.sitemap.entry import Alternate, Entry, News
from crawler.sitemap.records.files import RecordBlock
from crawler.sitemap.records.intake import Intake
from crawler.sitemap.validity import faults, is_hreflang
from crawler.urls import normalize


def taken(*records, **options):
    return Intake(BuildOptions(**options), None, None).entries(
        RecordBlock(range(1, len(records) + 1), records, unit="record")
    )


paths = st.lists(st.sampled_from([*"ab/.?&'#[| é~", "..", "%2e", "%2F", "%2f", "%41", "%7E", "%7F", "%C3", "%"]))
urls = paths.map(lambda parts: normalize(f"{SITE}/{''.join(parts)}"))
words = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.sampled_from("<&\n "), min_size=1, max_size=20)
words = words.map(str.strip).filter(bool)
zones = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
dates = (st.dates() | st.datetimes(timezones=zones)).map(lambda moment: moment.isoformat())
entries = st.builds(
    Entry,
    urls,
    st.none() | dates,
    st.none() | st.sampled_from(CHANGEFREQS),
    st.none() | st.floats(0, 1).map(lambda number: round(number, 9)),
    st.lists(urls, max_size=2).map(tuple),
    st.lists(st.builds(Alternate, st.sampled_from(["de", "en-GB"]), urls), max_size=1).map(tuple),
    st.lists(st.builds(replace, st.just(VIDEO), title=words, description=words), max_size=2).map(tuple),
    st.none() | st.builds(News, words, st.just("en"), dates, words),
)


@settings(max_examples=50)
@given(st.lists(entries, min_size=1, max_size=4, unique_by=lambda entry: entry.loc), st.booleans())
def test_build_then_read_is_the_identity(some, as_dicts):
    assert built(map(asdict, some) if as_dicts else some, urls_per_shard=3) == some


@settings(max_examples=300)
@given(paths)
def test_the_quick_path_agrees_with_normalizing(parts):
    url = f"{SITE}/{''.join(parts)}"
    for record in (url, {"loc": url}):
        assert taken(f"{SITE}/first", record)[1].loc == normalize(url)


def test_the_quick_path_accepts_only_real_days():
    for day in (f"2023-{month:02}-{number:02}" for month in range(14) for number in (0, 1, 28, 29, 30, 31, 32)):
        kept = taken(f"{SITE}/", {"loc": f"{SITE}/a", "lastmod": day}, skip_invalid=True)
        assert len(kept) == 2 - len(faults(Entry(f"{SITE}/a", day)))


@needs_shared
def test_output_passes_the_schemas(tmp_path):
    files = build([f"{SITE}/ü?a[]=1", FULL, Entry(f"{SITE}/tiny", priority=1e-7)], tmp_path, gzip=False).files
    for path, schema in zip(files, ["siteindex.xsd", "all-urlset.xsd"], strict=True):
        etree.XMLSchema(file=str(SHARED / "data" / "xsd" / schema)).assertValid(etree.parse(path))


def test_another_parser_reads_the_same(tmp_path):
    path = build([FULL, f"{SITE}/ü"], tmp_path / "s.xml").files[0]
    page, plain = sitemap_from_str(Path(path).read_text("utf-8")).all_pages()
    assert (page.url, plain.url) == (FULL.loc, f"{SITE}/%C3%BC")
    assert page.last_modified == datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC)
    assert (page.change_frequency.value, float(page.priority)) == ("daily", 0.8)
    assert tuple(image.loc for image in page.images) == FULL.images
    assert page.alternates == [(link.hreflang, link.href) for link in FULL.alternates]
    assert (page.news_story.title, page.news_story.publication_name) == (NEWS.title, NEWS.name)


def test_python_values():
    moments = [date(2024, 5, 6), datetime(2024, 5, 6, 7), datetime(2024, 5, 6, 7, tzinfo=UTC), float("nan")]
    records = [{"URL": f"{SITE}/{n}", "updated_at": moment, "priority": 1} for n, moment in enumerate(moments)]
    assert [entry.lastmod for entry in taken(*records)] == ["2024-05-06", "2024-05-06", "2024-05-06T07:00:00Z", None]
    (entry,) = taken({"loc": f"{SITE}/", "alternates": {"en_GB": f"{SITE}/gb"}, "image": f"{SITE}/a b.png"})
    assert entry == Entry(f"{SITE}/", images=(f"{SITE}/a%20b.png",), alternates=(Alternate("en-GB", f"{SITE}/gb"),))


def test_duplicates_collapse_after_normalizing(tmp_path):
    records = [{"loc": f"{SITE}/a", "id": 1}, "HTTPS://EXAMPLE.com:443/%61#top", "https://me:secret@example.com/a"]
    summary = build(records, tmp_path)
    assert (summary.listed, summary.duplicates, summary.ignored) == (1, 2, ["id"])


def test_sources_may_block_or_reuse_their_record(tmp_path):
    def refilled(record):
        for number in range(3):
            record["loc"] = f"{SITE}/{number}"
            yield record

    index = build(refilled({}), tmp_path).files[0]
    assert [entry.loc for entry in built(read(index))] == [f"{SITE}/0", f"{SITE}/1", f"{SITE}/2"]


def test_async_sources(tmp_path):
    async def records(last):
        for number in range(2500):
            yield f"{SITE}/{number}"
        yield last

    assert build(records(FULL), tmp_path).listed == 2501
    assert asyncio.run(build_async([FULL], tmp_path / "s.xml")).listed == 1
    with pytest.raises(SitemapError, match="record 2501: loc '/relative'"):
        asyncio.run(build_async(records("/relative"), tmp_path))


def test_a_failing_source_publishes_nothing(tmp_path):
    def records():
        yield from (f"{SITE}/{number}" for number in range(1500))
        raise OSError("the database went away")

    with pytest.raises(OSError, match="went away"):
        build(records(), tmp_path / "new")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"loc": "http://example.com/b"}, "one scheme and host"),
        ({"loc": "https://example.com.evil.example/"}, "one scheme and host"),
        ({"loc": f"{SITE}/{'a' * 2028}"}, "2,048 characters"),
        ({"loc": f"{SITE}/a\nb"}, "line break"),
        ({"loc": "ftp://me:secret@example.com/"}, "'ftp://example.com/' is not"),
        ({"loc": None}, "loc is missing"),
        ({"lastmod": "2024-05"}, "not a date"),
        ({"lastmd": "2024-05-06"}, "did you mean 'lastmod'"),
        ({"changefreq": "often"}, "not one of always"),
        ({"priority": 1.5}, "not from 0.0 to 1.0"),
        ({"priority": True}, "not a number"),
        ({"priority": [1]}, "single values"),
        ({"images": [f"{SITE}/i"] * 1001}, "1,001 images"),
        ({"alternates": {"en-UK": f"{SITE}/"}}, "not a language code"),
        ({"alternates": [("de", f"{SITE}/1"), ("DE", f"{SITE}/2")]}, "two different URLs"),
        ({"videos": [replace(VIDEO, content_loc=f"{SITE}/b")]}, "page's own URL"),
        ({"videos": [replace(VIDEO, title="x" * 101)]}, "101 characters"),
        ({"videos": [replace(VIDEO, duration=0)]}, "duration 0"),
        ({"videos": [replace(VIDEO, restriction_relationship=None)]}, "allow or deny"),
        ({"video": {"title": "x"}}, "thumbnail_loc is missing"),
        ({"video": {"titel": "x"}}, "no field 'titel'"),
        ({"news": replace(NEWS, language="en-US")}, "news language"),
        ({"news": replace(NEWS, title="\x01")}, "news title is missing"),
    ],
)
def test_a_bad_record_is_named(fields, cause):
    with pytest.raises(SitemapError, match=f"^record 2: .*{cause}"):
        taken(f"{SITE}/", {"loc": f"{SITE}/b", **fields})


def test_hreflang_codes():
    assert all(map(is_hreflang, ["de", "en-gb", "zh-Hans", "zh-Hans-US", "x-default"]))
    assert not any(map(is_hreflang, ["", "en_US", "es-419", "jp", "US", "de\n"]))


def test_wrong_calls(tmp_path):
    for records, options, cause in (
        ({"loc": f"{SITE}/"}, {}, "not dict"),
        (f"{SITE}/", {}, "it is a URL"),
        (tmp_path / "absent.txt", {}, "cannot read"),
        ([], {"skip_invalids": True}, "did you mean 'skip_invalid'"),
    ):
        with pytest.raises(UsageError, match=cause):
            build(records, tmp_path / "out", **options)
    assert list(tmp_path.iterdir()) == []
