"""Checks worker processes on Windows. Run it with the python.exe of a virtual environment that has crawler."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import chdir, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

import crawler

PAGES = 60


@contextmanager
def site(on_request=lambda path: None):
    """The URL of a site on loopback whose home page links to all the others."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            on_request(self.path)
            paths = [f"/{number}" for number in range(1, PAGES)]
            links = "".join(f'<a href="{path}">more</a>' for path in paths)
            words = " ".join("word" + chr(ord("a") + int(digit)) for digit in self.path if digit.isdigit())
            body = f"<!doctype html><title>{words}</title><p>About {words}</p>{links}".encode()
            self.send_response(200 if self.path in ("/", *paths) else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

        def handle_error(self, *args):
            pass  # killed workers hang up

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


def crawl_with_command(url, *flags, **how):
    run = subprocess.run([sys.executable, "-m", "crawler", "crawl", url, "--json", *flags], capture_output=True, **how)
    assert run.returncode == 0, run.stderr.decode()
    return json.loads(run.stdout)


def descendants():
    return {process.pid for process in psutil.Process().children(recursive=True)}


def wait_until_ended(pids):
    deadline = time.monotonic() + 30
    while left := pids.intersection(psutil.pids()):
        assert time.monotonic() < deadline, f"processes were left behind: {left}"
        time.sleep(0.1)


def check_this_python_is_a_redirector():
    process = subprocess.Popen([sys.executable, "-c", "import os; print(os.getpid())"], stdout=subprocess.PIPE)
    assert int(process.communicate()[0]) != process.pid


def check_the_default_crawl_has_a_worker():
    with site() as url:
        summary = crawl_with_command(url)
    assert summary["listed"] == PAGES and summary["processes"] >= 1, summary


def check_several_workers_with_state_and_a_report_twice():
    with site() as url:
        for _ in range(2):
            summary = crawl_with_command(url, "--processes=3", "--state=site.db", "--report=report.html")
            assert (summary["listed"], summary["processes"]) == (PAGES, 3), summary


def check_a_worker_that_prints_as_it_starts():
    Path("sitecustomize.py").write_text('import sys; sys.modules["_wmi"] = None; print("hello\\n123", end="")')
    os.environ["PYTHONPATH"] = str(Path.cwd())
    try:
        with site() as url:
            summary = crawler.crawl(url)
    finally:
        del os.environ["PYTHONPATH"]
    assert summary.listed == PAGES and summary.processes >= 1, summary


def check_a_killed_worker_loses_no_page():
    before, killed = descendants(), []

    def kill_once(path):
        if path == "/30" and not killed:
            killed.extend(descendants() - before)
            for pid in killed:
                with suppress(psutil.NoSuchProcess):
                    psutil.Process(pid).kill()

    with site(kill_once) as url:
        assert crawler.crawl(url, processes=1).listed == PAGES
    assert killed


def check_workers_end_with_a_killed_coordinator():
    before, asked, finished = descendants(), threading.Event(), threading.Event()
    with site(lambda path: asked.set() or finished.wait(60)) as url:
        process = subprocess.Popen([sys.executable, "-m", "crawler", "crawl", url])
        assert asked.wait(60)
        started = descendants() - before
        process.kill()
        finished.set()
    assert len(started) >= 4, "a coordinator and a worker, each behind a redirector"
    wait_until_ended(started)


def check_the_crawl_goes_on_if_workers_cannot_start():
    real = sys.executable
    for stand_in in ("missing.exe", os.environ["COMSPEC"].replace("cmd.exe", "hostname.exe")):
        sys.executable = stand_in
        try:
            with site() as url:
                summary = crawler.crawl(url, force=True)
        finally:
            sys.executable = real
        assert (summary.listed, summary.processes) == (PAGES, 0), summary


def check_the_parse_timer_ends_a_process_that_holds_the_gil():
    code = """
import re
from crawler.pools.parse_guard import ParseTimer
ParseTimer(0.1, 0).guard(1)
re.match("(a*)*b", "a" * 99)
"""
    run = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=30)
    assert (run.returncode, run.stderr) == (1, b""), run


def main():
    before = descendants()
    for name, check in list(globals().items()):
        if name.startswith("check_"):
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, chdir(folder):
                check()
                wait_until_ended(descendants() - before)
            print("ok:", name.removeprefix("check_").replace("_", " "), flush=True)


if __name__ == "__main__":
    main()
