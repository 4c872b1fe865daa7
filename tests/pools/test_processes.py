"""Worker processes that die, hang or cannot start."""

import os
import ssl
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
import trustme
from analyzers import Headings, Temperamental
from crawls import leaves, tree
from loopback import html

from crawler import Reason

SUPPORT = str(Path(__file__).parents[1] / "support")
NOTICE = "Crawling in this process, which is slower, since worker processes cannot start: "


@pytest.fixture
def python(tmp_path, monkeypatch):
    """Puts a shell script in the interpreter's place."""

    def replace_with(script):
        program = tmp_path / "python"
        program.write_text(f"#!/bin/sh\n{script}\n")
        program.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(program))

    return replace_with


def test_a_page_that_kills_its_worker_costs_only_itself(crawl):
    pages = tree(40) | leaves("/crash") | {"/3": html("/crash", *(f"/{n}" for n in range(31, 40)))}
    outcome = crawl(pages, processes=2, analyzer=Temperamental())
    assert (outcome.listed, outcome.reasons) == (set(pages) - {"/crash"}, {"/crash": Reason.TOO_COMPLEX})


def test_a_silent_worker_is_killed_and_the_parser_is_not_blamed(crawl, monkeypatch, quick_retries):
    def shorten_the_limit(hit):
        monkeypatch.setattr("crawler.pools.processes.silence_limit", lambda options: 0.3)
        return html()

    pages = {"/": html("/block"), "/block": shorten_the_limit}
    page = crawl(pages, processes=1, analyzer=Temperamental()).pages["/block"]
    assert page.reason == Reason.UNREACHABLE
    assert "stops responding" in page.detail


def test_a_worker_that_waits_for_the_site_is_not_silent(serve, crawl, monkeypatch):
    monkeypatch.setattr("crawler.pools.processes.silence_limit", lambda options: 3.0)
    site = serve({"/": lambda hit: time.sleep(3.5) or html()})
    assert crawl(site, processes=1).listed == {"/"}
    assert site.counts["/"] == 1


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "SSL_CERT_DIR"])
def test_own_aiohttp_client_has_the_ca_certificates_in_a_worker(variable, serve, tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    if variable == "SSL_CERT_DIR" and subprocess.call(f"openssl rehash '{tmp_path}'", shell=True):
        pytest.skip("openssl is not installed")
    site = serve({"/": html()}, tls=context)
    script = f"""
import analyzers, crawler
summary = crawler.crawl("{site.url}", "out", client=analyzers.SessionClient())
print(summary.listed, summary.processes)
"""
    location = tmp_path / "ca.pem" if variable == "SSL_CERT_FILE" else tmp_path
    environment = os.environ | {variable: str(location), "PYTHONPATH": os.pathsep.join([SUPPORT, *sys.path])}
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout == "1 1\n", run.stderr


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("missing", "[Errno 2] No such file"),
        ("frozen", "this program has no Python interpreter"),
        ("exit 1", "they die as they start"),
        ("sleep 600", "they do not answer"),
    ],
)
def test_the_crawl_goes_on_in_process_if_workers_cannot_start(fault, cause, crawl, python, monkeypatch, caplog):
    if fault == "missing":
        monkeypatch.setattr(sys, "executable", "/no/such/python")
    elif fault == "frozen":
        monkeypatch.setattr(sys, "frozen", True, raising=False)
    else:
        python(fault)
    if fault == "sleep 600":
        monkeypatch.setattr("crawler.pools.processes.SECONDS_TO_START", 0.1)
        monkeypatch.setattr("crawler.pools.processes._SECONDS_TO_EXIT", 0.1)
    before = psutil.Process().children()
    outcome = crawl(leaves("/"), processes=None, analyzer=Headings())
    assert outcome.pages["/"].data[0] == os.getpid()
    assert [message.startswith(NOTICE + cause) for message in caplog.messages] == [True]
    assert set(psutil.Process().children()) <= set(before)


def test_the_crawl_goes_on_in_process_if_a_dead_worker_cannot_be_replaced(crawl, python, caplog):
    before = psutil.Process().children(recursive=True)

    def kill_workers_for_good(hit):
        python("exit 1")
        for worker in set(psutil.Process().children(recursive=True)) - set(before) if not hit.earlier else ():
            worker.kill()
        return html()

    pages = tree(30) | {"/15": kill_workers_for_good}
    assert crawl(pages, processes=1).listed == set(pages)
    assert sum(message.startswith(NOTICE) for message in caplog.messages) == 1


def test_the_crawl_makes_do_with_the_workers_that_start(crawl, python, caplog):
    python(f'mkdir "$0.used" 2>/dev/null && exec "{sys.executable}" "$@"')
    assert len(crawl(tree(30), processes=4).listed) == 30
    assert [message.startswith("Worker processes are limited to") for message in caplog.messages] == [True]
