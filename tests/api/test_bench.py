import json
import os
import re
import socket
import subprocess
import sys
import time
from contextlib import closing
from html import unescape
from http.client import HTTPConnection
from pathlib import Path
from statistics import fmean, median

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from loopback import cli, html, plain
from lxml import etree

import crawler
from crawler.generated.backend import Backend, mean_seconds
from crawler.generated.server import serving
from crawler.generated.shop import Shop
from crawler.generated.site import Site
from crawler.options.bench import SiteOptions

BENCHMARKS = Path(__file__).resolve().parents[2] / "benchmarks"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="the benchmark harness reads /proc")


def hrefs(site, number):
    return re.findall(r'href="([^"]*)"', site.html(number).decode())


@given(st.integers(1, 300), st.integers(2, 60))
def test_every_page_is_reached_at_a_logarithmic_depth(pages, links):
    site = Site(pages, 1, links)
    seen = level = {0}
    for _ in range(pages.bit_length()):
        level = {site.number(href) for number in level for href in hrefs(site, number)} - seen
        seen = seen | level
    assert seen == set(range(pages))


@given(st.integers(0, 9_999_999), st.integers(3_000, 300_000), st.integers(2, 30))
def test_a_page_has_the_size_and_links_asked_for(number, size, links):
    site = Site(10_000_000, size, links)
    page = site.html(number)
    assert (len(page), len(hrefs(site, number))) == (size, links)
    assert page.count(b"<") == page.count(b">")
    assert site.number(site.path(number)) == number


def test_pages_differ_in_letters():
    site = Site(20_000, 1, 2)
    assert len({re.sub(rb"\d", b"", site.html(number)) for number in range(20_000)}) == 20_000


def test_mismatch_names_missing_extra_and_repeated_urls():
    site = Site(3, 1, 2)
    urls = ["http://s" + site.path(number) for number in range(4)]
    assert site.mismatch("http://s", urls[:3]) is None
    assert site.mismatch("http://s", urls[:2]) == f"1 of 3 pages are missing, such as {urls[2]}"
    assert site.mismatch("http://s", urls) == f"{urls[3]} is not a page of the site"
    assert site.mismatch("http://s", [*urls[:3], urls[1]]) == f"{urls[1]} is listed twice"
    assert site.mismatch("http://t", urls[:3]) == "http://s/ is not a page of the site"


def test_server_answers_conditional_head_and_unknown_requests_after_its_latency():
    def ask(path, method="GET", **headers):
        client.request(method, path, headers=headers)
        reply = client.getresponse()
        return reply.status, reply.read(), reply.getheader("ETag")

    site = Site(10_000_000, 3_000, 30)
    last = site.path(9_999_999)
    with serving(SiteOptions(pages=site.pages, latency=30)) as origin, closing(HTTPConnection(origin[7:])) as client:
        start = time.monotonic()
        status, body, etag = ask(last)
        assert time.monotonic() - start > 0.025
        assert (status, body) == (200, site.html(9_999_999))
        assert ask(last, "HEAD") == (200, b"", etag)
        assert ask(last, **{"If-None-Match": etag}) == (304, b"", etag)
        assert ask("/", **{"If-None-Match": etag})[0] == 200
        assert {ask(path)[0] for path in ("/robots.txt", "/x" + last, site.path(site.pages))} == {404}


def test_server_takes_split_and_joined_requests_and_closes_on_nonsense():
    with serving(SiteOptions(pages=1)) as origin, socket.create_connection(origin[7:].split(":")) as client:
        for piece in (b"HEAD / HT", b"TP/1.1\r\n\r", b"\nHEAD /no HTTP/1.1\r\n\r\n\xff\r\n\r\n"):
            client.sendall(piece)
            time.sleep(0.01)
        with client.makefile("rb") as replies:
            assert re.findall(rb"HTTP/1.1 (\d+)", replies.read()) == [b"200", b"404", b"400"]


def test_server_dies_with_a_killed_parent():
    code = "from crawler.generated.server import *\nwith serving(SiteOptions()): print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        servers = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    _, left = psutil.wait_procs(servers, 2)
    assert servers
    assert all(server.status() == psutil.STATUS_ZOMBIE for server in left)


