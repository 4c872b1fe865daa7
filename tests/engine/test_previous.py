import pytest
from bad_nights import article, dates_in, tree_of_articles
from crawls import locs_in
from loopback import html, moved

import crawler

pytestmark = pytest.mark.usefixtures("quick_retries")


@pytest.fixture(params=["state", "no state"])
def state(request, tmp_path):
    return tmp_path / "state.db" if request.param == "state" else None


@pytest.mark.parametrize("public_url", [None, "https://example.com/"])
def test_real_changes_are_published_and_accounted_for(serve, crawl, state, public_url):
    site = serve(tree_of_articles(43))
    first = crawl(site, state=state, public_url=public_url).summary
    assert (first.added, first.removed) == (None, None)
    site.pages |= {
        "/p/6": article(6, "/new", "/p/37", "/p/38", "/p/39", "/p/40", "/p/41"),
        "/p/37": html(status=410),
        "/p/38": article(38, head='<meta name="robots" content="noindex">'),
        "/p/39": moved("/moved"),
        "/moved": article(39),
        "/new": article("new"),
    }
    summary, root = crawl(site, state=state, public_url=public_url).summary, public_url or site.url
    assert (summary.complete, summary.added) == (True, [root + "moved", root + "new"])
    numbers = {"broken": 37, "noindex": 38, "redirect": 39, "unlinked": 42}
    assert summary.removed == {reason: [f"{root}p/{number}"] for reason, number in numbers.items()}


@pytest.mark.parametrize(
    ("status", "target", "is_loss"), [(301, "/q/{}", False), (302, "/q/{}", True), (301, "/", True)]
)
def test_a_move_is_no_loss_if_it_is_for_good_and_to_an_address_of_its_own(serve, crawl, state, status, target, is_loss):
    site = serve(tree_of_articles(20))
    crawl(site, state=state)
    site.pages = tree_of_articles(20, "/q/{}") | {f"/p/{n}": moved(target.format(n), status) for n in range(1, 20)}
    if is_loss:
        with pytest.raises(crawler.CrawlFailed, match="lose 19 of its 20"):
            crawl(site, state=state)
    else:
        assert len(crawl(site, state=state).summary.removed["redirect"]) == 19


def test_junk_that_was_listed_leaves_without_force(serve, crawl, tmp_path):
    views = [f"/p/{number}?sort={way}" for number in (1, 2, 3) for way in "abc"]
    site = serve({"/": article(0, "/p/1", "/p/2", "/p/3")})
    for number in (1, 2, 3):
        own = [view for view in views if view.startswith(f"/p/{number}")]
        site.pages |= dict.fromkeys([f"/p/{number}", *own], article(number, *own))
    crawler.build([site.origin + path for path in site.pages], tmp_path / "out")
    outcome = crawl(site)
    assert outcome.listed == {"/", "/p/1", "/p/2", "/p/3"}
    assert sum(map(len, outcome.summary.removed.values())) == 9


def test_sorted_pages_of_a_list_with_cart_links_are_not_added(serve, crawl):
    def shelf(hit):
        number = int(hit.target.partition("page=")[2][:1] or 1)
        page, order = f"page={number}&" * (number > 1), "sort=a" * ("sort=" in hit.target)
        items = range(number * 10, number * 10 + 10)
        links = [f"/p/{item}" for item in items] + [f"/shelf?{page}add={item}" for item in items]
        return article(f"shelf {number}", *links, "/shelf?sort=a", f"/shelf?page=2&{order}".rstrip("&"))

    products = {f"/p/{number}": article(number) for number in range(10, 30)}
    site = serve({"/": article("home", "/shelf"), **products})
    site.pages["*"] = lambda hit: shelf(hit) if hit.target.startswith("/shelf") else html(status=404)
    assert crawl(site).listed == {"/", "/shelf", "/shelf?page=2", *products}


def test_pages_that_have_all_turned_into_one_are_no_junk(serve, crawl, tmp_path):
    site = serve(tree_of_articles(20, "/item?id={}", links=20))
    crawl(site, state=tmp_path / "state.db")
    site.pages |= dict.fromkeys(set(site.pages) - {"/"}, article("Please sign in"))
    with pytest.raises(crawler.CrawlFailed, match="would lose"):
        crawl(site, state=tmp_path / "state.db")
    assert list(dates_in(tmp_path / "out").values()) == [None] * 20


@pytest.mark.parametrize("left", [["/"], []])
def test_another_host_is_guarded_and_published_by_itself(serve, crawl, tmp_path, state, left):
    other = serve(tree_of_articles(10))
    site = serve({"/": article("home", other.url)})
    options = {"state": state, "host": other.origin.removeprefix("http://")}
    crawl(site, **options)
    site.pages |= {"/": article("home", other.url, "/new"), "/new": article("new")}
    other.pages = {path: other.pages[path] for path in left}
    summary = crawler.crawl(site.url, tmp_path / "out", processes=0, **options)
    (folder,) = (tmp_path / "out" / "hosts").iterdir()
    assert (summary.unpublished, summary.complete) == ([other.origin], False)
    assert (len(locs_in(tmp_path / "out")), len(locs_in(folder))) == (2, 10)


def test_a_bad_night_of_another_host_costs_only_its_own_update(serve, crawl, tmp_path, state):
    other = serve(tree_of_articles(30))
    site = serve({"/": article("home", other.url)})
    options = {"state": state, "host": other.origin.removeprefix("http://")}
    crawl(site, **options)
    site.pages |= {"/": article("home", other.url, "/new"), "/new": article("new")}
    pages, other.hits = other.pages, []
    other.pages = {
        "*": lambda hit: pages.get(hit.target, html(status=404)) if len(other.hits) < 28 else article("Sorry")
    }
    summary = crawler.crawl(site.url, tmp_path / "out", processes=0, **options)
    (folder,) = (tmp_path / "out" / "hosts").iterdir()
    assert (summary.unpublished, len(locs_in(tmp_path / "out"))) == ([other.origin], 2)
    other.pages = pages
    crawl(site, **options)
    assert list(dates_in(folder).values()) == [None] * 30


def test_list_only_crawls_everything_and_sections_are_counted(serve, crawl, tmp_path):
    outcome = crawl(tree_of_articles(30), list_only=["/p/1*", "/p/2*"], section="ones=/p/1*")
    assert outcome.listed == {f"/p/{number}" for number in (1, 2, *range(10, 30))}
    assert outcome.summary.sections == {"ones": 11, "": 11}
    assert (tmp_path / "out" / "sitemap-ones-1.xml.gz").exists()
