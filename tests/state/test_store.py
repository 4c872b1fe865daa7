import os
import random
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from secrets import token_hex
from zlib import crc32

import pytest
from crawls import leaves, locs_in, tree
from loopback import Reply, command, html

from crawler import CrawlFailed, StateError

pytestmark = pytest.mark.usefixtures("quick_retries")
OLD, NEWER = "Tue, 05 Mar 2024 10:00:00 GMT", "Wed, 06 Mar 2024 10:00:00 GMT"


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state.db"


def with_etag(reply):
    def answer(hit):
        headers = {"ETag": f'"{crc32(reply.body.encode())}"', **reply.headers}
        unchanged = hit.headers.get("If-None-Match") == headers["ETag"]
        return Reply(status=304, headers=headers) if unchanged else Reply(reply.body, headers=headers)

    return answer


def test_twenty_kills_at_random_moments(serve, tmp_path, state):
    site, out, dice = serve(tree(1500)), tmp_path / "out", random.Random(5)
    argv = command("crawl", site.url, "-o", out, "--state", state, "--urls-per-shard", 40, "--sort", "--rate", 900)
    subprocess.run(argv, check=True, capture_output=True)
    expected = sorted(site.origin + path for path in site.pages)
    for kill in range(20):
        first = len(site.hits)
        published = (out / "sitemap-1.xml.gz").stat().st_ino
        process = subprocess.Popen(argv, stderr=subprocess.DEVNULL)
        if kill % 5 == 4:  # as the first shard is replaced
            while process.poll() is None and (out / "sitemap-1.xml.gz").stat().st_ino == published:
                pass
        else:
            time.sleep(dice.uniform(0.1, 1.6))
        process.send_signal(signal.SIGKILL)
        assert process.wait() in (0, -signal.SIGKILL)
        assert locs_in(out) == expected
        assert len(site.hits) - first <= 1502
    subprocess.run(argv, check=True, capture_output=True)
    assert locs_in(out) == expected
    assert len(list(out.iterdir())) == 39


def test_resuming_refetches_only_the_start(serve, crawl, state):
    site = serve(tree(400))

    class Interrupter:
        def attach(self, events):
            site.pages["/300"] = lambda hit: os.kill(os.getpid(), signal.SIGINT) or html()

    with pytest.raises(KeyboardInterrupt):
        crawl(site, state=state, extensions=[Interrupter()])
    site.pages["/300"], done = html(), len(site.hits)
    assert len(crawl(site, state=state).listed) == 400
    assert len(site.hits) - done < 250


def test_recrawl_is_conditional_and_follows_changes(serve, crawl, state):
    site = serve(tree(30, with_etag))
    assert crawl(site, state=state).summary.changes == {"added": 30, "changed": 0, "removed": 0}
    again = crawl(site, state=state)
    assert [page.status for path, page in again.pages.items() if path != "/"] == [304] * 29
    assert again.summary.changes == {"added": 0, "changed": 0, "removed": 0}
    site.pages |= {"/2": with_etag(html(*(f"/{n}" for n in range(22, 30)), "/new")), "/5": Reply(status=410)}
    site.pages |= leaves("/new")
    changed = crawl(site, state=state)
    assert again.listed ^ changed.listed == {"/21", "/5", "/new"}
    assert changed.summary.changes == {"added": 1, "changed": 1, "removed": 2}


def test_a_new_robots_header_on_an_unchanged_body_counts(serve, crawl, state):
    site = serve(tree(10, with_etag))
    crawl(site, state=state)
    site.pages["/3"] = with_etag(Reply(tree(10)["/3"].body, headers={"X-Robots-Tag": "noindex"}))
    assert crawl(site, state=state).reasons == {"/3": "noindex"}


@pytest.mark.parametrize("had_state", [True, False])
def test_a_failing_page_is_kept_for_three_runs_with_what_lies_behind_it(serve, crawl, state, had_state):
    site = serve({"/": html("/hub"), "/hub": html("/leaf"), **leaves("/leaf")})
    crawl(site, state=state if had_state else None)
    site.pages["/hub"] = Reply(status=500)
    for _ in range(3):
        outcome = crawl(site, state=state)
        assert (outcome.listed, outcome.summary.complete) == ({"/", "/hub", "/leaf"}, False)
    assert crawl(site, state=state, force=True).reasons == {"/hub": "unreachable", "/leaf": "unlinked"}


@pytest.mark.parametrize("failing", ["/robots.txt", "/"])
def test_a_site_that_is_down_fails_the_run_and_costs_no_entry(serve, crawl, state, failing):
    site = serve(tree(5))
    crawl(site, state=state)
    site.pages[failing] = Reply(status=500)
    for _ in range(4):
        with pytest.raises(CrawlFailed, match="HTTP 500"):
            crawl(site, state=state)
    site.pages = tree(5) | {"/1": Reply(status=502)}
    summary = crawl(site, state=state).summary
    assert [(page.url, page.status) for page in summary.kept_examples] == [(site.url + "1", 502)]
    assert summary.changes == {"added": 0, "changed": 0, "removed": 0}


