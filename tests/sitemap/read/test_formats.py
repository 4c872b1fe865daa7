"""The parser, through local files."""

import csv
import gzip
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import needs_shared
from sitemaps import SAMPLES, A, B, C, index, urlset

import crawler
from crawler.errors import SitemapError
from crawler.sitemap.entry import Alternate, Entry, News, Video
from crawler.sitemap.read import document
from crawler.sitemap.read.blocks import Block, Layout
from crawler.sitemap.read.elements import forgiving_roots
from crawler.sitemap.read.extraction import entries_under
from crawler.sitemap.read.local import read_local
from crawler.sitemap.read.parser import block_entries


@pytest.fixture
def read(tmp_path):
    def entries_and_problems(content, **beside):
        for name, data in {"sitemap.xml": content, **beside}.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        problems = []
        entries = list(read_local(tmp_path / "sitemap.xml", problems.append))
        return entries, [problem.removeprefix(str(tmp_path))[1:] for problem in problems]

    return entries_and_problems


@needs_shared
def test_counts_of_the_public_samples():
    rows = list(csv.DictReader((SAMPLES / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"))
    counts = {row["file"]: len(list(crawler.read(SAMPLES / row["file"], follow=False))) for row in rows}
    assert counts == {row["file"]: int(row["count"]) for row in rows}
    assert [entry.loc for entry in crawler.read(SAMPLES / "atom.xml")] == ["http://example.org/2003/12/13/atom03"]
    dated = [bool(entry.lastmod) for entry in crawler.read(SAMPLES / "rss" / "xmlRss_pubDate.xml")]
    assert dated[:4] + dated[5:] == [True] * 4 + [False] * 2


@pytest.mark.parametrize(
    ("content", "locs"),
    [
        (f"<urlset><url><loc>{A}</loc></url></urlset>", [A]),
        (f"<s:urlset xmlns:s='wrong'><s:url><s:loc>\n {A} </s:loc></s:url></s:urlset>", [A]),
        (f"<URLSET><URL><LOC>{A}</LOC></URL></URLSET>", [A]),
        ("\ufeff\n\n <?xml version='1.0'?><!DOCTYPE urlset SYSTEM 'x.dtd'><!-- <html> -->" + urlset(A), [A]),
        (urlset(A) + "<script>a && b</script>\x1a", [A]),
        (urlset(A) + "<?xml version='1.0'?>" + urlset(B), [A, B]),
        (urlset(f"{A}?x=1&y=2&copy=3&amp;z=&#52;&nbsp;"), [f"{A}?x=1&y=2&copy=3&z=4&nbsp;"]),
        (urlset(f"<![CDATA[{A}?x&amp;y]]>", f"{B}?x&y", f"{C}<!-- -->d"), [f"{A}?x&amp;y", f"{B}?x&y", C + "d"]),
        (urlset(f"{A}</loc><loc>{B}", "/relative", f"{C} é#part"), [A, B, "/relative", f"{C} é#part"]),
        (f"<urlset><url><image:loc>{B}</image:loc><loc>{A}</loc></url></urlset>", [A]),
        (f"<urlset><!-- <url><loc>{B}</loc></url> --><url><loc>{A}</loc></url></urlset>", [A]),
        ("<urlset/>", []),
        ("<br />\n<b>Notice</b>: it's unset<br />\n<?xml version='1.0'?>" + urlset(A, B), [A, B]),
        ("Deprecated: x, y in z.php\n" + urlset(A), [A]),
        pytest.param("<td>a long trace</td>" * 9000 + urlset(A), [A], id="long notice"),
        (f"<urlset xmlns:x='urn:x'><x:url>{B}</x:url><url><loc>{A}</loc><x:lastmod>1999-01-01</x:lastmod>"
         f"<priority xmlns='urn:y'>1</priority><x:image><x:loc>{B}</x:loc></x:image><x:news/></url></urlset>", [A]),
        (("<?xml version='1.0' encoding='ISO-8859-1'?>" + urlset(A + "é")).encode("latin-1"), [A + "é"]),
        ("<?xml version='1.0' encoding='utf-16'?>" + urlset(A + "é"), [A + "é"]),
        (urlset(A + "é").encode("utf-16"), [A + "é"]),
        (gzip.compress(f"{A}\n".encode(), mtime=0) + gzip.compress(B.encode(), mtime=0), [A, B]),
        (f"# pages\r\n\r\n {A} \r{B}?a&amp;b\n\ufeff{C}\x1a", [A, f"{B}?a&amp;b", C]),
        (f"{A}\r\n{B}\r\n".encode("utf-16"), [A, B]),
        (f"<rss><channel><link>{C}</link><item><link>{A}</link></item></channel></rss>", [A]),
        (f"<feed><entry><link rel='edit' href='{C}'/><link href='{A}'/></entry></feed>", [A]),
    ],
)  # fmt: skip
def test_forgives_without_changing_a_url(read, content, locs):
    assert read(content) == ([Entry(loc) for loc in locs], [])


def test_an_extension_with_a_mistaken_namespace_is_read(read):
    image = f"<image:image><image:loc>{B}</image:loc><x:loc>{C}</x:loc></image:image>"
    content = f"<urlset xmlns:image='wrong' xmlns:x='urn:x'><url><loc>{A}</loc>{image}</url></urlset>"
    assert read(content) == ([Entry(A, images=(B,))], [])


def test_reads_every_field_even_with_undeclared_prefixes(read):
    entries, problems = read(f"""<urlset><url>
        <priority>0,8</priority><changefreq> Daily </changefreq><lastmod>6 May 2024</lastmod><loc>{A}</loc>
        <image:image><image:loc>{B}</image:loc></image:image><xhtml:link hreflang="de" href="{C}"/>
        <video:video><video:title>T</video:title><video:tag>x</video:tag><video:tag>y</video:tag>
          <video:duration>7</video:duration><video:live>NO</video:live>
          <video:platform relationship="deny">tv</video:platform></video:video>
        <news:news><news:publication><news:name>N</news:name><news:language>en</news:language></news:publication>
          <news:publication_date>2024-05-06</news:publication_date><news:title>A &amp; B</news:title></news:news>
        </url></urlset>""")
    video = Video("", "T", "", duration=7, tags=("x", "y"), live=False, platform="tv", platform_relationship="deny")
    news = News("N", "en", "2024-05-06", "A & B")
    assert (entries, problems) == (
        [Entry(A, "6 May 2024", "daily", 0.8, (B,), (Alternate("de", C),), (video,), news)],
        [],
    )


@pytest.mark.parametrize(
    ("content", "locs", "problem"),
    [
        (urlset(A, B)[:-20], [A], ":3: the file is cut off"),
        (urlset(A, B)[:-10], [A, B], ":4: the file is cut off"),
        (urlset(A, "\x01", C), [A, C], ":3: the XML is not well-formed"),
        (urlset(A, B + "é", C).encode("latin-1"), [A, C], ":3: it holds bytes that are not text"),
        (urlset(A, B, C).replace(f"{B}</loc></url>", f"{B}</loc>"), [A, C], ":3: an entry lacks"),
        (urlset(A, B, C).replace(f"<url><loc>{B}", f"<loc>{B}"), [A, C], "an entry lacks"),
        (urlset(A, " ", C), [A, C], ":3: a <url> has no URL"),
        (urlset(A, "<a>" * 300 + "</a>" * 300), [A], "depth"),
        (f"<urlset><sitemap><loc>{A}</loc></sitemap></urlset>", [], f"{A} is not inside a <url>"),
        (f"{A}\n{B}\t2024\n", [A], ":2: expected one http or https URL"),
        (f"{A} {B}\n", [], ":1: expected one http or https URL"),
        (f"{A}é\n{B}".encode("latin-1"), [B], ":1: expected one http or https URL, in UTF-8"),
        ("<!DOCTYPE u [<!ENTITY e SYSTEM 'sitemap.xml'>]>" + urlset("&e;"), [], "declares XML entities"),
        ("<!doctype html><p>Not found", [], "a web page"),
        ("<svg/>", [], "its root is <svg>"),
        (urlset(A).encode("utf-32"), [], "not saved as UTF-8"),
        (" \n", [], "it is empty"),
        (b"\x1f\x8bnot gzip at all", [], "the gzip data is damaged"),
        pytest.param(gzip.compress(urlset(A, "x" * 5_000_000).encode()), [A], "longer than 4 MiB", id="long entry"),
        pytest.param(gzip.compress(b" " * 5_000_000), [], "no sitemap starts", id="blanks"),
    ],
)
def test_what_is_lost_is_reported_and_the_rest_is_read(read, content, locs, problem):
    entries, problems = read(content)
    assert [entry.loc for entry in entries] == locs
    assert len(problems) == 1
    assert problem in problems[0]


@pytest.mark.parametrize("as_text", [False, True])
def test_cut_off_gzip_yields_only_whole_entries(read, as_text):
    locs = [f"{A}/{number}/end" for number in range(9000)]
    packed = gzip.compress(("\n".join(locs) if as_text else urlset(*locs)).encode())
    entries, problems = read(packed[: len(packed) // 2])
    assert 4000 < len(entries) < 5000
    assert [entry.loc for entry in entries] == locs[: len(entries)]
    assert problems == ["sitemap.xml: the gzip data is cut off"]


def test_inflation_has_a_limit(read, monkeypatch):
    monkeypatch.setattr(document, "MAX_INFLATED_BYTES", 2**20)
    assert read(gzip.compress(urlset(*[A] * 50_000).encode()))[1] == ["sitemap.xml: it inflates to more than 1 MiB"]


def test_a_long_comment_hides_its_entries_and_lines_stay_right(read):
    hidden = f"<url><loc>{B}</loc></url>\n" * 5000
    entries, problems = read(urlset(*[A] * 5000, "", C).replace("\n", f"\n<!--{hidden}-->", 1))
    assert [entry.loc for entry in entries] == [A] * 5000 + [C]
    assert problems == ["sitemap.xml:10002: a <url> has no URL"]


def test_problems_of_one_file_are_capped(read):
    problems = read("junk\n" * 100)[1]
    assert (len(problems), problems[-1]) == (21, "sitemap.xml: 80 more entries could not be read")


PIECES = st.sampled_from(
    [*"a/?= \n>\xa0é\u2003\x85\uffff\U0001f600\x7f\x01&", "&amp;", "&apos;", "&amp;apos;", "&lt;", "]]>", "<!--", "-->"]
)
FIELDS = ["<lastmod>2024-05-06</lastmod>", "<changefreq>daily</changefreq>", "<priority>.5</priority>", " "]
EXTENSIONS = [
    "<image:image> <image:loc>{}</image:loc></image:image>",
    "<image:image><image:loc>i</image:loc><image:title>{}</image:title></image:image>",
    '<image:image><image:loc>i</image:loc><image:caption>hreflang="de" href="{}"</image:caption></image:image>',
    '<xhtml:link rel="alternate"\nhreflang="de" href="{}" />',
]
TEXTS = st.lists(st.just("a") | st.just("&amp;") | PIECES | st.just('"'), max_size=4).map("".join)
TEXTS |= TEXTS.map("<![CDATA[{}]]>".format)
CHILDREN = st.sampled_from(FIELDS) | st.builds(str.format, st.sampled_from(EXTENSIONS), st.just(B) | TEXTS)
RECORDS = st.builds(
    "<url><loc>{}</loc>{}</url>\n".format,
    st.just(A) | TEXTS.map(A.__add__),
    st.lists(CHILDREN, max_size=3).map("".join),
)


@settings(max_examples=400)
@given(st.lists(RECORDS, min_size=1, max_size=3))
def test_the_quick_way_agrees_with_lxml(records):
    block = Block(Layout("urlset", "", "<urlset>", "</urlset>", "urlset"), "".join(records), 1)
    roots = forgiving_roots(block, lambda *problem: None)
    by_lxml = [entry for root, line in roots for entry in entries_under(root, line, "url", lambda *problem: None)]
    assert block_entries(block, lambda *problem: None) == by_lxml


@settings(max_examples=60)
@given(st.integers(0, 400), st.integers(2, 200))
def test_a_file_cut_anywhere_gives_exactly_its_whole_entries(tmp_path_factory, length, chunk):
    locs = [f"{A}/é{number}" for number in range(7)]
    data = urlset(*locs).encode()[:length]
    path, problems = tmp_path_factory.getbasetemp() / "cut.xml", []
    path.write_bytes(data)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(document, "CHUNK_BYTES", chunk)
        assert [entry.loc for entry in read_local(path, problems.append)] == locs[: data.count(b"</url>")]
    assert bool(problems) == (b"</urlset>" not in data)


def test_local_index_reads_each_shard_once_and_ends_cycles(read):
    site = "https://example.com"
    shards = {"en/sitemap.xml": urlset(A), "two b.xml": index(f"{site}/sitemap.xml", "c.txt"), "c.txt": C}
    listed = index(f"{site}/en/sitemap.xml", f"{site}/deep/two%20b.xml", f"{site}/en/sitemap.xml")
    assert read(listed, **shards) == ([Entry(A), Entry(C)], [])


def test_local_index_reads_nothing_outside_its_folder(tmp_path):
    (secret := tmp_path / "secret.txt").write_text(A)
    (tmp_path / "public").mkdir()
    locs = ["../secret.txt", "..%2Fsecret.txt", "..\\secret.txt", secret, secret.as_uri(), f"{A}/sitemap.xml", "%00"]
    (tmp_path / "public" / "sitemap.xml").write_text(index(*locs))
    problems = []
    assert list(read_local(tmp_path / "public" / "sitemap.xml", problems.append)) == []
    assert sum("is not in the folder of the index" in problem for problem in problems) == len(locs)


def test_nesting_has_a_limit(read):
    entries, problems = read(index("1.xml"), **{f"{n}.xml": index(f"{n + 1}.xml") for n in range(1, 9)})
    assert (entries, problems) == ([], ["5.xml: not followed: indexes are nested more than 5 deep"])


def test_read_gives_the_whole_entries_and_then_raises(tmp_path):
    Path(tmp_path / "sitemap.xml").write_text(index("gone.xml", "a.xml"))
    Path(tmp_path / "a.xml").write_text(urlset(A, B))
    entries = []
    with pytest.raises(SitemapError, match=r"gone\.xml is not in the folder"):
        entries.extend(crawler.read(tmp_path))
    assert entries == [Entry(A), Entry(B)]
