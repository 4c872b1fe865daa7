"""The reports, from pages made up for the purpose."""

import re
import sys
import tracemalloc
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import SITE, Written, page

from crawler.errors import CrawlerError, UsageError
from crawler.reasons import Reason
from crawler.report import Report, holders, totals, webpage
from crawler.report.advice import ADVICE, plain_meaning
from crawler.report.findings import FINDINGS, NOTES, finding_meaning
from crawler.results import Page, Pattern, Summary
from crawler.sitemap.entry import Entry

DOCS = Path(__file__).resolve().parents[2] / "docs" / "reports.md"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX files and limits")


def test_columns(tmp_path):
    about = page("/a", source=SITE + "/", depth=1, title='Café, "x"', size=12, seconds=0.01234)
    about.entry.lastmod = "2024-05-06"
    written = Written(tmp_path, [about, page("/p", Reason.ROBOTS, status=None, detail="rule")])
    assert written.texts[0].splitlines() == [
        "url,outcome,reason,detail,status,source,depth,target,title,size,milliseconds,lastmod,"
        "linked_from_count,linked_from,linked_via,canonical_of,pattern,found_in,change",
        f'{SITE}/a,listed,,,200,{SITE}/,1,,"Café, ""x""",12,12.3,2024-05-06,,,,,,,',
        f"{SITE}/p,skipped,robots-txt,rule,,,0,,,0,,,,,,,,,",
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
    links = [(p, link) for p in paths if isinstance(site[p], set) for link in site[p]]
    for path, row, cells in zip(order, written.jsonl, written.csv, strict=True):
        if isinstance(site[path], set):
            assert (row["linked_from_count"], row["linked_from"], cells["linked_from"]) == (None, None, "")
            continue
        held = {(SITE + p, SITE + link) for p, link in links if path in (link, site[path] == "broken" and end(link))}
        pages = sorted({p for p, _ in held})
        assert (row["linked_from_count"], sorted(row["linked_from"])) == (len(pages), pages)
        via = [(each["page"], each["holds"]) for each in row["linked_via"]]
        assert sorted(via) == sorted(pair for pair in held if pair[1] != SITE + path)
        assert (cells["linked_from"].split(), cells["linked_via"].split()) == (
            row["linked_from"],
            [*map(">".join, via)],
        )


def test_every_page_that_holds_a_bad_link_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.spill.disk_groups._PENDING_LINES", 1000)
    monkeypatch.setattr(webpage, "MAX_HOLDERS", 1001)
    pages = [page(f"/{n}", links=["/gone", "/old", "/gone-not"], target="/dead") for n in range(3000)]
    for each in pages:
        each.link_lines += "\ninvalid:http://["
    bad = [page("/gone", Reason.SOFT_404, ["/gone"]), page("/dead", Reason.BROKEN)]
    bad += [page("/old", Reason.REDIRECT, target="/0"), Page("invalid:http://[", reason=Reason.INVALID_URL)]
    written, urls = Written(tmp_path, pages + bad), [each.url for each in pages]
    for row, cells, packed in zip(written.jsonl[-4:], written.csv[-4:], written.rows[-4:], strict=True):
        assert row["linked_from"] == cells["linked_from"].split() == urls
        assert row["canonical_of"] == (urls if row["url"].endswith("/dead") else [])
        count, [(_, _, named)] = packed[-2:]
        assert (count, named) == (3000, urls[:250])


def test_changes_are_in_every_format_under_the_crawled_address(tmp_path):
    public = "https://public.example/shop"
    written = Written(
        tmp_path,
        [page("/same"), page("/new"), page("/hidden", Reason.NOINDEX)],
        scope=public + "/",
        crawled_scope=SITE + "/",
        added=[public + "/new"],
        removed={"noindex": [public + "/hidden"], "unlinked": [public + "/lost"]},
    )
    changes = [(row["url"].removeprefix(SITE), row["reason"], row["change"]) for row in written.csv]
    assert changes == [
        ("/same", "", ""), ("/new", "", "added"), ("/hidden", "noindex", "removed"), ("/lost", "unlinked", "removed"),
    ]  # fmt: skip
    assert [row["change"] for row in written.jsonl] == [None, "added", "removed", "removed"]
    assert dict(written.facts["removed"])["unlinked"] == [public + "/lost"]


def test_nothing_is_called_listed_if_nothing_was_published(tmp_path):
    written = Written(tmp_path, [page("/")], error="the guard refused", crawl_ended=True)
    assert (written.csv[0]["outcome"], written.jsonl[0]["outcome"]) == ("indexable", "indexable")
    blog = Page("https://blog.shop.example/", entry=Entry("https://blog.shop.example/"))
    written = Written(tmp_path, [page("/"), blog], unpublished=["https://blog.shop.example"])
    assert [row["outcome"] for row in written.csv] == ["listed", "indexable"]
    assert written.verdict[0] == "Not every sitemap was published"


def test_response_times_come_from_the_rows(tmp_path):
    pages = [page(f"/{n}", seconds=n / 1000) for n in range(1, 21)]
    facts = Written(tmp_path, pages, latency={"p50": 9.0, "p90": 9.0}).facts
    assert (facts["medianTime"], facts["slowTime"], facts["times"][:5]) == (10, 18, [1, 3, 5, 11, 0])


def test_every_reason_has_advice_that_keeps_options_for_last():
    for reason in Reason:
        assert any(ADVICE[reason])
        assert "--" not in ADVICE[reason].on_the_site
        assert "--ignore" not in plain_meaning(reason)


def test_broken_urls_past_the_limit_claim_no_count(tmp_path, monkeypatch):
    monkeypatch.setattr(holders, "MAX_TRACED", 1)
    pages = [page("/", links=["/a", "/b"]), page("/a", Reason.BROKEN), page("/b", Reason.BROKEN)]
    assert [row["linked_from_count"] for row in Written(tmp_path, pages).jsonl] == [None, 1, None]


PIECES = ["=1+1", "+", "-", "@", " ", "\t", "\r\n", '"', ",", "\x1b[2J", "\x9b", "\0", "\u202e", "\ud800", "$data", "é"]
PIECES += ["</script>", "<!--<script>", "<img src=x>"]


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=3), min_size=1, max_size=4).map("".join))
def test_text_stays_text(tmp_path_factory, text):
    odd = Page(text, text, reason=Reason.INVALID_URL, detail=text, target=text, title=text, pattern=text)
    written = Written(
        tmp_path_factory.mktemp("r"), [odd], error=text, hints=[text], patterns=[Pattern(text, Reason.TRAP, text, text)]
    )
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
            {"listed": 1200, "skipped": {Reason.BROKEN: 2, Reason.UNREACHABLE: 1, Reason.PAGE_LIMIT: 9}},
            ("1,200 URLs in the sitemap", "The crawl met 2 broken links, 1 unreadable URL and the --max-pages limit."),
        ),
        (
            {"listed": 2, "skipped": {Reason.TOO_DEEP: 1}, "limit_reached": True},
            ("2 URLs in the sitemap", "The crawl met the --max-depth limit."),
        ),
        ({"listed": 5, "error": "interrupted"}, ("No sitemap was published", "interrupted")),
        ({"files": ["sitemap.xml"], "error": "interrupted"}, ("The run failed after publishing", "interrupted")),
    ],
)
def test_verdict(tmp_path, summary, verdict):
    assert Written(tmp_path, [], **summary).verdict == verdict


