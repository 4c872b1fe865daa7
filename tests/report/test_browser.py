"""The HTML report in Chromium and in Firefox: of a real crawl, of made-up pages, and at its row limit."""

import csv
import io

import browsers
import pytest
from crawls import canonical
from loopback import Reply, Site, cli, html, moved, plain
from reports import SITE, Written, page

from crawler.reasons import Reason
from crawler.report import webpage
from crawler.results import Page, Pattern

MARKUP = "</script><img src=/pixel onerror=alert(1)>"
FORMULA = '=HYPERLINK("x"), twice'
LONG = "/long/" + "x" * 1900
HOME_LINKS = f"/docs/ /old /private /hidden /copy /twin-a /twin-b /loop /caf%C3%A9 /markup /gone /about-us {LONG}"
NEWS = [f"/news/story-{letter}{other}" for letter in "abcdefghijklm" for other in "abcdefghij"]
PAGES = {
    "/robots.txt": plain("User-agent: *\nDisallow: /private"),
    "/": html(*HOME_LINKS.split(), head="<title>Home</title>", body="Welcome"),
    "/docs/": html("/docs/big", "/gone?utm_source=docs", "/docs/draft", *NEWS, head="<title>Manual</title>"),
    "/docs/big": html("/to-gone", head="<title>Every option</title>", body="words " * 2000),
    "/docs/draft": html(head='<meta name="robots" content="noindex">', body="Not yet"),
    "/to-gone": moved("/gone"),
    "/old": moved("/older"),
    "/older": moved("/docs/", 302),
    "/loop": moved("/loop-back"),
    "/loop-back": moved("/loop"),
    "/hidden": html(head='<meta name="robots" content="noindex">', body="Secret"),
    "/copy": html(head=canonical("/hidden"), body="Secret too"),
    "/twin-a": html(head="<title>Twin</title>", body="Alike"),
    "/twin-b": html(head="<title>Twin</title>", body="Alike"),
    "/caf%C3%A9": html(head="<title>Coffee</title>", body="Beans"),
    "/markup": html(head=f"<title>{MARKUP}</title>", body="Tags"),
    "/about-us": html(head=f"<title>{FORMULA}</title>", body="Who we are"),
    "/gone": Reply(status=404),
    LONG: html(body="Far"),
    **{path: html("/gone", head=f"<title>{path}</title>", body=f"About {path[-2:]}") for path in NEWS},
}


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    with getattr(browsers, request.param)(tmp_path_factory.mktemp(request.param)) as started:
        yield started


@pytest.fixture
def show(browser):
    """Opens a report. The test fails if a script throws, or if the page asks for anything."""
    yield browser.open
    assert browser.errors() == ""


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    site, folder = Site(PAGES), tmp_path_factory.mktemp("crawl")
    run = cli("crawl", site.url, "-o", folder, "--report", folder / "r.html")
    site.stop()
    assert run.returncode == 0, run.stderr
    return folder / "r.html"


@pytest.fixture
def tab(show, crawled):
    return show(crawled)


def addresses(tab):
    return tab.texts("tbody .address")


def ask(tab, query):
    tab.paste("#search", query)
    return tab.text("#answer")


def view(tab, name):
    tab.click(f"#tab-{name}")
    return tab.texts(".items > li")


def saved(tab):
    return list(csv.DictReader(io.StringIO(tab.download("#save"), newline="")))


def test_it_opens_with_the_verdict_and_what_to_fix(tab):
    assert tab.text("h1") == "139 URLs in the sitemap"
    assert "broken link" in tab.texts("#fixes li")[0]
    assert tab.texts("#outcomes .bar")[0] == "listed 139"
    tab.click("#fixes button")
    assert tab.text("[aria-selected=true]").startswith("Broken links")


def test_outcome_folder_and_search_combine(tab):
    for query, found in [("OPTION every", ["/docs/big"]), ("café", ["/café"]), ("no such words", []), ("", None)]:
        assert ask(tab, query) == ""
        assert found is None or addresses(tab) == found
    tab.click_on("#outcomes .bar", "noindex")
    assert addresses(tab) == ["/hidden", "/docs/draft"]
    tab.click_on("#folders .bar", "docs/")
    assert addresses(tab) == ["/docs/draft"]
    assert (ask(tab, "/about-us").startswith("It is in the sitemap."), addresses(tab)) == (True, [])
    tab.click("#unfilter")
    assert addresses(tab) == ["/about-us"]


