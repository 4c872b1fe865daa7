import threading

import pytest
from bad_nights import Nights, article, dates_in, tree_of_articles
from loopback import html

pytestmark = pytest.mark.usefixtures("quick_retries")


def test_revisit_asks_for_hubs_news_and_a_share_of_the_rest(serve, crawl, tmp_path):
    nights = Nights(tree_of_articles(111, links=10))
    site, hubs = serve(nights.routes), {"/", *(f"/p/{number}" for number in range(1, 11))}

    def night():
        nights.begin()
        return crawl(site, state=tmp_path / "state.db", revisit=5)

    night()
    nights.pages["/p/99"] = article("edited")
    seen = set()
    for _ in range(5):
        outcome = night()
        assert outcome.listed == set(nights.pages)
        assert hubs <= set(nights.requests)
        assert 78 <= outcome.summary.trusted <= 80
        seen.update(nights.requests)
        assert bool(outcome.pages["/p/99"].entry.lastmod) == ("/p/99" in seen)
    assert seen >= set(nights.pages)

    nights.pages |= {"/p/1": article(1, "/new", *(f"/p/{number}" for number in range(12, 21))), "/new": article("new")}
    summary = night().summary
    assert (summary.added, summary.removed) == ([site.url + "new"], {"unlinked": [site.url + "p/11"]})


def test_revisit_takes_no_broken_link_on_trust(serve, crawl, tmp_path):
    site = serve(tree_of_articles(50))
    missing = {path: site.pages.pop(path) for path in ("/p/47", "/p/48", "/p/49")}
    crawl(site, state=tmp_path / "state.db", revisit=50)
    site.pages |= missing
    assert crawl(site, state=tmp_path / "state.db", revisit=50).listed == set(site.pages)


@pytest.fixture
def window(serve, crawl, monkeypatch):
    """Runs a night whose --max-time is over after 40 requests, on a clock that only requests move."""
    nights = Nights(tree_of_articles(100))
    site = serve(nights.routes)

    def time_left(scheduler, job):
        return (46 if job[1].role.name == "PEEK" else 40) - len(nights.requests)

    def night(**options):
        nights.begin()
        with monkeypatch.context() as patch:
            patch.setattr("crawler.engine.scheduler.Scheduler._time_left", time_left)
            patch.setattr("crawler.engine.scheduler.Scheduler.batch_size", lambda *_: 1)
            outcome = crawl(site, max_time="1h", concurrency=1, **options)
        assert outcome.summary.complete
        return outcome

    night.nights, night.site = nights, site
    return night


@pytest.mark.parametrize("has_state", [True, False])
def test_first_runs_get_through_a_site_night_by_night(window, tmp_path, has_state):
    listed = set()
    for _ in range(3 if has_state else 5):
        before, listed = listed, window(state=tmp_path / "state.db" if has_state else None).listed
        assert before <= listed
    assert listed == set(window.nights.pages)
    assert set(dates_in(tmp_path / "out").values()) == {None}


def test_each_night_goes_on_where_the_last_one_stopped(window, crawl, tmp_path):
    state, pages = tmp_path / "state.db", set(window.nights.pages)
    crawl(window.site, state=state)
    requested = []
    for _ in range(9):
        assert window(state=state).listed == pages
        requested.append(set(window.nights.requests))
    for night in range(6):
        assert pages <= set().union(*requested[night : night + 4])


@pytest.mark.parametrize("processes", [0, 1])
@pytest.mark.parametrize("obstacle", ["no reply", "Retry-After"])
def test_max_time_does_not_wait_for_the_site(serve, crawl, obstacle, processes):
    site, release = serve(tree_of_articles(20)), threading.Event()
    crawl(site)
    busy = html(status=503, headers={"Retry-After": "100"})
    site.pages["/p/2"] = busy if obstacle == "Retry-After" else lambda hit: release.wait(100) and html()
    try:
        outcome = crawl(site, max_time=2, timeout=100, processes=processes)
    finally:
        release.set()
    assert (len(outcome.listed), outcome.summary.complete) == (20, True)
    assert outcome.summary.seconds < 50