def test_first_run_prints_figures_says_what_next_and_leaves_nothing(tmp_path):
    done = cli("bench", "--pages", 300, cwd=tmp_path, env=os.environ | {"TMPDIR": str(tmp_path)})
    assert done.returncode == 0, done.stderr
    assert re.search(r"300 in .* pages/s, .* MB/s.*p50 .*p99 .*CPU .*Memory", done.stdout, re.DOTALL)
    assert "crawler crawl https://" in done.stderr.splitlines()[-1]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("output", ["kept", "kept.xml.gz"])
def test_json_and_a_kept_sitemap(tmp_path, output):
    # The figure leaves out time that the worker spent parsing, so the delay must be long beside that.
    shape = ["--pages", 50, "--page-size", 5000, "--latency", 50, "--concurrency", 8, "--processes", 1]
    done = cli("bench", *shape, "--json", "-o", tmp_path / output)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert figures["pages"] == 50
    assert figures["megabytes_per_second"] * figures["seconds"] == pytest.approx(0.25)
    assert figures["latency"]["p50"] > 0.03
    assert figures["files"]
    assert all(Path(file).exists() for file in figures["files"])


def test_the_users_proxy_is_not_asked_for_the_generated_site(serve):
    proxy = serve({})
    done = cli("bench", "--pages", 20, env=os.environ | {"http_proxy": proxy.origin})
    assert (done.returncode, proxy.hits) == (0, []), done.stderr


@pytest.mark.parametrize(
    "flag",
    [
        "--pages=0",
        "--pages=10000001",
        "--latency=slow",
        "--concurrency=0",
        "--output=-",
        "--workers=4",
        "--max-pages=5",
    ],
)
def test_a_bad_option_gets_one_line(flag):
    done = cli("bench", flag)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert flag.partition("=")[0] in done.stderr


def test_the_backend_is_uneven_and_skipped_by_the_cached_share():
    backend = Backend(SiteOptions(backend=100, cached=70))
    delays = [backend.delay(b"/%d" % number, 0) for number in range(5_000)]
    misses = [delay for delay in delays if delay]
    assert len(misses) == pytest.approx(1_500, rel=0.1)
    assert (median(misses), fmean(misses)) == pytest.approx((0.1, mean_seconds(100)), rel=0.1)
    assert backend.take_figures() == {"requests": 5_000, "mean_wait": 0}


def test_requests_beyond_the_workers_wait_their_turn():
    backend = Backend(SiteOptions(backend=100, workers=2))
    first, *others = [backend.delay(b"/", 10) for _ in range(5)]
    assert others == pytest.approx([first, 2 * first, 2 * first, 3 * first])
    assert backend.take_figures() == pytest.approx({"requests": 5, "mean_wait": 4 * first / 5})
    assert backend.delay(b"/", 20) == pytest.approx(first)


def walk(shop):
    pages, waiting = {}, ["/"]
    while waiting:
        if (target := waiting.pop()) not in pages:
            pages[target] = shop.html(target).decode()
            waiting += map(unescape, re.findall(r'<a href="([^"]*)"', pages[target]))
    return pages


def test_the_shop_has_many_addresses_for_each_page_and_changes_overnight():
    shop = Shop(500)
    before = walk(shop)
    assert 7.2 < len(before) / len(shop.paths()) < 8.2
    shop.pass_night()
    after = walk(shop)
    assert {target for target, page in after.items() if f'canonical" href="{target}"' in page} == set(shop.paths())
    old, new = ({path for path in pages if re.fullmatch(r"/products/[^?]*", path)} for pages in (before, after))
    assert (len(new - old), len(old - new), sum(before[path] != after[path] for path in old & new)) == (1, 1, 3)


def test_the_served_shop_has_no_validators_and_reports_its_backend():
    def ask(path):
        client.request("GET", path)
        reply = client.getresponse()
        assert not (reply.getheader("ETag") or reply.getheader("Last-Modified"))
        return reply.read()

    shop = Shop(30)
    with serving(SiteOptions(pages=30, backend=1), shop=True) as origin, closing(HTTPConnection(origin[7:])) as client:
        ask("/-/night")
        shop.pass_night()
        assert [ask(path) for path in shop.paths()] == [shop.html(path) for path in shop.paths()]
        assert json.loads(ask("/-/figures"))["requests"] == len(shop.paths())


def test_a_generated_site_with_a_limited_backend_is_crawled_whole():
    assert crawler.bench(pages=40, backend=2, workers=2, cached=50, processes=0).listed == 40


@pytest.fixture
def own_site(serve):
    pages = {f"/{name}": html(body=f"All about {name}") for name in ("a", "b", "c", "private")}
    return serve({"/": html(*pages), "/robots.txt": plain("User-agent: *\nDisallow: /private"), **pages})


