"""`audit`, as a command and as a call."""

import json

import pytest
from crawls import canonical, leaves
from loopback import cli, html, moved, plain

import crawler


def test_audit(serve, tmp_path):
    entries = ["", "ok", "orphan", "gone", "moved", "hidden", "copy", "banned"]
    site = serve(
        {
            "/robots.txt": plain("User-agent: *\nDisallow: /banned\nSitemap: {origin}/map.txt"),
            "/map.txt": plain("".join(f"{{origin}}/{path}\n" for path in entries)),
            "/": html("/ok", "/new", "/moved"),
            "/moved": moved("/ok"),
            "/hidden": html(headers={"X-Robots-Tag": "noindex"}),
            "/copy": html(head=canonical("/ok")),
            **leaves("/ok", "/new", "/orphan"),
        }
    )
    result = cli("audit", site.url, "--json", "--report", tmp_path / "audit.jsonl")
    found = {kind: page["url"].removeprefix(site.url) for kind, [page] in json.loads(result.stdout)["examples"].items()}
    assert result.returncode == 1
    assert found == {
        "missing": "new", "orphan": "orphan", "broken": "gone", "redirect": "moved", "noindex": "hidden",
        "canonical": "copy", "robots-txt": "banned",
    }  # fmt: skip
    assert sum(bool(json.loads(line)["finding"]) for line in (tmp_path / "audit.jsonl").read_text().splitlines()) == 7
    cli("crawl", site.url, "-o", tmp_path / "out")
    assert cli("audit", site.url, "--sitemap", tmp_path / "out/sitemap.xml").returncode == 0
    del site.pages["/map.txt"]
    assert "map.txt" in cli("audit", site.url).stderr


def test_audit_of_a_folder_reads_its_own_sitemap(serve, tmp_path):
    live = serve({})
    (tmp_path / "index.html").write_text("<p>Home")
    (tmp_path / "unlinked.html").write_text("<p>Alone")
    crawler.crawl(tmp_path, tmp_path, public_url=live.url)
    (tmp_path / "new.html").write_text("<p>New")
    examples = crawler.audit(tmp_path, public_url=live.url).examples
    found = {kind: page.url.removeprefix(live.url) for kind, [page] in examples.items()}
    assert (found, live.hits) == ({"orphan": "unlinked.html", "missing": "new.html"}, [])


def test_audit_of_staging_keeps_its_requests_and_password_there(serve):
    live = serve({"/map.txt": plain("{origin}/\n{origin}/old")})
    index = f"<sitemapindex><sitemap><loc>{live.url}map.txt</loc></sitemap></sitemapindex>"
    files = {"/robots.txt": f"Sitemap: {live.url}index.xml", "/index.xml": index, "/map.txt": live.url}
    staging = serve({"/": html()} | {path: plain(text) for path, text in files.items()})
    options = {"public_url": live.url, "auth": "me:s3cret", "processes": 0}
    result = crawler.audit(staging.url, **options)
    assert (result.published, result.findings, live.hits) == (1, {}, [])
    assert crawler.audit(staging.url, live.url + "map.txt", **options).findings == {"broken": 1}
    assert ["Authorization" in hit.headers for hit in live.hits] == [False]
    own_login = live.url.replace("//", "//other:pw@") + "map.txt"
    crawler.audit(staging.url, own_login, **options)
    assert live.hits[-1].headers["Authorization"] == "Basic b3RoZXI6cHc="


@pytest.mark.parametrize("option", [{"state": "s.db"}, {"output": "out"}, {"images": True}, {"seed_sitemap": True}])
def test_an_option_that_would_do_nothing_or_harm_is_refused(serve, tmp_path, monkeypatch, option):
    monkeypatch.chdir(tmp_path)
    site = serve({})
    with pytest.raises(crawler.UsageError, match=next(iter(option))):
        crawler.audit(site.url, **option)
    assert (site.hits, list(tmp_path.iterdir())) == ([], [])


def test_fail_on_chooses_what_fails(serve):
    site = serve(
        {"/sitemap.txt": plain("{origin}/\n{origin}/lone"), "/": html("/new", "/gone")} | leaves("/new", "/lone")
    )
    for choices, failures in [
        ([], {"missing": 1, "orphan": 1}),
        (["orphan", "noindex"], {"orphan": 1}),
        (["broken-links"], {"broken-links": 1}),
        (["none"], {}),
    ]:
        assert crawler.audit(site.url, fail_on=choices, processes=0).failures == failures
    assert cli("audit", site.url, "--fail-on", "noindex").returncode == 0
    with pytest.raises(crawler.UsageError, match="orphan"):
        crawler.audit(site.url, fail_on="orfan")
