"""--cluster, on a real scheduler with real workers."""

import gc
import socket
import ssl
import subprocess
import threading
import time
from pathlib import Path

import pytest
import trustme
from analyzers import Buggy, Deadly, Environment
from clusters import Cluster
from crawls import leaves, locs_in, tree
from loopback import cli, command, html
from rendering import needs_browser, scripted
from waiting import eventually

import crawler
from crawler import Reason

pytest.importorskip("distributed", reason="the cluster extra is not installed")
TESTS = str(Path(__file__).parents[1] / "support")


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    as_under_a_nanny = {"MALLOC_TRIM_THRESHOLD_": "65536"}
    folder = tmp_path_factory.mktemp("dask")
    with Cluster(folder, PYTHONPATH=TESTS, DASK_LOGGING__DISTRIBUTED="debug", **as_under_a_nanny) as cluster:
        yield cluster


@pytest.fixture
def cluster(shared):
    """With two workers, whatever the test before has killed."""
    shared.workers = [worker for worker in shared.processes[1:] if worker.poll() is None]
    shared.workers += shared.add_workers(2 - len(shared.workers))
    yield shared
    eventually(lambda: not any(worker.children() for worker in shared.workers if worker.poll() is None), 20)


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def time_to_connect(monkeypatch):
    """A short timeout in these tests is for the wait for workers, not for connecting on a busy machine."""
    from crawler.pools.dask_client import connect

    monkeypatch.setattr("crawler.pools.cluster.connect", lambda address, timeout: connect(address, 60))


def slow(reply):
    return lambda hit: time.sleep(0.02) or reply


def test_the_same_set_as_a_local_crawl_within_the_concurrency(cluster, serve, crawl):
    def held_until_busy(reply):
        return lambda hit: time.sleep(0.02 if site.most_busy > 2 or len(site.hits) < 4 else 0.5) or reply

    site, ports = serve(tree(400, held_until_busy)), set()
    site.verify_request = lambda request, address: ports.add(address) or True
    on_cluster = crawl(site, cluster=cluster.address, concurrency=6, auth="me:hunter2")
    assert 2 < site.most_busy <= 6  # more than the workers have threads
    assert max(site.counts.values()) == 1
    assert len(ports) <= 12, "connections are kept between batches"
    assert {hit.headers["Authorization"] for hit in site.hits} == {"Basic bWU6aHVudGVyMg=="}
    assert "crawler_visit" in cluster.logs()
    assert "hunter2" not in cluster.logs()
    assert sorted(on_cluster.written) == sorted(crawl(site, concurrency=32).written)
    assert len(on_cluster.written) == 400


def test_a_worker_killed_halfway(cluster, serve, crawl, caplog):
    pages = tree(400, slow)
    halfway = pages["/200"]
    pages["/200"] = lambda hit: (hit.earlier or cluster.workers[0].kill(), halfway(hit))[1]
    site = serve(pages)
    assert crawl(site, cluster=cluster.address, concurrency=6).listed == set(pages)
    assert site.most_busy <= 6
    gc.collect()
    assert [message.split()[3:5] for message in caplog.messages] == [["is", "gone;"]]
    cluster.workers[0].wait()


def test_a_paused_worker_hands_its_pages_to_the_others(cluster, crawl):
    pages = tree(120)
    reply = pages["/1"]
    pages["/1"] = lambda hit: (hit.earlier or cluster.set_status(cluster.workers[0], "paused"), reply)[1]
    try:
        assert crawl(pages, cluster=cluster.address, concurrency=6).listed == set(pages)
    finally:
        cluster.set_status(cluster.workers[0], "running")


def test_the_crawl_fails_if_all_workers_stay_paused_and_goes_on_if_one_resumes(cluster, crawl):
    def set_all(status):
        for worker in cluster.workers:
            cluster.set_status(worker, status)

    def pause_until_noticed(hit):
        if hit.earlier < 3:  # more losses than a page that kills workers is allowed
            set_all("paused")
            eventually(lambda: not any(worker.children() for worker in cluster.workers))
            set_all("running")
        return html()

    outcome = crawl({"/": html("/a"), "/a": pause_until_noticed}, cluster=cluster.address, timeout=60)
    assert outcome.listed == {"/", "/a"}
    set_all("paused")
    try:
        with pytest.raises(crawler.CrawlerError, match="has only paused workers; give them a higher --memory-limit"):
            crawl({"/": html()}, cluster=cluster.address, timeout=0.5)
    finally:
        set_all("running")


def test_the_nannys_allocator_setting_does_not_reach_our_processes(cluster, crawl):
    settings = crawl({"/": html()}, cluster=cluster.address, analyzer=Environment()).pages["/"].data
    assert int(settings["MALLOC_TRIM_THRESHOLD_"]) == 24 * 2**20


