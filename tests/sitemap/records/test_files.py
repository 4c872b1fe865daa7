"""`build` from files as people save them, and as a command."""

import gzip
import json

import pytest
from loopback import cli
from sitemaps import FULL, SITE, built

from crawler.api.build import build
from crawler.errors import SitemapError
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.sitemap.records.typed_dates import sitemap_date

TABLE = f"loc,lastmod,priority\n{SITE}/café,2024-05-26,0.8\n{SITE}/b,,\n"
ENTRIES = [Entry(f"{SITE}/caf%C3%A9", "2024-05-26", priority=0.8), Entry(f"{SITE}/b")]


@pytest.fixture
def saved(tmp_path):
    def save(data, name="list"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "data",
    [
        TABLE,
        TABLE.replace("\n", "\r\n").encode("utf-8-sig"),
        TABLE.replace("\n", "\r"),
        TABLE.replace(",", "\t").encode("utf-16"),
        f"sep=;\nPages;;\n;;\n URL ;Last Modified;PRIORITY\n{SITE}/café;26.05.2024;0,8\n;;\n{SITE}/b\n",
        f'Source,{SITE}\n,Priority,Address,Updated,\n0,80%, "{SITE}/café","May 26, 2024",\n1,NULL,{SITE}/b,#N/A,\n',
        f'[\n {{\n "url": "{SITE}/café", "lastmod": "2024-05-26", "priority": 0.8}} ,"{SITE}/b"]\n'.encode("utf-16"),
        f"Export\n\nClicks;Top pages;Updated;Priority\n3;{SITE}/café;2024-05-26;0,8\n1;{SITE}/b;;\n",
        TABLE + "\ufeff" + TABLE.partition("\n")[2] + TABLE,
        f'{{"url": "{SITE}/café", "lastmod": "2024-05-26", "priority": 0.8}}\r\n\r\n"{SITE}/b"'.encode("utf-8-sig"),
    ],
)
def test_forms_of_one_table(saved, data):
    assert built(saved(data)) == ENTRIES


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", f"# URLs\n\n {SITE}/a,b \r\n{SITE}/c d\xa0\n\x1a"),
        ("a.txt", f"{SITE}/a,b\n{SITE}/c%20d".encode("utf-16")),
        ("a.csv", f'"{SITE}/a,b",,\n{SITE}/c d,,\n'),
    ],
)
def test_forms_of_one_list(saved, name, data):
    assert built(saved(data, name)) == [Entry(f"{SITE}/a,b"), Entry(f"{SITE}/c%20d")]


def test_a_json_array_on_one_very_long_line(saved, tmp_path):
    records = [{"loc": f"{SITE}/{number}", "note": "],\\" * 1000} for number in range(2500)]
    assert [entry.loc for entry in built(saved(json.dumps(records)))] == [record["loc"] for record in records]


def test_the_summary_names_a_guessed_column(saved, tmp_path):
    summary = build(saved(f"Top pages\n{SITE}/a\n"), tmp_path / "out")
    assert (summary.listed, summary.hints) == (1, ["The URLs were taken from the column 'Top pages'."])


def test_what_a_crawlers_export_marks_as_no_page_is_left_out_and_counted(saved, tmp_path):
    rows = [
        "Address,Content Type,Status Code,Indexability,Status",
        "http://example.com/,text/html,301,Non-Indexable,",
        f"{SITE}/,text/html,200,Indexable,0",
        f"{SITE}/paper,application/pdf,,,draft",
        f"{SITE}/gone,text/html,404.0,Non-Indexable,",
        f"{SITE}/banned,,0,Non-Indexable,",
        f"{SITE}/copy,text/html,200,Non-Indexable,",
        f"{SITE}/style,text/css,200,Indexable,",
    ]
    path = saved("\n".join(rows))
    assert [entry.loc for entry in built(path)] == [f"{SITE}/", f"{SITE}/paper"]
    assert build(path, tmp_path / "out").not_indexable == {"Status Code": 3, "Indexability": 1, "Content Type": 1}
    assert "Left out 3 URLs that the column 'Status Code'" in cli("build", path, "-o", "-").stderr


def test_extensions_in_columns(saved):
    table = (
        "loc,images,hreflang_de,video_title,video_description,video_thumbnail_loc,video_player_loc,video_duration,"
        "news_name,news_language,news_publication_date,news_title\n"
        f"{SITE}/a,{SITE}/1 | {SITE}/2,{SITE}/de,None,Text,{SITE}/t,{SITE}/p,1.2E+03,Post,EN,6 May 2024,Hi\n"
        f"{SITE}/b,,,,,,,,,,,\n"
    )
    video = Video(f"{SITE}/t", "None", "Text", player_loc=f"{SITE}/p", duration=1200)
    extensions = (f"{SITE}/1", f"{SITE}/2"), (Alternate("de", f"{SITE}/de"),), (video,)
    news = News("Post", "en", "2024-05-06", "Hi")
    assert built(saved(table)) == [Entry(f"{SITE}/a", None, None, None, *extensions, news), Entry(f"{SITE}/b")]


@pytest.mark.parametrize("form", ["csv", "jsonl"])
def test_what_read_prints_builds_the_same(tmp_path, saved, form):
    index = build([FULL, *ENTRIES], tmp_path).files[0]
    assert built(saved(cli("read", index, "--format", form, encoding="utf-8").stdout)) == [FULL, *ENTRIES]