def test_why_is_this_url_missing(tab):
    for query, answer in [
        ("/private", "Left out. Banned by robots.txt."),
        ("/café#menu", "It is in the sitemap"),
        ("/old", "Redirects to /older 302 redirect → /docs/ listed"),
        ("/docs/big", "How it was found / → /docs/ → /docs/big"),
        ("docs/big", "It is in the sitemap"),
        ("/Docs", "another spelling: /docs/ listed"),
        ("/about-us.html", "another spelling: /about-us listed It is in the sitemap."),
        ("/about", "Never discovered. No page that the crawl read links to /about "),
        ("/about-us?page=2", "similar addresses: /about-us"),
        ("/private/plans", "above it is left out too: /private robots-txt"),
        ("https://other.example/", "not on the crawled site"),
    ]:
        assert answer in ask(tab, query)
    ask(tab, "/about")
    assert addresses(tab) == ["/about-us"]


def test_the_address_keeps_the_state(tab, crawled):
    def state():
        return tab.text("[aria-selected=true]"), tab.text("#range"), addresses(tab), tab.text(".opened")

    start = state()
    tab.click_on("#folders .bar", "news/")
    tab.click_on("#outcomes .bar", "listed")
    tab.click("#search")
    tab.write("story")
    for _ in range(2):
        tab.click_on("th button", "URL")
    tab.click("#next")
    tab.click(".address")
    chosen = state()
    assert chosen[1:3] == ("51\N{EN DASH}100 of 130", NEWS[::-1][50:100])
    assert "It is in the sitemap" in chosen[3]
    link = tab.run("return location.hash")
    tab.reload()
    assert state() == chosen
    for _ in range(6):  # the five keys of the search are one step
        tab.back()
    assert state() == start
    tab.open(crawled, link)
    assert (state(), tab.run("return document.querySelector('#search').value")) == (chosen, "story")
    tab.open(crawled, "#view=x&sort=constructor&page=-3&outcome=y&open=z&open=9+%")
    assert state() == start


def test_an_opened_list_stays_open(tab):
    tab.click("#tab-broken")
    tab.click(".items .more")
    pages = tab.texts(".items > li:first-child .members li")
    assert len(pages) == 133
    assert "/docs/big links to /to-gone" in pages
    tab.click_on(".members .url", "story-mj")
    assert addresses(tab) == ["/news/story-mj"]
    tab.back()
    assert tab.texts(".items > li:first-child .members li") == pages
    tab.reload()
    assert tab.texts(".items > li:first-child .members li") == pages


def test_each_view(tab):
    assert view(tab, "broken")[0].startswith("/gone 404 broken linked from 133 pages")
    chains = view(tab, "redirects")
    assert "/old 301 → /older 302 → /docs/ listed 2 hops, linked from 1 page /" in chains
    assert sum("loop-back" in chain for chain in chains) == 1
    [conflict] = view(tab, "canonicals")
    assert conflict.startswith("/hidden noindex the canonical of 1 page") and conflict.endswith("/copy canonical")
    [twins] = view(tab, "duplicates")
    assert all(part in twins for part in ("Twin 2 URLs", "/twin-a", "/twin-b"))
    assert len(view(tab, "slowest")) == 25


def test_every_view_is_searched_and_saved(tab):
    ask(tab, "hyperlink")
    assert [row["title"] for row in saved(tab)] == ["'" + FORMULA]
    tab.click("#tab-broken")
    assert sum(row["url"].endswith("/gone") for row in saved(tab)) == 133
    ask(tab, "docs/big")
    [row] = saved(tab)
    assert [row[name].split("/", 3)[3] for name in ("url", "page", "holds")] == ["gone", "docs/big", "to-gone"]
    for name, word in [("redirects", "older"), ("canonicals", "copy"), ("duplicates", "twin-b"), ("slowest", "listed")]:
        tab.click(f"#tab-{name}")
        ask(tab, word)
        assert word in ",".join(saved(tab)[-1].values())
        ask(tab, "nothing-like-it")
        assert tab.texts(".items > li") == []


def test_markup_stays_text(tab):
    ask(tab, "onerror")
    assert tab.texts("td.title-cell") == [MARKUP]
    assert tab.run("return document.images.length") == 0


