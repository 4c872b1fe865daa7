"""The command with a closing terminal, few file descriptors or a full disk."""

import errno
import os
import pty
import resource
import signal
import subprocess
import sys
import threading

import pytest
from crawls import locs_in, tree
from loopback import cli, command, html
from waiting import eventually

from crawler.cli import COMMANDS


@pytest.fixture
def held_site(serve):
    """Its page /held is answered only once `release` is set."""
    release = threading.Event()
    site = serve({"/": html("/held"), "/held": lambda hit: release.wait(60) and html()})
    site.release = release
    yield site
    release.set()


def start_crawl(site, output, on_hangup, **how):
    process = subprocess.Popen(
        command("crawl", site.url, "-o", output), preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hangup), **how
    )
    eventually(lambda: "/held" in site.counts)
    return process


def test_sighup_cleans_up_like_sigterm(held_site, tmp_path):
    process = start_crawl(held_site, tmp_path, signal.SIG_DFL, stderr=subprocess.PIPE, text=True)
    process.send_signal(signal.SIGHUP)
    assert (process.communicate()[1].strip(), process.returncode) == ("Interrupted.", 130)
    assert list(tmp_path.iterdir()) == []


def test_sighup_from_a_terminal_that_is_gone(held_site, tmp_path):
    window, terminal = pty.openpty()
    process = start_crawl(held_site, tmp_path, signal.SIG_DFL, stdout=terminal, stderr=terminal)
    os.close(terminal)
    os.read(window, 1)  # the progress line has begun
    os.close(window)
    process.send_signal(signal.SIGHUP)
    assert process.wait() == 130
    assert list(tmp_path.iterdir()) == []


def test_sighup_stays_ignored_under_nohup(held_site, tmp_path):
    process = start_crawl(held_site, tmp_path, signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    held_site.release.set()
    assert (process.wait(), len(locs_in(tmp_path))) == (0, 2)


def with_open_files(soft, hard):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft, hard))}


@pytest.mark.parametrize("limit", [8, 26])
def test_too_few_file_descriptors_give_one_line(limit, serve, tmp_path):
    run = cli("crawl", serve(tree(5)).url, "-o", tmp_path, **with_open_files(limit, limit))
    assert run.returncode == 1
    assert run.stderr.startswith("Error: too few file descriptors are free; raise the limit")
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize("processes", [0, 1])
def test_few_file_descriptors_lower_the_concurrency(processes, serve, tmp_path):
    flags = ("--concurrency", 64, "--processes", processes)
    run = cli("crawl", serve(tree(10)).url, "-o", tmp_path, *flags, **with_open_files(48, 48))
    assert (run.returncode, len(locs_in(tmp_path))) == (0, 10)
    assert run.stderr.startswith("Concurrency is limited to ")


def test_a_low_soft_limit_is_raised(serve, tmp_path):
    run = cli("crawl", serve(tree(5)).url, "-o", tmp_path, "--concurrency", 64, **with_open_files(10, 256))
    assert (run.returncode, "limited" in run.stderr) == (0, False)


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("tempfile.gettempdir()", "no space is left for temporary files in {}; free some, or set TMPDIR"),
        ("'elsewhere'", "no space is left on the disk that holds elsewhere"),
    ],
)
def test_a_full_disk_is_named_by_its_folder(folder, message, tmp_path):
    script = f"""
import tempfile, crawler.cli
def fail(**how):
    raise OSError({errno.ENOSPC}, "No space left on device", {folder})
crawler.cli.crawler.main = fail
crawler.cli.main()
"""
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    run = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert run.returncode == 1
    assert run.stderr.startswith("Error: " + message.format(tmp_path))


def test_an_allocator_that_reserves_a_gibibyte_does_not_kill_the_workers(serve, tmp_path):
    site = serve({"/": html("/a"), "/a": html()})
    environment = os.environ | {"PYTHONMALLOC": "mimalloc"}
    run = subprocess.run(command("crawl", site.url, "-o", tmp_path), env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert len(locs_in(tmp_path)) == 2


def modules_loaded_by(*arguments):
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); from crawler.__main__ import main; main()"
    )
    return set(subprocess.check_output([sys.executable, "-c", script, *arguments], text=True).splitlines()[-1].split())


@pytest.mark.parametrize("name", COMMANDS)
def test_help_loads_nothing_slow(name):
    loaded = modules_loaded_by(name, "--help")
    assert "click" in loaded
    assert not loaded & {"ada_url", "aiohttp", "asyncio", "lxml", "rich", "selectolax", "sqlite3"}


def test_a_small_crawl_leaves_fetching_and_parsing_libraries_to_its_worker(serve, tmp_path):
    site = serve({"/": html("/a"), "/a": html()})
    loaded = modules_loaded_by("crawl", site.url, "-o", tmp_path)
    assert "crawler.engine.loop" in loaded
    assert not loaded & {"aiohttp", "lxml", "selectolax", "sqlite3"}