@needs_browser
def test_with_render(cluster, crawl):
    outcome = crawl({"/": scripted("link('/a')"), "/a": scripted()}, cluster=cluster.address, render=True)
    assert outcome.listed == {"/", "/a"}


def test_the_ca_certificates_travel_with_the_crawl(cluster, serve, crawl, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    monkeypatch.chdir(tmp_path)  # the workers are in another folder
    authority.cert_pem.write_to_path("ca.pem")
    assert crawl(serve({"/": html()}, tls=context), cluster=cluster.address, ca_file="ca.pem").listed == {"/"}


def test_workers_clean_up_after_a_killed_coordinator(cluster, serve):
    site = serve(tree(2000, slow))
    with subprocess.Popen(
        command("crawl", site.url, "-o", "-", "--cluster", cluster.address), stdout=subprocess.DEVNULL
    ) as run:
        eventually(lambda: len(site.hits) > 20)
        assert any(worker.children() for worker in cluster.workers)
        run.kill()
    eventually(lambda: not any(worker.children() for worker in cluster.workers), 20)


def test_an_error_on_a_worker_is_raised_here(cluster, crawl):
    with pytest.raises(ZeroDivisionError):
        crawl({"/": html()}, cluster=cluster.address, analyzer=Buggy(), auth="me:hunter2")
    assert "hunter2" not in cluster.logs()


def test_a_page_that_kills_every_worker(cluster, crawl):
    """The last two workers join while the crawl runs."""
    joining = threading.Thread(target=cluster.add_workers, args=(2,))
    pages = {"/": lambda hit: joining.start() or html("/deadly", "/a", "/b"), **leaves("/deadly", "/a", "/b")}
    outcome = crawl(pages, cluster=cluster.address, analyzer=Deadly(), concurrency=1)
    joining.join()
    assert (outcome.listed, outcome.reasons) == ({"/", "/a", "/b"}, {"/deadly": Reason.TOO_COMPLEX})


def refusal(site, address, *flags):
    run = cli("crawl", site.url, "-o", "-", "--cluster", address, *flags)
    assert "Traceback" not in run.stderr
    assert site.hits == []
    return run.returncode, run.stderr.splitlines()[-1]


def test_no_scheduler(serve):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        message = f"Error: --cluster: no Dask scheduler answers at {address}"
        assert refusal(serve({}), address, "--timeout=0.5") == (1, message)
    not_dask = f"127.0.0.1:{serve({}).server_port}"
    assert "no Dask scheduler answers" in refusal(serve({}), not_dask, "--timeout=0.5")[1]
    assert refusal(serve({}), "nonsense://127.0.0.1:1")[0] == 2


def test_no_workers_then_another_version_then_no_scheduler(empty, serve, crawl, tmp_path):
    with pytest.raises(crawler.CrawlerError, match="has no workers; start some: dask worker tcp://"):
        crawl({}, cluster=empty.address, timeout=0.5)
    (tmp_path / "sitecustomize.py").write_text("import crawler.version; crawler.version.__version__ = '0.0.1'")
    empty.add_workers(PYTHONPATH=str(tmp_path))
    with pytest.raises(crawler.CrawlerError, match=rf"has crawler 0\.0\.1; install {crawler.__version__} there"):
        crawl({}, cluster=empty.address)

    empty.add_workers()
    site = serve(tree(400, slow) | {"/50": lambda hit: empty.scheduler.kill() or html()})
    run = cli("crawl", site.url, "-o", tmp_path / "out", "--cluster", empty.address, "--timeout=5")
    assert (run.returncode, "Traceback" in run.stderr) == (1, False), run.stderr
    assert f"Error: --cluster: lost the scheduler at {empty.address}" in run.stderr


def test_dasks_tls_as_the_manual_sets_it_up(serve, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "member.pem")
    manual = Path(__file__).parents[2].joinpath("docs", "cluster.md").read_text()
    (tmp_path / "dask.yaml").write_text(manual.split("```yaml")[1].split("```")[0].replace("/etc/dask", str(tmp_path)))
    site = serve({"/": html()})
    with Cluster(tmp_path, "tls", DASK_CONFIG=str(tmp_path / "dask.yaml")) as cluster:
        cluster.add_workers()
        assert cluster.address.startswith("tls://")
        assert "--cluster" in refusal(site, cluster.address, "--timeout=1")[1]
        run = cli("crawl", site.url, "-o", tmp_path / "out", "--cluster", cluster.address, env=cluster.env)
    assert run.returncode == 0, run.stderr
    assert locs_in(tmp_path / "out") == [site.url]