@pytest.mark.parametrize(
    ("typed", "order", "expected"),
    [
        ("2024/5/6", None, "2024-05-06"),
        ("20240506", None, "2024-05-06"),
        ("6.5.24", None, "2024-05-06"),
        ("5/26/2024 2:30 PM", None, "2024-05-26"),
        ("5/5/2024", None, "2024-05-05"),
        ("06/05/2024", "dmy", "2024-05-06"),
        ("06/05/2024", "mdy", "2024-06-05"),
        ("06-May-24", None, "2024-05-06"),
        ("Monday, May 6th, 2024", None, "2024-05-06"),
        ("2024-05-06T07:08:09", None, "2024-05-06"),
        ("2024-05-06 07:08:09.123+02", None, "2024-05-06T07:08:09+02:00"),
        ("2024-05-06t07:08z", None, "2024-05-06T07:08:00Z"),
        ("May 6, 2024 12:05 AM UTC", None, "2024-05-06T00:05:00Z"),
        ("Mon, 06 May 2024 07:08:09 -0400", None, "2024-05-06T07:08:09-04:00"),
    ],
)
def test_date_spellings(typed, order, expected):
    assert sitemap_date("lastmod", typed, order) == expected


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (f'loc,note\n{SITE}/a,"two\nlines"\n\n/b,x\n', "line 5: loc '/b'"),
        (f"loc,priority\n{SITE}/a,0,8\n", "line 2: it has more than the 2 cells"),
        (f'loc,note\n{SITE}/a,"open\n{SITE}/b,x\n', "line 2: a quoted cell is broken"),
        (f"loc,lastmod,lastmod\n{SITE}/a,,\n", "line 1: 'lastmod' is there twice"),
        (f"loc,lastmod\n{SITE}/a,45418\n", "day number"),
        (f"loc,lastmod\n{SITE}/a,24-05-26\n", "not a date"),
        (f"{SITE}/a,2024-05-06\n", "no header row"),
        (f"{SITE}/a\n{SITE}/b {SITE}/c\n", "line 2: .* more than a URL"),
        (f"{SITE}/a\n{SITE}/b\t2024-05-06\n", "line 2: .* a tab"),
        (f"{SITE}/a\n{SITE}/é".encode("cp1252"), "line 2: .* not UTF-8"),
        (f"{SITE}/a".encode("utf-16")[:-1], "truncated"),
        (f'{{"loc": "{SITE}/a"}}\n{{"loc": ', "line 2: this is not one JSON record"),
        (f'{{"loc": "{SITE}/a"}}{{"loc": "{SITE}/b"}}', "line 1: there is more"),
        (f'["{SITE}/a", 7]', "record 2: 7 is neither"),
        (f'["{SITE}/a"', "cut off after record 1"),
        (f'["{SITE}/a", {{"loc": ', "record 2 of the JSON array is not valid"),
        (f'["{SITE}/a" "{SITE}/b"]', "a comma or ] must follow record 1"),
        (f'["{SITE}/a"]["{SITE}/b"]', "more after the JSON array"),
        (f"From,To\n{SITE}/a,{SITE}/b\n", "the columns 'From' and 'To' hold URLs"),
        (f"about\n{SITE}/a\n", "line 1: loc 'about'"),
        ("<urlset/>", "crawler read"),
        (gzip.compress(b"x", mtime=0), "not a text file"),
        pytest.param("x" * 9_000_000, "a line is longer", id="long line"),
    ],
)
def test_what_cannot_be_read_is_named(saved, data, cause):
    with pytest.raises(SitemapError, match=cause):
        built(saved(data))


def test_lines_are_counted_across_blocks(saved):
    for header in ("", "loc\n"):
        with pytest.raises(SitemapError, match=f"line {20_001 + bool(header)}: "):
            built(saved(header + "".join(f"{SITE}/{number}\n" for number in range(20_000)) + "bad"))


def test_an_ambiguous_date_is_never_skipped_or_guessed(saved):
    path = saved(f"loc,lastmod\n{SITE}/a,26/05/2024\n{SITE}/b,01/02/2024\n")
    with pytest.raises(SitemapError, match=r"line 3: lastmod '01/02/2024' .* --date-order"):
        built(path, skip_invalid=True)
    with pytest.raises(SitemapError, match=r"line 2: .* in mdy order"):
        built(path, date_order="mdy")
    assert [entry.lastmod for entry in built(path, date_order="dmy")] == ["2024-05-26", "2024-02-01"]


def test_the_command(tmp_path):
    lines = f"{SITE}/a\n\x1b[2J\n{SITE}/a\n"
    refused = cli("build", "-", input=lines, cwd=tmp_path)
    assert (refused.returncode, refused.stderr.count("\n"), list(tmp_path.iterdir())) == (1, 1, [])
    assert "stdin, line 2" in refused.stderr
    done = cli("build", "-", "--skip-invalid", input=lines, cwd=tmp_path)
    assert (done.returncode, done.stdout, "\x1b" in done.stderr) == (0, "", False)
    for part in ("Skipped stdin, line 2", "Listed 1 URL", "1 duplicate", f"Sitemap: {SITE}/sitemap.xml"):
        assert part in done.stderr
    assert (tmp_path / "sitemap" / "sitemap-1.xml.gz").is_file()
