"""The reports, from pages made up for the purpose."""

import csv
import json
import re
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawler.errors import CrawlerError, UsageError
from crawler.report import Report, finding_meaning, record, survey, webpage
from crawler.results import Page, Reason, Summary
from crawler.sitemap.entry import Entry

SITE = "https://shop.example"
DOCS = Path(__file__).resolve().parents[2] / "docs" / "reports.md"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and limits")


def page(path, reason=None, links=(), target=None, **facts):
    facts = {"status": 200, "link_lines": "\n".join(SITE + link for link in links)} | facts
    entry = None if reason else Entry(SITE + path)
    return Page(SITE + path, reason=reason, target=target and SITE + target, entry=entry, **facts)


class Written:
    """All three reports of some pages, read back. A page may come as (page, finding)."""

    def __init__(self, folder, pages, audit=False, **summary):
        paths = [folder / f"r.{ending}" for ending in ("csv", "jsonl", "html")]
        with Report(list(map(str, paths)), audit) as report:
            for each in pages:
                report.add(*each if audit else [each])
            report.finish(Summary(SITE + "/", **summary))
        self.texts = [path.read_bytes().decode() for path in paths]
        with paths[0].open(encoding="utf-8", newline="") as file:
            self.csv = list(csv.DictReader(file))
        self.jsonl = [json.loads(line) for line in self.texts[1].splitlines()]
        self.html = LexborHTMLParser(self.texts[2])
        data = json.loads(self.html.css_first("#data").text())
        self.rows, self.facts = data["rows"], data["facts"]
        self.verdict = self.html.css_first("h1").text(), self.html.css_first("#explanation").text()


def test_columns(tmp_path):
    about = page("/a", source=SITE + "/", depth=1, title='Café, "x"', size=12, seconds=0.01234)
    about.entry.lastmod = "2024-05-06"
    written = Written(tmp_path, [about, page("/p", Reason.ROBOTS, status=None, detail="rule")])
    assert written.texts[0].splitlines() == [
        "url,outcome,reason,detail,status,source,depth,target,title,size,milliseconds,lastmod,"
        "linked_from_count,linked_from",
        f'{SITE}/a,listed,,,200,{SITE}/,1,,"Café, ""x""",12,12.3,2024-05-06,,',
        f"{SITE}/p,skipped,robots-txt,rule,,,0,,,0,,,,",
    ]
    assert list(written.jsonl[0]) == list(written.csv[0])
    assert [(row["reason"], row["status"]) for row in written.jsonl] == [(None, 200), ("robots-txt", None)]


@settings(max_examples=40)
@given(st.data())
def test_holders_are_the_pages_whose_links_end_at_the_broken_url(tmp_path_factory, data):
    paths = [f"/{n}" for n in range(8)]
    anywhere = st.sampled_from(paths)
    site = {path: data.draw(st.sampled_from(["broken"]) | anywhere | st.sets(anywhere)) for path in paths}

    def made(path):
        if site[path] == "broken":
            return page(path, Reason.BROKEN, status=404)
        if isinstance(site[path], set):
            return page(path, links=site[path])
        return page(path, Reason.REDIRECT, [site[path]], site[path], status=301)

    def end(path):
        for _ in paths:
            path = site[path] if site[path] in paths else path
        return path

    order = data.draw(st.permutations(paths))
    written = Written(tmp_path_factory.mktemp("r"), map(made, order))
    for path, row, cells in zip(order, written.jsonl, written.csv, strict=True):
        holders = [SITE + p for p in order if isinstance(site[p], set) and path in map(end, site[p])]
        expected = (len(holders), holders) if site[path] == "broken" else (None, None)
        assert (row["linked_from_count"], row["linked_from"]) == expected
        assert cells["linked_from"].split() == (expected[1] or [])


def test_holders_past_the_limit_are_counted(tmp_path):
    pages = [page(f"/{n}", links=["/gone", "/gone-not"]) for n in range(3000)]
    written = Written(tmp_path, [*pages, page("/gone", Reason.BROKEN)])
    assert len(written.csv) == len(written.jsonl) == len(written.rows) == 3001
    assert written.jsonl[-1]["linked_from_count"] == 3000
    assert written.jsonl[-1]["linked_from"] == [each.url for each in pages[: record.MAX_HOLDERS]]


def test_broken_urls_past_the_limit_claim_no_count(tmp_path, monkeypatch):
    monkeypatch.setattr(record, "MAX_TRACED", 1)
    pages = [page("/", links=["/a", "/b"]), page("/a", Reason.BROKEN), page("/b", Reason.BROKEN)]
    assert [row["linked_from_count"] for row in Written(tmp_path, pages).jsonl] == [None, 1, None]


PIECES = ["=1+1", "+", "-", "@", " ", "\t", "\r\n", '"', ",", "\x1b[2J", "\x9b", "\0", "\u202e", "\ud800", "$data", "é"]
PIECES += ["</script>", "<!--<script>", "<img src=x>"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=4).map("".join))
def test_text_stays_text(tmp_path_factory, text):
    odd = Page(text, text, reason=Reason.INVALID_URL, detail=text, target=text, title=text)
    written = Written(tmp_path_factory.mktemp("r"), [odd], error=text, hints=[text], traps={text: 1})
    assert not re.search(r"[\x00-\x09\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]", "".join(written.texts))
    [cells], [row] = written.csv, written.jsonl
    for column in ("url", "source", "detail", "target", "title"):
        assert row[column] == text
        assert not cells[column].lstrip(" ").startswith(tuple("=+-@\t\r\n"))
        assert not text.isprintable() or cells[column] in (text, "'" + text)
    assert len(written.html.css("script")) == 2
    assert not written.html.css("img")
    assert not text.isprintable() or written.rows[0][0] == written.verdict[1] == text


