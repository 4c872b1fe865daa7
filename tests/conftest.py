import os
import signal

import pytest
from crawls import run_crawl
from hypothesis import settings
from loopback import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in list(os.environ):  # tests talk to loopback and nothing else
    if name.lower().endswith("_proxy") or name == "CRAWLER_AUTH":
        del os.environ[name]

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job starts with Ctrl-C ignored


@pytest.fixture
def serve():
    sites = []

    def start(pages, **how):
        sites.append(Site(pages, **how))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


def pytest_generate_tests(metafunc):
    """The tests of listing, traps and faults run both ways."""
    if "as_users_do" in metafunc.fixturenames and metafunc.definition.path.parent.name in ("judge", "engine"):
        metafunc.parametrize("as_users_do", [False, True], ids=["in-process", "default"])


@pytest.fixture
def as_users_do():
    return False


@pytest.fixture
def crawl(serve, tmp_path, as_users_do):
    """Crawls a site, or a dict of pages, into tmp_path/out."""

    def run(site, *args, **options):
        site = serve(site) if isinstance(site, dict) else site
        return run_crawl(site, tmp_path / "out", *args, as_users_do=as_users_do, **options)

    return run


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("crawler.rules.retry.FIRST_BACK_OFF", 0.01)
    monkeypatch.setattr("crawler.engine.health.PATIENCE", 1.0)
    monkeypatch.setattr("crawler.engine.second_look.PATIENCE", 1.0)
    monkeypatch.setattr("crawler.engine.second_look.FIRST_WAIT", 0.02)
