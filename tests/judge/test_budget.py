"""Endless sets of URLs end, and honest ones of the same shape are crawled whole."""

import itertools
from datetime import date, timedelta
from urllib.parse import parse_qsl

import pytest
from crawls import canonical, leaves, locs_in, prose, run_crawl
from loopback import Reply, html, moved
from site_parts import text

import crawler


def test_daily_calendar_in_another_language_is_cut(crawl):
    def day(hit):
        today = date.fromisoformat(hit.target[5:])
        name = "lundi mardi mercredi jeudi vendredi samedi dimanche".split()[today.weekday()]
        return html(*(f"/day/{today + timedelta(step)}" for step in (-1, 1)), body=f"{name} {today:%d %B %Y}: rien")

    summary = crawl({"/": html("/day/2024-01-01"), "*": day}).summary
    assert summary.listed < 500
    assert list(summary.traps) == ["/day*"]


def test_calendar_with_day_pages_ends(crawl):
    def page(hit):
        year, month, *day = map(int, hit.target[3:].split("/"))
        near = (divmod(year * 12 + month - 1 + step, 12) for step in (-1, 1))
        return html() if day else html(*(f"/c/{y}/{m + 1}" for y, m in near), f"{hit.target}/1", body=f"{month}/{year}")

    summary = crawl({"/": html("/c/2024/1"), "*": page}).summary
    assert summary.traps
    assert summary.listed < 1500


@pytest.mark.parametrize("way", ["redirect", "canonical", "login"])
def test_calendar_is_cut_whatever_lies_between_its_pages(crawl, way):
    def day(hit):
        today = date.fromisoformat(hit.target.strip("/d"))
        if way == "redirect" and not hit.target.endswith("/"):
            return moved(hit.target + "/")
        head = canonical(f"/d/{today:%Y%m%d}/") if way == "canonical" else ""
        more = [f"/login?next={today:%Y%m%d}"] if way == "login" else []
        return html(f"/d/{today - timedelta(1):%Y%m%d}", *more, head=head, body=f"{today:%Y年%m月%d日}")

    summary = crawl({"/": html("/d/19900601"), "*": day}, exclude="/login*", max_pages=1000).summary
    assert (bool(summary.traps), summary.limit_reached) == (True, False)


@pytest.mark.parametrize(
    "body", [lambda n: f"2024年3月5日{chr(0x4E00 + n)}新闻", lambda n: f'Photo {n}<img src="/IMG_{4000 + n}.jpg">']
)
def test_chains_without_spaces_or_of_photos_are_not_cut(crawl, body):
    pages = {f"/p/{n}": html(f"/p/{min(n + 1, 249)}", body=body(n)) for n in range(250)}
    assert len(crawl(pages | {"/": html("/p/0")}).listed) == 251


def test_a_catalogue_that_only_drills_down_is_not_cut(crawl):
    def level(hit):
        if hit.target.startswith("/part/"):
            return html(body=prose(hit.target.removeprefix("/part/")))
        names = ["make", "year", "model", "engine"][hit.target.count("=") :]
        if not names:
            return html("/part/" + "".join(filter(str.isdigit, hit.target)))
        joint = "&" if "?" in hit.target else "?"
        return html(*(f"{hit.target}{joint}{name}={value}" for name in names[:1] for value in range(4)))

    assert sum(path.startswith("/part/") for path in crawl({"*": level}).listed) == 4**4


def test_catch_all_page_with_relative_links_is_cut(crawl):
    summary = crawl({"*": html("about/", "news/", "shop/", "team/", "jobs/")}).summary
    assert summary.traps
    assert summary.listed <= 1 + 5


@pytest.mark.parametrize("spell", [lambda on: "&".join(f"f={v}" for v in on), lambda on: "f=" + ",".join(on)])
def test_filters_are_cut_but_their_products_are_listed(crawl, spell):
    def shop(hit):
        if not hit.target.startswith("/shop"):
            return Reply(status=404)
        on = {value for _, values in parse_qsl(hit.target.partition("?")[2]) for value in values.split(",")}
        return html(*(f"/item/{v}" for v in on), *(f"/shop?{spell(sorted({*on, v}))}" for v in "abcdefghijklmnop"))

    items = leaves(*(f"/item/{value}" for value in "abcdefghijklmnop"))
    outcome = crawl({"/": html("/shop"), "*": shop, **items})
    assert outcome.listed == {"/", "/shop", *items}
    assert outcome.summary.requests < 1000


@pytest.mark.parametrize("processes", [0, 1])
def test_a_link_cut_in_a_trap_is_listed_when_a_sound_page_has_it(serve, tmp_path, processes):
    pages, hidden = {"/": html("/s/", "/w/a"), "*": html("d/", "x")}, "/s/d/d/x"
    steps = "abcdefghijkl"  # a long way round, so that the trap comes first
    pages |= {f"/w/{step}": html(f"/w/{after}") for step, after in itertools.pairwise(steps)}
    site = serve(pages | {"/w/l": html(hidden, body=prose(1)), hidden: html(body=prose(2))})
    crawler.crawl(site.url, tmp_path, processes=processes)  # with no handler, workers report only new links
    assert site.origin + hidden in locs_in(tmp_path)


def test_honest_pagination_and_catalogues_are_never_cut(crawl):
    pages = {"/": html("/list?page=0", "/cat?a=0&b=0&c=0", "/ch/0")}
    for n in range(300):
        pages[f"/list?page={n}"] = html(f"/post/{n}", f"/list?page={min(n + 1, 299)}", body=f"Page {n}")
        pages[f"/post/{n}"] = html(body=prose(1000 + n))
        pages[f"/ch/{n}"] = html(f"/ch/{min(n + 1, 299)}", body=prose(n))
    for a, b, c in itertools.product(range(6), repeat=3):
        near = [((a + 1) % 6, b, c), (a, (b + 1) % 6, c), (a, b, (c + 1) % 6)]
        links = ("/cat?a={}&b={}&c={}".format(*each) for each in near)
        pages[f"/cat?a={a}&b={b}&c={c}"] = html(*links, body=prose(f"9{a}{b}{c}"))
    assert crawl(pages).listed == set(pages)


def test_a_folder_that_holds_itself_loses_none_of_its_pages(serve, tmp_path):
    def folder(hit):
        name = hit.target.rpartition("/")[2]
        if not hit.target.startswith("/d/") or len(name) > 1:
            return Reply(status=404)
        return html(body=text(name, 20)) if name else html(*"abcdefghij", "loop/", body=text("index"))

    listed = run_crawl(serve({"/": html("/d/"), "*": folder}), tmp_path).listed
    assert listed == {"/", "/d/", *(f"/d/{name}" for name in "abcdefghij")}
