"""The reports of real crawls that met soft 404s and junk, were refused, or were interrupted."""

import json
import signal
import subprocess
import threading

import pytest
from crawls import canonical, leaves, prose
from loopback import Reply, command, html, moved

import crawler


def rows_in(path, site):
    return {row["url"].removeprefix(site.origin): row for row in map(json.loads, path.read_text().splitlines())}


def test_a_soft_404_and_a_dead_canonical_name_their_pages(serve, tmp_path):
    pages = {f"/{name}": html("/typo", head=canonical("/dead"), body=f"All about {name}") for name in ("a", "b")}
    site = serve(pages | {"/": html("/a", "/b"), "/dead": Reply(status=404), "*": html(body="Nothing is here")})
    crawler.crawl(site.url, tmp_path, report=tmp_path / "r.jsonl")
    rows, both = rows_in(tmp_path / "r.jsonl", site), [site.url + "a", site.url + "b"]
    assert set(rows) == {"/", "/a", "/b", "/typo", "/dead"}
    assert (rows["/typo"]["reason"], sorted(rows["/typo"]["linked_from"])) == ("soft-404", both)
    assert sorted(rows["/dead"]["canonical_of"]) == both


def test_a_refused_run_shows_what_it_would_have_changed(serve, tmp_path):
    paths = [f"/{number}" for number in range(30)]
    site = serve({"/": html(*paths)} | {path: html(body=prose(path[1:])) for path in paths} | leaves("/new"))
    options = {"public_url": "https://public.example/shop/", "processes": 0}
    crawler.crawl(site.url, tmp_path, **options)
    site.pages["/"] = html("/new", "/0")
    site.pages["/0"] = html(head='<meta name="robots" content="noindex">', body=prose(0))
    with pytest.raises(crawler.CrawlFailed):
        crawler.crawl(site.url, tmp_path, report=[tmp_path / "r.jsonl", tmp_path / "r.html"], **options)
    rows = rows_in(tmp_path / "r.jsonl", site)
    assert [(rows[path]["outcome"], rows[path]["reason"], rows[path]["change"]) for path in ("/new", "/0", "/1")] == [
        ("indexable", None, "added"), ("skipped", "noindex", "removed"), ("skipped", "unlinked", "removed"),
    ]  # fmt: skip
    assert len(rows) == 32
    assert '"endedEarly":false' in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("name", ["crawl", "audit"])
def test_after_ctrl_c_redirects_and_canonicals_have_their_rows(serve, tmp_path, name):
    asked, may_answer = threading.Event(), threading.Event()

    def hang(hit):
        asked.set()
        may_answer.wait(60)
        return html()

    # Each step is found only through the one before, so all are visited when the last is asked for.
    site = serve({"/": html("/old"), "/old": moved("/copy"), "/copy": html(head=canonical("/last")), "/last": hang})
    with subprocess.Popen(command(name, site.url, "--report", "r.jsonl"), cwd=tmp_path) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
    may_answer.set()
    rows = rows_in(tmp_path / "r.jsonl", site)
    assert (rows["/old"]["reason"], rows["/old"]["linked_from"]) == ("redirect", [site.url])
    assert rows["/copy"]["reason"] == "canonical"
