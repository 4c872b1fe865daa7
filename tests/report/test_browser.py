"""The HTML report in Chromium: of a real crawl, of an audit, and at its row limit."""

import shutil

import pytest
from loopback import Reply, Site, cli, html, moved, plain

from crawler.report import Report
from crawler.report.webpage import MAX_ROWS
from crawler.results import Page, Reason, Summary
from crawler.sitemap.entry import Entry

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
MARKUP = "</script><img src=/pixel onerror=alert(1)>"
HOME_LINKS = "/docs/ /old /private /hidden /copy /twin-a /twin-b /loop /a/a/a/a/ /caf%C3%A9 /markup /gone"
PAGES = {
    "/robots.txt": plain("User-agent: *\nDisallow: /private"),
    "/": html(*HOME_LINKS.split(), head="<title>Home</title>"),
    "/docs/": html("/docs/big", "/gone?utm_source=docs", head="<title>Manual</title>"),
    "/docs/big": html("/to-gone", head="<title>Every option</title>", body="words " * 2000),
    "/to-gone": moved("/gone"),
    "/old": moved("/older"),
    "/older": moved("/docs/", 302),
    "/loop": moved("/loop-back"),
    "/loop-back": moved("/loop"),
    "/hidden": html(head='<meta name="robots" content="noindex">'),
    "/copy": html(head='<link rel="canonical" href="/hidden">'),
    "/twin-a": html(head="<title>Twin</title>"),
    "/twin-b": html(head="<title>Twin</title>"),
    "/caf%C3%A9": html(head="<title>Coffee</title>"),
    "/markup": html(head=f"<title>{MARKUP}</title>"),
    "/gone": Reply(status=404),
}


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)


@pytest.fixture
def show(browser):
    """Opens a report. The test fails if the page logs anything or asks for anything but itself."""
    tab, noise = browser.new_page(), []
    tab.set_default_timeout(20_000)

    def open_report(path):
        tab.on("console", lambda message: noise.append(message.text))
        tab.on("pageerror", lambda error: noise.append(error.message))
        tab.on("request", lambda request: request.url == path.as_uri() or noise.append(request.url))
        tab.goto(path.as_uri())
        return tab

    yield open_report
    tab.close()
    assert noise == []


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


def texts(tab, selector):
    return [" ".join(text.split()) for text in tab.locator(selector).all_inner_texts()]


def addresses(tab):
    return texts(tab, "tbody .address")


def test_it_opens_with_the_verdict_and_what_to_fix(tab):
    assert tab.inner_text("h1") == "7 URLs in the sitemap"
    assert "broken link" in texts(tab, "#fixes li")[0]
    assert texts(tab, "#outcomes .bar")[0] == "listed 7"
    assert tab.get_attribute("#depths [role=img] >> nth=0", "aria-label") == "Depth 0: 1 listed, 0 skipped, 0 failed"
    tab.click("#fixes button >> nth=0")
    assert tab.get_attribute("#tab-broken", "aria-selected") == "true"


def test_search_and_filters(tab):
    for query, found in [("OPTION every", ["/docs/big"]), ("café", ["/caf%C3%A9"]), ("no such words", [])]:
        tab.fill("#search", query)
        assert addresses(tab) == found
    tab.click("#outcomes .bar:has-text('noindex')")
    assert addresses(tab) == ["/hidden"]
    tab.click("#sections .bar:has-text('docs/')")
    assert sorted(addresses(tab)) == ["/docs/", "/docs/big"]


def test_why_is_this_url_missing(tab):
    for query, answer in [
        ("/private", "Left out. Banned by robots.txt"),
        ("/café#menu", "It is in the sitemap"),
        ("/old", "Redirects to /older 302 redirect → /docs/ listed"),
        ("/docs/big", "Found by way of / → /docs/ → /docs/big"),
        ("/Docs", "another spelling: /docs/ listed"),
        ("/unlinked", "Never discovered."),
        ("/private/plans", "above it is left out too: /private robots-txt"),
        ("https://other.example/", "not on the crawled site"),
    ]:
        tab.fill("#search", query)
        assert answer in texts(tab, "#answer")[0]


def test_sort(tab):
    tab.click("th :text('Size')")
    assert addresses(tab)[0] == "/docs/big"
    for descending in (False, True):
        tab.click("th :text('URL')")
        assert addresses(tab) == sorted(addresses(tab), reverse=descending)


