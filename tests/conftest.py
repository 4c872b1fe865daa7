import os

import pytest
from hypothesis import settings
from loopback import Site

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

for name in list(os.environ):  # tests talk to loopback and nothing else
    if name.lower().endswith("_proxy") or name == "CRAWLER_AUTH":
        del os.environ[name]


@pytest.fixture
def serve():
    sites = []

    def start(pages, **how):
        sites.append(Site(pages, **how))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture
def crawl(serve, tmp_path):
    """Crawls a site, or a dict of pages, into tmp_path/out."""
    from crawls import run_crawl

    return lambda site, *args, **options: run_crawl(
        serve(site) if isinstance(site, dict) else site, tmp_path / "out", *args, **options
    )


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr("crawler.rules.retry.FIRST_BACK_OFF", 0.01)
    monkeypatch.setattr("crawler.engine.health.PATIENCE", 1.0)
    monkeypatch.setattr("crawler.engine.review.PATIENCE", 1.0)
    monkeypatch.setattr("crawler.engine.review.FIRST_WAIT", 0.02)
