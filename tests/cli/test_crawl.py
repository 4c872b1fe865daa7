"""`crawl`, `links` and `audit` as commands, and what a run survives."""

import json
import os
import pty
import re
import resource
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil
import pytest
from crawls import canonical, leaves, locs_in, tree
from loopback import Reply, cli, command, html, moved, plain


def slowly(reply):
    return lambda hit: time.sleep(0.02) or reply


def start_crawl(site, out, *options, after=60, **how):
    process = subprocess.Popen(command("crawl", site.url, "-o", out, *options), **{"stderr": subprocess.PIPE} | how)
    while len(site.hits) < after and process.poll() is None:
        time.sleep(0.005)
    return process


def test_summary_json_and_log(serve, tmp_path):
    site = serve({"/": html("/a", "/gone", "http://[\x1b[2J"), **leaves("/a")})
    result = cli("crawl", site.url.replace("//", "//me:s3cret@"), "-o", tmp_path, "-v")
    assert (result.returncode, result.stdout) == (0, "")
    assert re.search(rf"^\d{{4}}-\d\d-\d\d \d\d:\d\d:\S+ 200 {site.url}a", result.stderr, re.MULTILINE)
    assert f"{site.url}gone: HTTP 404 Not Found (linked from {site.url})" in result.stderr
    assert result.stderr.endswith(f"Sitemap: {site.url}sitemap.xml\n")
    assert "\x1b" not in result.stderr
    assert "s3cret" not in result.stderr
    assert "Authorization" in site.hits[-1].headers
    result = cli("crawl", site.url, "-o", tmp_path, "--json", "--fail-on", "broken-links")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["listed"], summary["skipped"]) == (1, 2, {"broken": 1, "invalid-url": 1})


def test_stdout_with_fixed_hints(serve):
    result = cli("crawl", serve(leaves("/")).url, "-o", "-", "--changefreq", "daily", "--priority", "0.3")
    assert "<changefreq>daily</changefreq><priority>0.3</priority>" in result.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["ftp://e.test/"], "not an http"),
        (["http://"], "not an http"),
        *(
            ([f"http://me:{password}@127.0.0.1:9"], "percent-encode")
            for password in ("s3cret/x", "/s3cret", "a#s3cret")
        ),
        (["URL", "-o", "sitemap.txt"], "NAME.xml"),
        (["no-such-folder"], "no such file or folder"),
        (["."], "--public-url"),
        (["URL", "--concurrency", "0"], "--concurrency"),
        (["URL", "--exclude", "admin"], "'*admin*'"),
        (["URL", "--max-page", "3"], "--max-pages"),
        (["URL", "--auth", "s3cret"], "USER:PASSWORD"),
        (["URL", "-o", "file/sub"], "is a file"),
        (["URL", "--report", "r.txt"], ".csv"),
        (["URL", "--state", "sitemap/s.db"], "published"),
    ],
)
def test_bad_usage_gets_one_line_and_makes_no_request(serve, tmp_path, args, cause):
    site = serve({})
    (tmp_path / "file").touch()
    result = cli("crawl", *(site.url if arg == "URL" else arg for arg in args), cwd=tmp_path)
    assert (result.returncode, result.stderr.count("\n"), site.hits) == (2, 1, [])
    assert cause in result.stderr
    assert "s3cret" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


@pytest.mark.parametrize(
    ("pages", "status", "advice"),
    [
        ({"/d/": Reply(status=403, headers={"cf-mitigated": "challenge"})}, 1, "bot wall"),
        ({"/d/": html(head='<meta name="robots" content="noindex">')}, 1, "--ignore-noindex"),
        ({"/d/": moved("/elsewhere/")}, 1, "--whole-site"),
        ({"/d/": html("/a", "/b")}, 0, "--whole-site"),
        ({"/d/": html("a"), "/robots.txt": plain("User-agent: *\nDisallow: /d/a")}, 0, "--ignore-robots"),
        ({"/d/": html("a"), "/d/a": html(head=canonical("https://e.test/d/a"))}, 0, "--public-url https://e.test/"),
        ({"/d/": html(body="<script></script>")}, 0, "--render"),
        ({"/d/": Reply("{}", type="application/json")}, 1, "application/json"),
    ],
)
def test_an_empty_or_tiny_result_is_explained(serve, tmp_path, pages, status, advice):
    result = cli("crawl", serve(pages).url + "d/", "-o", tmp_path / "out", "--report", tmp_path / "r.csv")
    assert result.returncode == status
    assert advice in result.stderr
    assert "/d/" in (tmp_path / "r.csv").read_text()


