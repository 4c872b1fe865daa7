import os
import random

import pytest
from bad_nights import FAULTS, Nights, article, dates_in, tree_of_articles
from loopback import moved

import crawler

pytestmark = pytest.mark.usefixtures("quick_retries")
SEEDS = range(*map(int, os.environ.get("BAD_NIGHT_SEEDS", "0:32").split(":")))


@pytest.fixture(autouse=True)
def little_patience(quick_retries, monkeypatch):
    monkeypatch.setattr("crawler.engine.second_look.PATIENCE", 0.3)
    monkeypatch.setattr("crawler.engine.health.PATIENCE", 0.3)
    monkeypatch.setattr("crawler.engine.health.PATIENCE_WHEN_THROTTLED", 0.3)


class Cron:
    """Runs one command night after night."""

    def __init__(self, serve, folder, pages, robots="", has_state=False, has_etags=False, **options):
        self.nights, self._out = Nights(pages, robots, has_etags), folder / "out"
        self._site = serve(self.nights.routes)
        self._options = {"processes": 0, "state": folder / "state.db" if has_state else None, **options}
        self.summary = None

    def run(self, *fault, **how):
        """The exit status."""
        self.nights.begin(*fault, **how)
        try:
            self.summary = crawler.crawl(self._site.url, self._out, **self._options)
        except crawler.CrawlFailed as failure:
            self.summary = failure.summary
            return 1
        return 0 if self.summary.complete else 3

    @property
    def published(self):
        return {loc.removeprefix(self._site.origin): date for loc, date in dates_in(self._out).items()}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_bad_night_gives_the_true_set_or_keeps_the_entries(serve, tmp_path, monkeypatch, seed):
    dice = random.Random(seed)
    size, has_state = dice.choice([20, 60, 150]), dice.random() < 0.5
    address, links = dice.choice(["/p/{}", "/p/{}", "/item?id={}"]), dice.choice([2, 6, 6, 200])
    pages = tree_of_articles(size, address, links)
    truth = dict.fromkeys(pages)
    pages[address.format(1)].body += '<a href="/private">x</a><a href="/gone">x</a><a href="/old">x</a>'
    pages |= {"/private": article("private"), "/old": moved("/")}
    monkeypatch.setattr("crawler.judge.novelty.WARM_UP_BYTES", dice.choice([0, 10**6]))
    has_etags, revisit = dice.random() < 0.3, dice.choice([None, None, 3]) if has_state else None
    cron = Cron(serve, tmp_path, pages, "User-agent: *\nDisallow: /private", has_state, has_etags, revisit=revisit)
    assert (cron.run(), cron.published) == (0, truth)

    fault = sorted(FAULTS)[seed % len(FAULTS)]
    first = dice.choice([dice.randrange(4), dice.randrange(size // 4), dice.randrange(size + 8)])
    length, public = dice.choice([1, 2, 6, 30, 10**9, 10**9]), dice.choice([(), (), ("/", "/robots.txt")])
    status = cron.run(fault, first, length, public)
    night = f"{fault} {first=} {length=} {public=} {size=} {address} {links=} {has_state=} {revisit=} {status=}"
    assert truth.items() <= cron.published.items(), night
    assert status or cron.published == truth, night
    assert not any((cron.summary.changes or {}).values()) or status, night

    assert (cron.run(), cron.published) == (0, truth), night
    assert not (cron.summary.changes or {}).get("changed"), night


@pytest.mark.parametrize("fault", ["session", "challenge-200", "404", "maintenance", "maintenance-with-token"])
@pytest.mark.parametrize("length", [12, 10**9])
def test_a_first_run_gives_the_true_set_or_nothing(serve, tmp_path, fault, length):
    cron = Cron(serve, tmp_path, tree_of_articles(60))
    if cron.run(fault, 8, length) == 1:
        assert not (tmp_path / "out" / "sitemap.xml").exists()
    else:
        assert cron.published == dict.fromkeys(cron.nights.pages)


def test_a_fault_that_spares_the_start_page_and_ends_among_the_second_looks(serve, tmp_path):
    cron = Cron(serve, tmp_path, tree_of_articles(20, links=20), concurrency=1)
    cron.run()
    for length in range(22, 50, 3):
        status = cron.run("challenge-202", 1, length, public=("/", "/robots.txt"))
        assert cron.published == dict.fromkeys(cron.nights.pages), (length, status)


@pytest.mark.parametrize("has_state", [True, False])
def test_the_links_of_one_odd_answer_add_nothing(serve, tmp_path, has_state):
    cron = Cron(serve, tmp_path, tree_of_articles(20, links=20), has_state=has_state)
    cron.run()
    assert (cron.run("maintenance-with-links", 10, 1), cron.published) == (0, dict.fromkeys(cron.nights.pages))


@pytest.mark.parametrize("has_state", [True, False])
def test_a_good_night_takes_no_second_look(serve, tmp_path, has_state):
    cron = Cron(serve, tmp_path, tree_of_articles(60), has_state=has_state)
    cron.run()
    cron.nights.pages["/p/9"].body += "<p>One more line.</p>"
    assert cron.run() == 0
    assert len(cron.nights.requests) == len(set(cron.nights.requests))