def test_each_view(tab):
    def view(name):
        tab.click(f"#tab-{name}")
        return texts(tab, ".items > li")

    assert "linked from 3 pages / /docs/ /docs/big" in view("broken")[0]
    chains = view("redirects")
    assert "/old 301 → /older 302 → /docs/ listed 2 hops Found on /" in chains
    assert sum("loop-back" in chain for chain in chains) == 1
    assert [text.split(" Neither")[0] for text in view("canonicals")] == ["/copy canonical → /hidden noindex"]
    [twins] = view("duplicates")
    assert all(part in twins for part in ("Twin 2 URLs", "/twin-a", "/twin-b"))
    [trap] = view("traps")
    assert "1 URL cut /a/a/a/a/ trap" in trap
    assert len(view("slowest")) == sum(path != "/robots.txt" for path in PAGES)


def test_markup_stays_text(tab):
    tab.fill("#search", "onerror")
    assert texts(tab, "td.title-cell") == [MARKUP]
    assert tab.locator("img").count() == 0


def test_keyboard(tab):
    tab.keyboard.press("/")
    tab.keyboard.type("noindex")
    while not tab.locator(".address:focus").count():
        tab.keyboard.press("Tab")
    tab.keyboard.press("Enter")
    assert "Marked noindex" in tab.inner_text(".opened")
    tab.focus("#tab-urls")
    tab.keyboard.press("ArrowLeft")
    assert texts(tab, "[aria-selected=true]:focus") == ["Slowest pages"]


def test_dark_and_narrow(tab):
    def background():
        return tab.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    tab.emulate_media(color_scheme="dark")
    assert background() != light
    tab.click("#theme")
    assert background() == light
    tab.set_viewport_size({"width": 360, "height": 700})
    for view in tab.locator("[role=tab]").all():
        view.click()
        assert tab.evaluate("document.documentElement.scrollWidth") == 360


def written(folder, pages, audit=False, **summary):
    with Report([str(folder / "r.html")], audit) as report:
        for page, finding in pages:
            report.add(page, finding)
        report.finish(Summary("https://shop.example/", **summary))
    return folder / "r.html"


def listed(name):
    url = f"https://shop.example/{name}"
    return Page(url, status=200, entry=Entry(url))


def test_a_crawl_that_found_nothing(show, tmp_path):
    tab = show(written(tmp_path, [], error="the certificate has expired", hints=["Try --insecure."]))
    assert texts(tab, "h1, #explanation, #fixes li") == [
        "No sitemap was published",
        "the certificate has expired",
        "Hint Try --insecure.",
    ]


def test_an_audit_opens_on_its_findings(show, tmp_path):
    tab = show(written(tmp_path, [(listed(""), ""), (listed("new"), "missing")], audit=True))
    assert texts(tab, ".items > li") == ["missing Indexable, but not in the published sitemap. 1 URL /new indexable"]
    tab.click("#fixes button")
    assert (addresses(tab), texts(tab, "td.finding-cell")) == (["/new"], ["missing"])


def test_unchanged_kept_and_renamed_pages(show, tmp_path):
    pages = [listed("same"), listed("down"), Page("https://shop.example/self", reason=Reason.REDIRECT_LOOP, status=301)]
    pages[0].status, pages[0].entry.loc, pages[1].status = 304, "https://public.example/shop/same", 503
    tab = show(written(tmp_path, [(page, "") for page in pages], kept=1))
    assert texts(tab, "td.label-cell") == ["listed", "kept", "redirect-loop"]
    tab.fill("#search", "https://public.example/shop/down")
    assert tab.inner_text("#answer").startswith("Kept.")
    tab.click("#tab-redirects")
    assert texts(tab, ".items > li") == ["/self 301 → /self 301 redirect-loop loop"]


def test_past_the_row_limit(show, tmp_path):
    pages = [*map(listed, range(MAX_ROWS + 4)), Page("https://shop.example/last", reason=Reason.BROKEN, status=404)]
    tab = show(written(tmp_path, ((page, "") for page in pages)))
    assert "leave out 5 listed" in tab.inner_text("#omitted")
    tab.click("text=Next")
    assert tab.inner_text("#range") == "51\N{EN DASH}100 of 100,000"
    tab.click("th :text('Status')")
    assert addresses(tab)[0] == "/last"
    tab.fill("#search", f"/{MAX_ROWS + 3}")
    assert "Not in this table" in tab.inner_text("#answer")
    assert tab.locator("*").count() < 1000
