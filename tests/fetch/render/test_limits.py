"""--render within the crawl's limits, when the browser fails, and when it is not there."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from itertools import pairwise

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply, cli, command, html, plain
from rendering import needs_browser, scripted

from crawler import Reason, UsageError
from crawler.fetch.client import Response
from crawler.fetch.render import parts as render_parts

THREE_REQUESTS = "for (const n of [1, 2, 3]) fetch(`/data${location.pathname}?${n}`)"


def hungry_site(serve, pages, seconds=0.0):
    def answer(hit):
        time.sleep(seconds)
        if hit.target.startswith("/data"):
            return plain("")
        if hit.target[1:] not in ("", *links):
            return Reply(status=404)
        return scripted(THREE_REQUESTS, *links)

    links = list(map(str, range(pages - 1)))
    return serve({"*": answer})


@needs_browser
def test_parts_keep_within_the_concurrency(serve, crawl):
    site = hungry_site(serve, 4, seconds=0.1)
    assert len(crawl(site, render=True, concurrency=2, ignore_robots=True).listed) == 4
    assert (len(site.hits), site.most_busy) == (17, 2)  # one is for a made-up address


@needs_browser
def test_parts_keep_the_rate(serve, crawl):
    site = hungry_site(serve, 3)
    crawl(site, render=True, rate=5, ignore_robots=True)
    assert len(site.hits) == 13
    assert min(later.at - earlier.at for earlier, later in pairwise(site.hits)) > 0.15


@needs_browser
def test_retry_after_on_a_part_is_kept(serve, crawl):
    refusal = Reply(status=429, headers={"Retry-After": "2"})
    site = serve({"/": scripted("fetch('/data')"), "/data": lambda hit: plain("") if hit.earlier else refusal})
    assert crawl(site, render=True, ignore_robots=True).listed == {"/"}
    assert site.hits[2].at - site.hits[1].at >= 2


def descendants():
    return set(psutil.Process().children(recursive=True))


def alive(processes):
    found = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += [process] * (process.status() != psutil.STATUS_ZOMBIE)
    return found


@needs_browser
def test_what_spins_or_crashes_is_replaced(serve, crawl):
    before = descendants()

    def kill(wanted):
        def answer(hit):
            for process in descendants() - before if not hit.earlier else ():
                with suppress(psutil.NoSuchProcess):
                    if wanted(" ".join(process.cmdline())):
                        process.kill()
            return plain("")

        return answer

    site = serve(
        {
            "/": html("/spin", "/tab", "/browser"),
            "/spin": lambda hit: scripted("" if hit.earlier else "onload = () => { for (;;); }"),
            "/tab": scripted("fetch('/kill-tab')"),
            "/browser": scripted("fetch('/kill-browser')"),
            "/kill-tab": kill(lambda line: "--type=renderer" in line),
            "/kill-browser": kill(lambda line: "--remote-debugging-pipe" in line and "--type=" not in line),
        }
    )
    assert crawl(site, render=True, concurrency=1, timeout=3).listed == {"/", "/spin", "/tab", "/browser"}
    assert all(site.counts[path] >= 2 for path in ("/spin", "/tab", "/browser"))
    assert not alive(descendants() - before)


@needs_browser
def test_a_page_that_never_stops_asking(crawl, monkeypatch):
    monkeypatch.setattr(render_parts, "MOST_REQUESTS", 5)
    endless = scripted("(async () => { for (let n = 0; ; n++) await fetch(`/data/${n}`) })()")
    page = crawl({"/": html("/endless"), "/endless": endless}, render=True).pages["/endless"]
    assert (page.reason, page.detail) == (Reason.TOO_LARGE, "makes more than 5 requests")


@needs_browser
@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal to a process group")
@pytest.mark.parametrize("processes", [0, 1])
def test_ctrl_c_leaves_no_browser_or_profile(serve, tmp_path_factory, processes):
    rendering, temporary = threading.Event(), tmp_path_factory.mktemp("t")
    site = serve(
        {
            "/": scripted("fetch('/data'); setTimeout(() => { for (;;); }, 50)"),
            "/data": lambda hit: rendering.set() or plain(""),
        }
    )
    arguments = command("crawl", site.url, "-o", "-", "--render", "--processes", processes)
    environment = os.environ | {"TMPDIR": str(temporary)}
    with subprocess.Popen(arguments, env=environment, stderr=subprocess.PIPE, text=True, start_new_session=True) as run:
        assert rendering.wait(60)
        family = psutil.Process(run.pid).children(recursive=True)
        assert any(temporary.iterdir())
        os.killpg(run.pid, signal.SIGINT)
        assert (run.communicate(timeout=30)[1].strip(), run.returncode) == ("Interrupted.", 130)
    psutil.wait_procs(alive(family), timeout=2)
    assert (alive(family), list(temporary.iterdir())) == ([], [])


@pytest.mark.parametrize(
    ("flags", "path", "message"),
    [
        ([], "", "install it (apt install chromium), or name it with --browser"),
        (["--browser", "no-such-browser"], os.defpath, "no-such-browser is not a program"),
        (["--browser", sys.executable], os.defpath, "does not start"),
    ],
)
def test_without_a_browser(serve, flags, path, message):
    pytest.importorskip("playwright")
    site = serve({})
    run = cli("crawl", site.url, "-o", "-", "--render", *flags, env=os.environ | {"PATH": path})
    assert (run.returncode, site.hits, run.stderr.count("\n")) == (2, [], 1), run.stderr
    assert message in run.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="has no root")
@pytest.mark.parametrize("user", [0, 1000])
def test_the_sandbox_is_off_only_for_root(crawl, tmp_path, monkeypatch, user):
    pytest.importorskip("playwright")
    browser = tmp_path / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/flags\n')
    browser.chmod(0o755)
    monkeypatch.setattr(os, "geteuid", lambda: user)
    with pytest.raises(UsageError, match="does not start"):
        crawl({}, render=True, browser=browser)
    assert ("--no-sandbox" in (tmp_path / "flags").read_text().split()) == (user == 0)


def test_the_extras_are_optional(serve, tmp_path):
    """With both hidden a plain crawl works, and each option says how to get its own."""
    site = serve({"/": html()})
    (tmp_path / "sitecustomize.py").write_text(
        "import sys; sys.modules.update(playwright=None, distributed=None, dask=None)"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    for flag, package in [("--render", "playwright"), ("--cluster=tcp://127.0.0.1:1", "distributed")]:
        run = cli("crawl", site.url, "-o", "-", flag, env=environment)
        assert (run.returncode, site.hits) == (2, [])
        assert f'"{package}>=' in run.stderr
    assert cli("crawl", site.url, "-o", "-", env=environment).returncode == 0


@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.integers(0, 6000))))
def test_the_cache_is_bounded_and_keeps_the_latest(puts):
    cache = render_parts.Cache()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(render_parts, "CACHE_BYTES", 10_000)
        for name, size in puts:
            cache.put((name, None), Response(200, body=bytes(size)))
            assert cache.get((name, None))
    assert sum(len(reply.body) for name in "abcdef" if (reply := cache.get((name, None)))) <= 10_000