@pytest.mark.parametrize(
    ("summary", "verdict"),
    [
        ({"listed": 1}, ("1 URL in the sitemap", "The crawl is complete and met no broken link.")),
        (
            {"listed": 1200, "skipped": {Reason.BROKEN: 2, Reason.UNREACHABLE: 1}, "limit_reached": True},
            ("1,200 URLs in the sitemap", "The crawl met 2 broken links, 1 unreadable URL and the --max-pages limit."),
        ),
        ({"listed": 5, "error": "interrupted"}, ("No sitemap was published", "interrupted")),
        ({"files": ["sitemap.xml"], "error": "interrupted"}, ("The run failed after publishing", "interrupted")),
    ],
)
def test_verdict(tmp_path, summary, verdict):
    assert Written(tmp_path, [], **summary).verdict == verdict


def test_audit(tmp_path):
    pages = [(page("/"), ""), (page("/new"), "missing"), (page("/old", Reason.NOINDEX), Reason.NOINDEX)]
    written = Written(tmp_path, pages, audit=True)
    assert [row["finding"] for row in written.csv] == [row["finding"] for row in written.jsonl]
    assert [row["finding"] for row in written.csv] == ["", "missing", "noindex"]
    assert written.verdict[0] == "2 findings in the published sitemap"
    assert Written(tmp_path, pages[:1], audit=True).verdict[0] == "No findings in the published sitemap"
    assert len({finding_meaning(finding) for finding in ["missing", "orphan", *Reason]}) == len(Reason) + 2


def test_past_its_limit_the_page_prefers_problems_and_still_counts_all(tmp_path, monkeypatch):
    monkeypatch.setattr(webpage, "MAX_ROWS", 5)
    monkeypatch.setattr(survey, "SLOWEST", 1)
    pages = [Page(f"https://other.example/{n}", reason=Reason.OTHER_SITE) for n in range(9)]
    pages += [page(f"/{n}", seconds=n + 1) for n in range(9)]
    pages += [page("/hidden", Reason.NOINDEX), page("/gone", Reason.BROKEN)]
    written = Written(tmp_path, pages)
    assert [row[0].removeprefix(SITE) for row in written.rows] == ["/0", "/1", "/8", "/hidden", "/gone"]
    assert dict(written.facts["omitted"]) == {"other-site": 9, "": 6}
    assert written.facts["sections"] == [[SITE + "/", 9, 1, 1]]
    assert len(written.csv) == sum(count for _, count in written.facts["reasons"]) == 20


def test_a_section_is_a_folder_with_something_in_it(tmp_path):
    pages = [page("/blog/"), page("/lone/"), page("/find?in=a/b/c"), page("/blog/x", Reason.BROKEN)]
    assert Written(tmp_path, pages).facts["sections"] == [[SITE + "/", 3, 0, 1], [SITE + "/blog/", 1, 0, 1]]


def test_memory_does_not_follow_the_number_of_pages(tmp_path):
    with Report([str(tmp_path / "r.csv")]) as report:
        tracemalloc.start()
        for n in range(20_000):
            report.add(page(f"/{n}", title=f"Page {n}", links=["/gone", f"/{n + 1}"]))
        report.add(page("/gone", Reason.BROKEN))
        report.finish(Summary(SITE))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    ("name", "cause"),
    [("r.txt", "must end in"), ("folder.csv", "not a file"), ("file/r.csv", "cannot write"), ("r" * 300 + ".csv", "")],
    ids=["ending", "folder", "under a file", "long"],
)
def test_a_place_that_will_not_do_is_refused_at_the_start(tmp_path, name, cause):
    (tmp_path / "folder.csv").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(UsageError) as refusal:
        Report([str(tmp_path / name)]).__enter__()
    assert cause in str(refusal.value)
    assert str(tmp_path / name) in str(refusal.value)


def test_an_old_report_stays_until_finish_and_no_temporary_file_is_left(tmp_path):
    path = tmp_path / "new" / "deep" / "r.CSV"
    with Report([str(path)]) as report:
        report.finish(Summary(SITE))
    old = path.read_text()
    with Report([str(path)]) as report:
        report.add(page("/"))
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], old)


@posix_only
def test_a_replaced_report_keeps_its_link_and_permissions(tmp_path):
    real = tmp_path / "real"
    real.touch(0o600)
    (tmp_path / "r.csv").symlink_to(real)
    Written(tmp_path, [page("/")])
    assert (SITE in real.read_text(), real.stat().st_mode & 0o777) == (True, 0o600)


@posix_only
def test_a_failed_write_spares_the_crawl_and_the_old_report(tmp_path):
    import resource

    path = tmp_path / "r.csv"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Report([str(path)]) as report:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            for n in range(2000):
                report.add(page(f"/{n}"))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        with pytest.raises(CrawlerError, match=r"cannot write the report .*r\.csv: File too large"):
            report.finish(Summary(SITE))
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_the_manual_names_every_reason_and_column(tmp_path):
    def table(heading):
        section = DOCS.read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
        return re.findall(r"^\| `(.+?)` \| (.+) \|$", section, re.MULTILINE)

    assert [(name, text.replace("`", "")) for name, text in table("Reasons")] == [(r, r.meaning) for r in Reason]
    assert [name for name, _ in table("Columns")] == list(Written(tmp_path, [(page("/"), "")], audit=True).csv[0])