def test_refused_connection_is_explained(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = cli("crawl", f"http://127.0.0.1:{closed.getsockname()[1]}", "-o", tmp_path)
    assert result.returncode == 1
    assert "connection refused" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_interrupt_leaves_nothing_behind(serve, tmp_path, number):
    process = start_crawl(serve(tree(3000, slowly)), tmp_path / "out", "--processes", "3")
    children = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(number)
    assert (process.communicate()[1].strip(), process.returncode) == (b"Interrupted.", 130)
    assert children
    assert not [child for child in children if child.is_running()]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("which", [slice(0, 1), slice(1, 2), slice(None)])
def test_killed_workers_lose_no_page(serve, tmp_path, which):
    site = serve(tree(400, slowly))
    process = start_crawl(site, tmp_path, "--processes", "2", "--concurrency", "16")
    for child in psutil.Process(process.pid).children(recursive=True)[which]:
        child.kill()
    process.communicate()
    assert (process.returncode, len(set(locs_in(tmp_path)))) == (0, 400)


def test_a_page_that_hangs_the_parser_is_reported_and_the_rest_is_listed(serve, tmp_path):
    hostile = "<a " + " ".join(f"a{n}" for n in range(300_000)) + ">"
    result = cli("crawl", serve(tree(100) | {"/50": Reply(hostile)}).url, "-o", tmp_path, "--json")
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["listed"], summary["skipped"]) == (3, 99, {"too-complex": 1})


def test_full_disk_leaves_the_previous_sitemap(serve, tmp_path):
    site = serve(tree(300))
    cli("crawl", site.url, "-o", tmp_path)
    before = sorted(tmp_path.iterdir()), locs_in(tmp_path)
    result = cli(
        "crawl", site.url, "-o", tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))
    )
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert (sorted(tmp_path.iterdir()), locs_in(tmp_path)) == before


def test_a_second_run_into_the_same_folder_is_refused(serve, tmp_path):
    first = start_crawl(serve(tree(3000, slowly)), tmp_path, "--concurrency", "2", after=3)
    second = cli("crawl", serve(tree(3)).url, "-o", tmp_path)
    first.terminate()
    first.communicate()
    assert second.returncode != 0
    assert "another run" in second.stderr.lower()


def test_progress_shows_on_a_terminal(serve, tmp_path):
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "100"}
    process = start_crawl(serve(tree(150, slowly)), tmp_path, "--concurrency", "2", after=0, stderr=terminal, env=env)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while data := os.read(screen, 4096):
            shown += data
    os.close(screen)
    assert process.wait() == 0
    assert re.search(rb"\d+ done.* \d+ queued .* pages/s .* errors.* \d+ MB", shown)


def test_links_of_a_page_and_of_a_site(serve):
    page = html("b#x", "b", "//e.test/", "mailto:x", body='<a rel="nofollow" href="/n">', head=canonical("/c"))
    site = serve({"/a": moved("/d/p"), "/d/p": page, "/d/b": html("deep"), "/d/deep": html("deeper")})
    own = [site.url + "d/b", "http://e.test/", site.url + "n"]
    assert sorted(cli("links", site.url + "a").stdout.split()) == sorted([*own, site.url + "c"])
    assert set(site.counts) == {"/robots.txt", "/a", "/d/p"}
    site.pages["/"] = html("/d/b")
    assert cli("links", site.url, "--depth", "1").stdout.split() == [site.url + "d/b", site.url + "d/deep"]
    assert cli("links", site.url, "--site").stdout.split()[-1] == site.url + "d/deeper"
    assert cli("links", site.url + "gone").returncode == 1


def test_a_refused_password_is_told_from_a_missing_one(serve):
    site = serve({"/": Reply(status=401)})
    assert "needs a password" in cli("crawl", site.url, "-o", "-").stderr
    assert "refuses the user name and password" in cli("crawl", site.url, "-o", "-", "--auth", "me:wrong").stderr


def test_a_url_without_a_command_is_shown_the_way():
    result = cli("http://me:s3cret@127.0.0.1:9")
    assert (result.returncode, "crawler crawl URL" in result.stderr, "s3cret" in result.stderr) == (2, True, False)