def test_a_url_is_measured_within_its_robots_txt_and_nothing_is_written(own_site, tmp_path):
    done = cli("bench", own_site.origin, "-H", "X-Key: 1", "--concurrency", 3, "--json", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    figures = json.loads(done.stdout)
    assert (figures["pages"], figures["failed"], figures["files"]) == (4, 0, [])
    assert "/private" not in {hit.target for hit in own_site.hits}
    assert {hit.headers["X-Key"] for hit in own_site.hits} == {"1"}
    assert not list(tmp_path.iterdir())


def test_a_url_takes_a_page_limit_and_the_options_for_it_in_a_config_file(own_site, tmp_path):
    (tmp_path / "both.toml").write_text("pages = 9\nmax-pages = 2\nprocesses = 0\n")
    done = cli("bench", own_site.origin, "--config", tmp_path / "both.toml")
    assert re.match(r"Pages +2 in .*Concurrency \d+", done.stdout, re.DOTALL), done.stderr


@pytest.mark.parametrize("option", [{"pages": 5}, {"latency": 0}, {"output": "kept"}])
def test_a_url_refuses_the_options_of_the_generated_site(own_site, option):
    with pytest.raises(crawler.UsageError, match=f"--{next(iter(option))} is for the generated site"):
        crawler.bench(own_site.origin, **option)
    assert not own_site.hits


def test_a_site_without_a_page_gives_an_error_instead_of_figures(serve):
    done = cli("bench", serve({}).origin, "--processes", 0)
    assert (done.returncode, done.stdout) == (1, "")
    assert "404" in done.stderr


def in_harness(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], cwd=BENCHMARKS, capture_output=True, check=True)
    return json.loads(done.stdout)


def test_independent_count_applies_the_listing_rules(tmp_path):
    linked = "index.html banned.html no.html stop.html copy.html void.html moved.html gone.html d a.txt //other/x.html"
    files = {
        "robots.txt": "User-agent: *\nDisallow: /banned",
        "index.html": "".join(f'<a href="{href}#x">' for href in linked.split()) + '<a rel=nofollow href="hid.html">',
        "no.html": '<meta name=robots content="noindex,follow"><a href="behind.html">',
        "stop.html": '<meta name=robots content=nofollow><a href="hid.html">',
        "copy.html": '<link rel=canonical href="first.html">',
        "void.html": '<link rel=canonical href="file:///void.html">',
        "moved.html": '<meta http-equiv=refresh content="0;URL=new.html">',
    } | dict.fromkeys(
        ["banned.html", "hid.html", "behind.html", "first.html", "new.html", "d/index.html", "a.txt"], "x"
    )
    (tmp_path / "d").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    code = "import json; from reachable import *; print(json.dumps(walk(Path(sys.argv[1]))))"
    expected = ["/", "/behind.html", "/d/", "/first.html", "/new.html", "/stop.html", "/void.html"]
    assert in_harness(code, tmp_path) == expected


@linux_only
def test_harness_counts_a_worker_that_its_parent_never_collects(tmp_path):
    worker = "import time; held = b'x' * 100_000_000\nwhile time.process_time() < 0.4: pass\nprint(flush=True); input()"
    parent = f"from subprocess import *; Popen([{sys.executable!r}, '-c', {worker!r}], stdin=-1, stdout=-1, "
    parent += "stderr=-3, start_new_session=True).stdout.readline()"
    code = "import json, sys; from measure import *; print(json.dumps(measure(sys.argv[2:], Path(sys.argv[1]), {})))"
    _, cpu, memory, status = in_harness(code, tmp_path, sys.executable, "-c", parent)
    assert (cpu > 0.39, 100e6 < memory < 150e6, status) == (True, True, 0)


@linux_only
def test_smoke_run_gives_a_table_json_and_a_chart(tmp_path):
    def script(name, *arguments):
        return subprocess.run([sys.executable, BENCHMARKS / name, *arguments], capture_output=True, check=True).stdout

    results = tmp_path / "results.json"
    assert b"| crawler |" in script("run.py", "--smoke", "--json", results)
    [smoke] = json.loads(results.read_bytes())["workloads"]
    assert {name: tool["found"] for name, tool in smoke["tools"].items()} == {"crawler": 1000, "library": 1000}
    assert len(etree.fromstring(script("chart.py", results)).findall("{*}rect")) == 2