@pytest.mark.parametrize(("delay", "reasons"), [(0, {"/a": "redirect"}), (5, {})])
def test_raw_bytes_in_a_refresh_header_are_escaped(crawl, state, delay, reasons):
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nRefresh: %d; url=/caf\xe9\r\n\r\n" % delay
    outcome = crawl({"/": html("/a"), "/a": Reply(raw=[head, b"<p>Moved"]), **leaves("/caf%E9")}, state=state)
    assert "/caf%E9" in outcome.listed
    assert outcome.reasons == reasons


def test_a_refused_run_is_not_resumed(serve, crawl, state):
    site = serve(tree(30))
    crawl(site, state=state)
    site.pages["/1"] = html()
    with pytest.raises(CrawlFailed, match="--force"):
        crawl(site, state=state)
    site.pages = tree(30)
    assert crawl(site, state=state).summary.changes == {"added": 0, "changed": 0, "removed": 0}


def test_lastmod_moves_only_with_the_content(serve, crawl, state, tmp_path):
    def page(text, modified=None):
        body = "<script>nonce='{0}'</script><main>{1}<input value={0}></main><footer>build {0}</footer>"
        headers = {"Last-Modified": modified} if modified else {}
        return lambda hit: html(body=body.format(token_hex(8), text), headers=headers)

    def lastmods():
        pages = crawl(site, state=state, sort=True).pages
        return pages["/static"].entry.lastmod, pages["/dynamic"].entry.lastmod

    site = serve({"/": html("/static", "/dynamic"), "/static": page("one", OLD), "/dynamic": page("one")})
    assert lastmods() == ("2024-03-05T10:00:00Z", None)
    before = [file.read_bytes() for file in sorted((tmp_path / "out").iterdir())]
    site.pages["/static"] = page("one", NEWER)
    lastmods()
    assert [file.read_bytes() for file in sorted((tmp_path / "out").iterdir())] == before
    site.pages |= {"/static": page("two", NEWER), "/dynamic": page("two")}
    static, dynamic = lastmods()
    assert static == "2024-03-06T10:00:00Z"
    assert dynamic > "2025"
    assert lastmods() == (static, dynamic)


def test_a_state_that_is_not_ours_to_use_is_named_and_left_alone(serve, crawl, state):
    site = serve(tree(300))
    crawl(site, state=state, auth="me:s3cret")
    good = state.read_bytes()
    assert b"s3cret" not in good

    def refused(message, **options):
        before = state.read_bytes()
        with pytest.raises(StateError, match=message):
            crawl(options.pop("site", site), state=state, **options)
        assert state.read_bytes() == before
        state.write_bytes(good)

    refused("another site", site=serve({}))
    for statement, message in [("PRAGMA user_version = 99", "newer"), ("PRAGMA application_id = 7", "other program")]:
        with closing(sqlite3.connect(state)) as db:
            db.execute(statement)
        refused(message)
    for damaged in (b"some notes\n" * 50, good[: len(good) // 2], good[:40_000] + bytes(30_000) + good[70_000:]):
        state.write_bytes(damaged)
        refused("damaged")
    with closing(sqlite3.connect(state)) as db:
        db.execute("BEGIN EXCLUSIVE")
        with pytest.raises(StateError, match="in use"):
            crawl(site, state=state)


def test_a_deploy_time_is_never_a_date(serve, crawl, state):
    def deploy(modified, edited):
        texts = {f"/{number}": f"Page {'abcdefgh'[number]} {number < edited}" for number in range(8)}
        site.pages = {path: html(body=text, headers={"Last-Modified": modified}) for path, text in texts.items()}
        site.pages["/"] = html(*texts)
        pages = crawl(site, state=state).pages
        return [pages[path].entry.lastmod for path in texts]

    site = serve({})
    assert deploy(OLD, edited=0) == [None] * 8
    dates = deploy(NEWER, edited=5)
    assert min(dates[:5]) > "2025"
    assert dates[5:] == [None] * 3
    assert deploy(NEWER, edited=5) == dates


def test_a_304_costs_one_request_without_link_and_with_apaches_etags(serve, crawl, state):
    def page(hit):
        if '"tag"' in hit.headers.get("If-None-Match", ""):
            return Reply(status=304)
        return html(body="Text", headers={"ETag": '"tag-gzip"', "Link": '</api/>; rel="service"'})

    site = serve({"/": html("/a"), "/a": page})
    crawl(site, state=state)
    assert (crawl(site, state=state).pages["/a"].status, site.counts["/a"]) == (304, 2)


def test_no_validator_is_kept_where_a_cut_could_hide(serve, crawl, state):
    head = b'HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nETag: "one"\r\nConnection: close\r\n\r\n'
    site = serve({"/": html("/a"), "/a": Reply(raw=[head, b"<p>It ends where the connect"])})
    crawl(site, state=state)
    crawl(site, state=state)
    assert not any("If-None-Match" in hit.headers for hit in site.hits)
