import asyncio
import gzip
import json

import pytest
from loopback import Reply, cli, html, moved, plain
from sitemaps import NS, A, B, C, index, urlset

import crawler

EXTENDED = (
    f'<urlset {NS} xmlns:xhtml="http://www.w3.org/1999/xhtml"'
    ' xmlns:image="http://www.google.com/schemas/sitemap-image/1.1"'
    ' xmlns:news="http://www.google.com/schemas/sitemap-news/0.9">\n'
)
NEWS = (
    "<news:news><news:publication><news:name>N</news:name><news:language>en</news:language></news:publication>"
    "<news:publication_date>2024-05-06</news:publication_date><news:title>T</news:title></news:news>"
)


def extended(*records):
    return EXTENDED + "".join(f"<url><loc>{loc}</loc>{rest}</url>\n" for loc, rest in records) + "</urlset>"


def links(**hrefs):
    return "".join(f'<xhtml:link rel="alternate" hreflang="{code}" href="{href}"/>' for code, href in hrefs.items())


@pytest.fixture
def check(tmp_path):
    def findings(content, beside=(), **options):
        for name, data in {"sitemap.xml": content, **dict(beside)}.items():
            (tmp_path / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return list(crawler.check(tmp_path, **options))

    return findings


@pytest.mark.parametrize(
    ("content", "line", "rule", "words"),
    [
        (urlset(A, f"{B}?a&b=1"), 3, "xml", "not well-formed"),
        ("\n<?xml version='1.0'?>" + urlset(A), 2, "xml", "declaration"),
        ("<?xml version='1.0' encoding='ISO-8859-1'?>" + urlset(A), 1, "xml", "ISO-8859-1, and must be UTF-8"),
        (f"<?xml version='1.0' encoding='UTF-8'?>{urlset(A)}".encode("utf-16"), 1, "xml", "16"),
        (urlset(A).encode("utf-16"), 1, "xml", "must be UTF-8"),
        (urlset(A, B)[:-20], 3, "xml", "cut off"),
        (urlset(A) + "junk", 4, "xml", "Extra content"),
        (urlset(A).replace("</url>", "<image:image/></url>"), 2, "xml", "prefix image"),
        (urlset(A).replace("http://www.site", "https://www.site"), 1, "schema", "root element must be"),
        (urlset(), None, "schema", "no entries"),
        (extended((A, "\n<priority>1</priority>\n<lastmod>2024-05-06</lastmod>")), 4, "schema", "must come before"),
        (extended((A, "<image:image/>")).replace("image/1.1", "image/1.0"), 2, "schema", "must have the namespace"),
        (extended((A, "\n<lastmod>2024-05-06T07:08:09</lastmod>")), 3, "value", "a time with its zone"),
        (extended((A, "\n\n<priority>1.1</priority>")), 4, "value", "not from 0.0 to 1.0"),
        (extended((A, NEWS.replace(">en<", ">English<"))), 2, "value", "news language"),
        (urlset(A, "/pages/about-us"), 3, "value", "not an absolute"),
        (f"{A}\n\n{B} c\n", 3, "value", "percent-encoded"),
        (urlset(A, B, "https://EXAMPLE.com:443/%61"), 4, "duplicate", "already at line 2"),
        (urlset(A, "http://example.com/b"), 3, "location", "outside https://example.com/"),
        (extended((A, links(en=A, de=B)), (B, "")), 2, "hreflang", f"'{B}' has no return link to '{A}'"),
        (extended((A, links(en=A, de=B))), 2, "hreflang", "is not in the sitemap"),
        (extended((A, links(de=B)), (B, links(en=A, de=B))), 2, "hreflang", "its own hreflang links"),
        ("<rss><channel>\n<item><title>T</title></item></channel></rss>", 2, "schema", "has no link"),
        ("<html>", None, "unreadable", "a web page"),
        (index("https://example.com/gone.xml"), None, "unreadable", "gone.xml is not in the folder"),
    ],
)
def test_each_fault_is_found_once_at_its_line(check, content, line, rule, words):
    (finding,) = check(content)
    assert (finding.line, finding.rule) == (line, rule)
    assert words in finding.message


@pytest.mark.parametrize(
    ("record", "rule"),
    [
        (f"<loc>{A}/7</loc>", "duplicate"),
        (f"<loc>{A}/x/../7</loc>", "duplicate"),
        ("<loc>https://example.org/a</loc>", "location"),
        (f"<loc>{B}é</loc>", "value"),
        (f"<loc>{B}{'x' * 2040}</loc>", "value"),
        (f"<loc>{B}?a&b</loc>", "xml"),
        (f"<loc>{B}</loc><lastmod>2024-02-30</lastmod>", "value"),
        (f"<loc>{B}</loc><changefreq>often</changefreq>", "value"),
        (f"<loc>{B}</loc><priority>1.1</priority>", "value"),
        (f"<loc>{B}</loc><priority>1.1.</priority>", "schema"),
    ],
)
def test_the_quick_way_misses_nothing_deep_in_a_file(check, record, rule):
    content = urlset(*(f"{A}/{number}" for number in range(4000))).replace(f"<loc>{A}/2000</loc>", record)
    assert [(finding.line, finding.rule) for finding in check(content)] == [(2002, rule)]


def test_limits_of_one_file(check):
    locs = [f"{A}/{number}" for number in range(50_001)]
    assert check(urlset(*locs[1:])) == []
    assert [each.message for each in check(urlset(*locs))] == ["it has 50,001 entries, and may have 50,000"]
    (finding,) = check(extended(*((loc, NEWS) for loc in locs[:1001])))
    assert finding.message == "it has 1,001 news articles, and may have 1,000"
    content = urlset(*locs[:60]).replace("</url>", "</url>" + " " * 873_000)
    (finding,) = check(gzip.compress(content.ljust(52_428_801).encode(), 1))
    assert finding.message == "it has 52,428,801 bytes before compression, and may have 52,428,800"


def test_rules_across_the_files_of_an_index(check):
    shards = {
        "1.xml": extended((A, links(en=A, de=B, fr="https://example.org/fr")), (C, "")),
        "2.xml": extended((B, links(en=A, de=B)), (C, "")),
        "news.xml": extended((A, NEWS)),
        "more.xml": index("https://example.com/1.xml"),
    }
    nested, twice = check(index(*(f"https://example.com/{name}" for name in shards)), shards)
    assert nested.file.endswith("more.xml")
    assert (twice.file[-5:], twice.line, twice.message[-7:]) == ("2.xml", 3, "1.xml:3")


def test_location_rule(check, serve):
    assert check(urlset(f"{A}/1"), sitemap_url=A) == []
    assert [each.line for each in check(urlset(f"{A}/1", B), sitemap_url=f"{A}/sitemap.xml")] == [3]
    (finding,) = check(index(f"{A}/1.xml"), {"1.xml": urlset(B)})
    assert finding.message == f"'{B}' is outside {A}/, which this file may cover"

    site = serve({"/robots.txt": plain("Sitemap: {origin}/maps/a.xml"), "/maps/a.xml": Reply(urlset("{origin}/x"))})
    assert [each.rule for each in crawler.check(site.url + "maps/a.xml")] == ["location"]
    assert list(crawler.check(site.url)) == []  # robots.txt vouches for it


def test_command(tmp_path):
    path = tmp_path / "sitemap.xml"
    path.write_text(urlset(A, B))
    done = cli("check", path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "No faults in 1 file with 2 URLs.\n")
    path.write_text(urlset(A, A, A))
    done = cli("check", path)
    assert (done.returncode, done.stdout.splitlines()[0]) == (1, f"{path}:3: '{A}' is already at line 2")
    report = json.loads(cli("check", path, "--format", "json").stdout)
    assert (report["valid"], report["urls"], [each["line"] for each in report["findings"]]) == (False, 3, [3, 4])


def test_live(serve):
    async def collect(url):
        return sorted([(each.line, each.message) async for each in crawler.check_async(url, live=True)])

    pages = {
        "/fine": html("/unlisted"),
        "/paper.pdf": Reply("%PDF", type="application/pdf"),
        "/gone": Reply(status=404),
        "/moved": moved("/fine"),
        "/hidden": html(head='<meta name="robots" content="noindex">'),
        "/copy": html(head='<link rel="canonical" href="/fine">'),
        "/banned": html(),
    }
    sitemap = Reply(urlset(*("{origin}" + path for path in pages)))
    site = serve({**pages, "/sitemap.xml": sitemap, "/robots.txt": plain("User-agent: *\nDisallow: /banned")})
    assert asyncio.run(collect(site.url)) == [
        (4, f"{site.url}gone answers with HTTP 404"),
        (5, f"{site.url}moved redirects to {site.url}fine"),
        (6, f"{site.url}hidden is marked noindex"),
        (7, f"{site.url}copy names {site.url}fine as its canonical"),
        (8, f"{site.url}banned is banned by robots.txt"),
    ]
    assert not {"/unlisted", "/banned"} & set(site.counts)


def test_live_from_the_command_line(serve, tmp_path):
    site = serve({"/a": html()})
    (path := tmp_path / "urls.txt").write_text(f"{site.url}a\n{site.url}b\n")
    done = cli("check", path, "--live")
    assert done.stderr == "1 fault in 1 file with 2 URLs.\n"
    assert (done.returncode, done.stdout) == (1, f"{path}:2: {site.url}b answers with HTTP 404\n")


def test_live_keeps_requests_and_credentials_to_the_site(serve, monkeypatch):
    monkeypatch.setenv("CRAWLER_AUTH", "me:secret")
    other = serve({"/sitemap.xml": Reply(urlset("{origin}/b")), "/b": html()})
    pages = {"/i.xml": Reply(index("{origin}/1.xml", other.url + "sitemap.xml")), "/a": html()}
    site = serve({**pages, "/1.xml": Reply(urlset("{origin}/a", other.url + "stray"))})
    assert "live" not in {each.rule for each in crawler.check(site.url + "i.xml", live=True)}
    assert (site.hits[-1].target, "Authorization" in site.hits[-1].headers, other.hits) == ("/a", True, [])

    list(crawler.check(site.url + "i.xml", live=True, host=other.origin))
    assert set(other.counts) == {"/sitemap.xml", "/robots.txt", "/b"}
    assert not any("Authorization" in hit.headers for hit in other.hits)
