"""The rules together, on whole sites. Set CRAWLER_SEEDS to try more of them."""

import os
import random

import pytest
from composed_sites import ComposedSite
from crawls import locs_in
from site_parts import PARTS

import crawler

SEEDS = int(os.environ.get("CRAWLER_SEEDS", "7"))
MOST_JUNK_REQUESTS = 1500  # for each part


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_honest_page_and_an_end(serve, tmp_path, monkeypatch, seed):
    if seed % 2:  # as on a large site, where most pages are not read
        monkeypatch.setattr("crawler.judge.novelty.WARM_UP_BYTES", 5000)
    order = random.Random(seed // 7).sample(PARTS, len(PARTS))
    builders = order[seed % 7 :: 7]  # seven seeds in a row have every part
    composed = ComposedSite(seed, builders)
    site = serve({"*": composed.answer})
    crawler.crawl(site.url, tmp_path, processes=0)
    assert composed.faults({loc.removeprefix(site.origin) for loc in locs_in(tmp_path)}) == {}, str(composed)
    assert len(site.hits) < 1.3 * len(composed.pages) + MOST_JUNK_REQUESTS * len(builders)