def test_keyboard(tab):
    def tab_to(selector):
        for _ in range(20):
            tab.press("Tab")
            if tab.texts(f"{selector}:focus"):
                return tab.press("Enter")
        pytest.fail(f"Tab does not reach {selector}")

    tab.press("/")
    tab.write("noindex")
    tab_to(".address")
    assert "Marked noindex" in tab.text(".opened")
    tab.click("#tab-urls")
    tab.press("ArrowRight")
    assert tab.text("[aria-selected=true]:focus").startswith("Broken links")
    tab_to(".more")
    tab_to(".members li:nth-child(6) .url")
    assert (len(tab.texts("#search:focus")), tab.text("#answer")[:21]) == (1, "It is in the sitemap.")


def test_at_320_pixels_nothing_sticks_out_and_no_row_is_tall(show, crawled):
    tab = show(crawled, width=320)
    overflow = "return document.documentElement.scrollWidth - document.documentElement.clientWidth"
    for name in tab.run("return [...document.querySelectorAll('[role=tab]')].map((tab) => tab.id).reverse()"):
        tab.click(f"#{name}")
        assert tab.run(overflow) == 0
    ask(tab, LONG)
    assert tab.run(overflow) == 0
    assert tab.run("return document.querySelector('tbody tr').offsetHeight") < 200
    assert tab.run("return document.querySelector('#answer').offsetHeight") < 500


def test_the_theme_switches(tab):
    background = "return getComputedStyle(document.body).backgroundColor"
    before = tab.run(background)
    tab.click("#theme")
    assert tab.run(background) != before


def test_paths_are_readable_but_cannot_be_disguised(show, tmp_path):
    disguised = ["/a%E2%80%AEb", "/a%E2%80%8Bb", "/a%E2%88%95b", "/a%C2%A0b", "/a%2Fb", "/a%E3%85%A4b", "/a%FF%E9"]
    tab = show(Written(tmp_path, map(page, ["/%E6%97%A5%E6%9C%AC", "/%D7%90/%D7%91", *disguised])).path)
    assert addresses(tab) == ["/日本", "/\N{HEBREW LETTER ALEF}/\N{HEBREW LETTER BET}", *disguised]
    first, second = tab.run("return [...document.querySelectorAll('tr:nth-child(2) bdi')].map((e) => e.offsetLeft)")
    assert first < second


def test_an_answer_gives_evidence_then_the_fix_then_the_option(show, tmp_path):
    tab = show(Written(tmp_path, [page("/a", Reason.NOINDEX, detail="X-Robots-Tag: noindex")]).path)
    answer = ask(tab, "/a")
    assert answer.index("X-Robots-Tag: noindex") < answer.index("remove noindex") < answer.index("--ignore-noindex")


def test_the_public_address_in_any_form(show, tmp_path):
    scopes = {"scope": "https://public.example/shop/", "crawled_scope": SITE + "/stage/"}
    tab = show(Written(tmp_path, [page("/stage/"), page("/stage/a", Reason.NOINDEX)], **scopes).path)
    hosts = ["https://public.example", "http://www.public.example", "public.example", "WWW.Public.example", ""]
    for query in [*(f"{host}/shop/a" for host in hosts), "a.html", "/stage/a", "shop.example/stage/a"]:
        assert ("Left out. Marked noindex" in ask(tab, query), addresses(tab)) == (True, ["/stage/a"])
    answer = ask(tab, "/a")
    assert answer.startswith("Outside the start folder") and "Did you mean /stage/a noindex" in answer
    assert ask(tab, "public.example/shop").startswith("It is in the sitemap")
    assert ask(tab, "public.example/shop/b").startswith("Never discovered")
    for query in (SITE + "/blog/x", "public.example/blog/x"):
        assert ask(tab, query).startswith("Outside the start folder")


