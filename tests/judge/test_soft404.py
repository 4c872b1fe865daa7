"""A page that says what a made-up address says is a broken link, everywhere."""

import pytest
from crawls import run_crawl
from loopback import Reply, cli, html, moved, plain
from site_parts import text

from crawler.judge.soft404 import MADE_UP_NAME

PAGES = {"/": html("/a", "/gone", body=text("home")), "/a": html(body=text("a"))}


def not_found(hit):
    return html("/", head="<title>Oops</title>", body=f"<p>We have no {hit.target} here.</p>")


def made_up(site):
    return [hit.target for hit in site.hits if MADE_UP_NAME in hit.target]


@pytest.mark.parametrize("missing", [not_found, PAGES["/"], moved("/error", 302)])
def test_it_fails_the_run_and_the_made_up_address_is_in_no_output(serve, tmp_path, missing):
    site = serve(PAGES | {"*": missing, "/error": not_found})
    reports = [word for kind in ("html", "csv") for word in ("--report", tmp_path / f"report.{kind}")]
    files = ("-o", tmp_path / "out", "--state", tmp_path / "state", *reports)
    result = cli("crawl", site.url, "--fail-on", "broken-links", *files)
    assert result.returncode == 1, result.stderr
    assert "soft-404" in (tmp_path / "report.csv").read_text()
    assert made_up(site)
    assert MADE_UP_NAME not in result.stdout + result.stderr
    assert not [
        file.name for file in tmp_path.rglob("*") if file.is_file() and MADE_UP_NAME.encode() in file.read_bytes()
    ]


@pytest.mark.parametrize("command", [("audit", ""), ("check", "sitemap.xml", "--live")])
def test_it_is_a_fault_in_a_published_sitemap(serve, command):
    entries = "".join(f"<url><loc>{{origin}}{path}</loc></url>" for path in ("/", "/a", "/gone"))
    sitemap = Reply(f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>', type="text/xml")
    site = serve(PAGES | {"/sitemap.xml": sitemap, "*": not_found})
    result = cli(command[0], site.url + command[1], *command[2:])
    assert result.returncode == 1, result.stderr
    assert "/gone" in result.stdout + result.stderr
    assert MADE_UP_NAME not in result.stdout + result.stderr


def test_the_made_up_address_obeys_robots_txt(serve, tmp_path):
    site = serve(PAGES | {"/robots.txt": plain("User-agent: *\nDisallow: /crawler"), "*": not_found})
    run_crawl(site, tmp_path)
    assert made_up(site) == []


def test_the_made_up_address_stays_in_the_start_folder(serve, tmp_path):
    site = serve({"/docs/": html("gone", body=text("docs")), "*": not_found})
    assert run_crawl(site, tmp_path, "/docs/").reasons["/docs/gone"] == "soft-404"
    assert made_up(site) == [f"/docs/{MADE_UP_NAME}"]


def test_a_page_of_links_is_not_taken_for_another(serve, tmp_path):
    site = serve({"/": html("/hub", body=text("home")), "/hub": html("/a"), "/a": PAGES["/a"], "*": html("/")})
    assert run_crawl(site, tmp_path).listed == {"/", "/hub", "/a"}
