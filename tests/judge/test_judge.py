"""The rules together, on whole sites. Set CRAWLER_SEEDS to try more of them."""

import itertools
import os
import random
import re
from html import unescape

import pytest
from composed_sites import ComposedSite
from crawls import locs_in, run_crawl
from site_parts import PARTS, forum, numbered_pages, pager

import crawler

SEEDS = int(os.environ.get("CRAWLER_SEEDS", "7"))
MOST_JUNK_REQUESTS = 1500  # for each part


@pytest.mark.parametrize("seed", range(SEEDS))
def test_every_honest_page_and_an_end(serve, tmp_path, monkeypatch, seed):
    if seed % 2:  # as on a large site, where most pages are not read
        monkeypatch.setattr("crawler.judge.novelty.WARM_UP_BYTES", 5000)
        monkeypatch.setattr("crawler.judge.records._MEMORY_BYTES", 200_000)  # and most answers wait on disk
    order = random.Random(seed // 7).sample(PARTS, len(PARTS))
    builders = order[seed % 7 :: 7]  # seven seeds in a row have every part
    composed = ComposedSite(seed, builders)
    site = serve({"*": composed.answer})
    crawler.crawl(site.url, tmp_path, processes=0)
    assert composed.faults({loc.removeprefix(site.origin) for loc in locs_in(tmp_path)}) == {}, str(composed)
    assert len(site.hits) < 1.3 * len(composed.pages) + MOST_JUNK_REQUESTS * len(builders)


class OwnAnalyzer:
    """Gives the crawl no tree, as an analyzer that does not subclass ours."""

    def analyze(self, url, html):
        return crawler.Analysis(links=[unescape(href) for href in re.findall('<a href="(.*?)"', html)])


@pytest.fixture
def mixed_site(serve):
    composed = ComposedSite(3, [pager, forum, numbered_pages], "unmarked", "200")
    return composed, serve({"*": composed.answer})


@pytest.mark.parametrize("options", [{"max_depth": 50}, {"max_pages": 5000}, {"analyzer": OwnAnalyzer()}])
def test_options_leave_the_verdicts_alone(mixed_site, tmp_path, options):
    composed, site = mixed_site
    assert composed.faults(run_crawl(site, tmp_path, **options).listed) == {}


def test_a_resumed_crawl_and_a_recrawl_list_the_same(mixed_site, tmp_path):
    composed, site = mixed_site
    out, state, crawled = tmp_path / "out", tmp_path / "state", itertools.count()

    def interrupt(_):
        if next(crawled) == 60:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        crawler.crawl(site.url, out, state=state, processes=0, on={crawler.PageCrawled: interrupt})
    resumed, again = (run_crawl(site, out, state=state) for _ in range(2))
    assert composed.faults(resumed.listed) == {}
    assert again.listed == resumed.listed
    assert not any(again.summary.changes.values())