def test_patterns_sections_and_changes(show, tmp_path):
    pages = [page("/new"), page("/hidden", Reason.NOINDEX), page("/x/cal/1", Reason.TRAP, pattern="/x/cal/*")]
    pages += [page("/cal/1", Reason.TRAP, pattern="/cal/*")]
    patterns = [Pattern(name, Reason.TRAP, f"--trust '{name}'", "", 1, 40) for name in ("/cal/*", "/x/cal/*")]
    changes = {"added": [SITE + "/new"], "removed": {"noindex": [SITE + "/hidden"], "unlinked": [SITE + "/lost"]}}
    tab = show(Written(tmp_path, pages, patterns=patterns, sections={"news": 1, "": 0}, **changes).path)
    assert tab.texts("#sections .bar") == ["news 1", "(the rest) 0"]
    assert "--trust '/cal/*'" in ask(tab, "/cal/1")
    assert "It was removed" in ask(tab, "/lost")
    calendar, _ = view(tab, "patterns")
    assert calendar.startswith("/cal/* trap 1 URL left out, at a cost of 40 requests")
    assert calendar.endswith("overrides the rule. /cal/1 trap")
    tab.click("#tab-changes")
    assert [tuple(row.values()) for row in saved(tab)] == [
        ("removed", "noindex", SITE + "/hidden"), ("removed", "unlinked", SITE + "/lost"), ("added", "", SITE + "/new"),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("summary", "label", "said", "unsaid"),
    [
        ({"error": "interrupted"}, "indexable", "The run ended before", "links to"),
        ({"error": "the guard refused", "crawl_ended": True}, "indexable", "Never discovered", "ended"),
        ({"skipped": {Reason.TOO_DEEP: 1}, "limit_reached": True}, "listed", "--max-depth", "--max-pages"),
    ],
)
def test_a_run_that_fell_short_says_how(show, tmp_path, summary, label, said, unsaid):
    tab = show(Written(tmp_path, [page("/")], **summary).path)
    assert tab.texts("td.label-cell") == [label]
    answer = ask(tab, "/other")
    assert (said in answer, unsaid in answer) == (True, False)


def test_a_crawl_that_found_nothing(show, tmp_path):
    tab = show(Written(tmp_path, [], scope="", error="the certificate has expired", hints=["Try --insecure."]).path)
    assert tab.texts("h1, #explanation, #fixes li") == [
        "No sitemap was published",
        "the certificate has expired",
        "Hint Try --insecure.",
    ]


def test_an_audit_opens_on_its_findings_the_worst_first(show, tmp_path):
    pages = [(page("/a"), "missing"), (page("/b"), "missing"), (page("/page/2"), "pager")]
    pages += [(page("/lone", found_in="sitemap"), "orphan")]
    tab = show(Written(tmp_path, pages, audit=True).path)
    assert tab.texts(".items > li > .head .badge") == ["orphan", "missing"]
    tab.click("#fixes button")
    assert (addresses(tab), tab.texts("td.finding-cell")) == (["/lone"], ["orphan"])
    assert "It comes from the published sitemap" in ask(tab, "/lone")
    assert view(tab, "notes")[0].endswith("/page/2 indexable")


def test_an_audit_that_failed_claims_no_agreement(show, tmp_path):
    tab = show(Written(tmp_path, [(page("/"), "")], audit=True, error="sitemap.xml: HTTP 404").path)
    assert ask(tab, "/").startswith("Indexable. How it was found")
    tab.click("#tab-findings")
    assert tab.text("#panel .empty") == "The audit did not finish, so nothing was compared."


def test_unchanged_and_kept_pages_and_a_redirect_to_itself(show, tmp_path):
    pages = [page("/same", status=304), page("/down", kept=True), page("/self", Reason.REDIRECT_LOOP, status=301)]
    tab = show(Written(tmp_path, pages, kept=1).path)
    assert tab.texts("td.label-cell") == ["listed", "kept", "redirect-loop"]
    assert ask(tab, "/down").startswith("Kept.")
    assert view(tab, "redirects")[0].startswith("/self 301 → /self 301 redirect-loop loop")


def test_past_the_row_limit(show, tmp_path, monkeypatch):
    monkeypatch.setattr(webpage, "MAX_ROWS", 2000)
    pages = [*(page(f"/{n}") for n in range(2004)), Page(SITE + "/last", reason=Reason.BROKEN, status=404)]
    tab = show(Written(tmp_path, pages).path)
    assert "leave out 5 listed" in tab.text("#omitted")
    tab.click_on("th button", "Status")
    assert addresses(tab)[0] == "/last"
    assert tab.run("return document.querySelectorAll('*').length") < 1000
    assert "Not in this table" in ask(tab, "/2003")
