import gzip
import json

import pytest
from loopback import Reply, cli, plain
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
        (urlset(A) + "junk", 4, "xml", "something follows the root"),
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


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (urlset(f"{A}?a&b=1"), "a bare & must be written &amp;"),
        (urlset(f"{A} & b"), "a bare & must be written &amp;"),
        (urlset(f"{A}&nbsp;"), "XML does not know &nbsp;"),
        (urlset(f"{A} < b"), "a bare < must be written &lt;"),
        (urlset(f"{A}<b>"), "<b> is still open where </loc> stands"),
        (urlset(f"{A}\x01"), "a control character (number 1)"),
        (urlset(f"{A}]]>"), "]]> must be written"),
        (extended((A, "<xhtml:link rel=alternate/>")), "a value in quotes"),
        (extended((A, "<lastmod>2024-05-06T07:08+02:00</lastmod>")), "its seconds are missing"),
        (extended((A, "<lastmod>2024-05-06T07:08:09</lastmod>")), "its zone is missing"),
        (extended((A, "<lastmod>2024-05-06T07:08</lastmod>")), "like 2024-05-06T07:08:00Z"),
    ],
)
def test_messages_say_what_to_change(check, content, words):
    assert words in check(content)[0].message


@pytest.mark.parametrize("notice", ["<br />\n<b>Notice</b>: x & y<br />\n", "\nWarning: x in y.php\n"])
def test_text_before_the_xml_is_one_fault_and_the_rest_is_checked(check, notice):
    stray, duplicate = check(f"{notice}<?xml version='1.0'?>{urlset(A, A)}")
    assert (stray.line, stray.rule, duplicate.line) == (1, "xml", 5)
    assert "text stands before the XML" in stray.message


@pytest.mark.parametrize(
    ("locs", "warning"),
    [
        (["http://localhost:4000/a", "http://localhost:4000/b"], ":2: no search engine can reach"),
        (["http://192.168.1.7/a"], "no search engine can reach"),
        (["http://[::1]/about"], "no search engine can reach"),
        (["http://shop.local/a"], "no search engine can reach"),
        (
            [f"{A}/{n}{'//' * (n in (2000, 2001))}" for n in range(4000)],
            "2000//' has a doubled slash in its path (2 URLs",
        ),
        (["https://example.com//a"], "doubled slash"),
        ([f"{A}?next=//b", f"{A}/https://example.org/"], None),
    ],
)
def test_what_is_valid_but_seldom_meant_gets_one_warning(check, caplog, locs, warning):
    assert check(urlset(*locs)) == []
    assert [warning in message for message in caplog.messages] == ([True] if warning else [])


def test_the_command_shows_warnings(tmp_path):
    done = cli("check", "-", "--format", "json", input=urlset("http://localhost/a"))
    (warning,) = json.loads(done.stdout)["warnings"]
    assert (done.returncode, done.stderr.splitlines()[0]) == (0, f"Warning: {warning}")


def test_a_shard_may_not_lie_above_its_index(check):
    shards = {"1.xml": urlset(f"{A}/x"), "2.xml": urlset(B)}
    (finding,) = check(index(f"{A}/1.xml", "https://example.com/2.xml"), shards, sitemap_url=f"{A}/sitemap.xml")
    assert finding.message.startswith(f"'https://example.com/2.xml' is outside {A}/, and an index")


def test_a_sitemap_on_another_host_that_robots_txt_names(serve):
    site, cdn = serve({}), serve({"/i.xml": Reply(index("{origin}/1.xml"))})
    cdn.pages["/1.xml"] = Reply(urlset(site.url + "a"))
    site.pages["/robots.txt"] = plain(f"Sitemap: {cdn.url}i.xml")
    assert list(crawler.check(site.url, auth="me:secret")) == []
    assert [(hit.target, hit.headers["Authorization"]) for hit in cdn.hits] == [("/i.xml", None), ("/1.xml", None)]

    (finding,) = crawler.check(cdn.url + "i.xml")
    assert finding.message.endswith(f"check {site.origin} instead")
    assert list(crawler.check(cdn.url + "i.xml", host=site.origin)) == []
    assert [each.rule for each in crawler.check(cdn.url + "1.xml", host=site.origin)] == ["location"]


def test_a_public_sites_robots_txt_cannot_lead_to_a_private_host(serve):
    inner = serve({"/s.xml": Reply(urlset(A))})
    site = serve({"/robots.txt": plain(f"Sitemap: {inner.url}s.xml")})
    host = f"site.test:{site.server_port}"
    (finding,) = crawler.check(f"http://{host}/", resolve=f"{host}:127.0.0.1")
    assert ("--host" in finding.message, inner.hits) == (True, [])


IMAGE = f"<image:image><image:loc>{A}.png</image:loc></image:image>"


@pytest.mark.parametrize(
    ("rest", "rule"),
    [
        (IMAGE, None),
        (IMAGE + "<lastmod>2024-05-06</lastmod>", "schema"),
        (IMAGE.replace("</image:loc>", "</image:loc>" + "<image:title>T</image:title>" * 2), "schema"),
        (IMAGE.replace(A, "/relative"), "value"),
        (links(jp=f"{A}/2000"), "value"),
        (links(en=f"{A}/2000", de=f"{A}/7"), "hreflang"),
        ("<lastmod>2024-02-30</lastmod>" + IMAGE, "value"),
    ],
)
def test_the_quick_way_with_extensions_misses_nothing(check, rest, rule):
    content = extended(*((f"{A}/{number}", rest if number == 2000 else IMAGE) for number in range(3000)))
    assert [(finding.line, finding.rule) for finding in check(content)] == ([(2002, rule)] if rule else [])


def test_the_quick_way_sees_a_wrong_namespace(check):
    content = extended(*((f"{A}/{number}", IMAGE * (number == 2000)) for number in range(4000)))
    assert [(each.line, each.rule) for each in check(content.replace("image/1.1", "image/1.0"))] == [(2002, "schema")]


def test_calls_refuse_what_is_no_option_of_theirs():
    for call in (crawler.read, crawler.check):
        with pytest.raises(crawler.UsageError, match="unknown option 'own'"):
            call("-", own=str)
