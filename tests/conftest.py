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