def test_audit(tmp_path):
    pages = [(page("/"), ""), (page("/new"), "missing"), (page("/old", Reason.NOINDEX), Reason.NOINDEX)]
    pages += [(page("/page/2"), "pager")]
    written = Written(tmp_path, pages, audit=True)
    assert [row["finding"] for row in written.csv] == [row["finding"] for row in written.jsonl]
    assert [row["finding"] for row in written.csv] == ["", "missing", "noindex", ""]
    assert [row["note"] for row in written.csv] == ["", "", "", "pager"]
    assert written.verdict[0] == "2 findings in the published sitemap"
    assert Written(tmp_path, pages[:1], audit=True).verdict[0] == "No findings in the published sitemap"
    assert len({finding_meaning(finding) for finding in [*FINDINGS, *NOTES]}) == len(FINDINGS) + len(NOTES)


def test_past_its_limit_the_page_prefers_problems_and_still_counts_all(tmp_path, monkeypatch):
    monkeypatch.setattr(webpage, "MAX_ROWS", 5)
    monkeypatch.setattr(totals, "SLOWEST", 1)
    pages = [Page(f"https://other.example/{n}", reason=Reason.OTHER_SITE) for n in range(9)]
    pages += [page(f"/{n}", seconds=n + 1) for n in range(9)]
    pages += [page("/hidden", Reason.NOINDEX), page("/gone", Reason.BROKEN)]
    written = Written(tmp_path, pages)
    assert [row[0].removeprefix(SITE) for row in written.rows] == ["/0", "/1", "/8", "/hidden", "/gone"]
    assert dict(written.facts["omitted"]) == {"other-site": 9, "": 6}
    assert written.facts["folders"] == [[SITE + "/", 9, 1, 1]]
    assert len(written.csv) == sum(count for _, count in written.facts["reasons"]) == 20


def test_the_tree_has_only_folders_with_something_in_them(tmp_path):
    pages = [page("/blog/"), page("/lone/"), page("/find?in=a/b/c"), page("/blog/x", Reason.BROKEN)]
    assert Written(tmp_path, pages).facts["folders"] == [[SITE + "/", 3, 0, 1], [SITE + "/blog/", 1, 0, 1]]


def test_memory_does_not_follow_the_number_of_pages(tmp_path, monkeypatch):
    monkeypatch.setattr("crawler.spill.disk_groups._PENDING_LINES", 1000)
    with Report([str(tmp_path / "r.csv")]) as report:
        tracemalloc.start()
        for n in range(20_000):
            report.add(page(f"/{n}", title=f"Page {n}", links=[f"/gone{n % 20}", f"/{n + 1}"]))
        for n in range(20):
            report.add(page(f"/gone{n}", Reason.BROKEN))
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
