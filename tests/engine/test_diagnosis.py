"""Hints name the option that helps, and only then."""

import pytest
from crawls import canonical, leaves, prose
from loopback import Reply, cli, html

import crawler


def test_include_that_cuts_the_way_names_list_only(serve, crawl):
    site = serve({"/": html("/list"), "/list": html("/p/1"), **leaves("/p/1")})
    with pytest.raises(crawler.CrawlFailed, match="--list-only"):
        crawl(site, include="/p/*")
    assert crawl(site, list_only="/p/*").listed == {"/p/1"}


def test_canonicals_that_all_name_the_home_page(crawl):
    pages = {path: html(head=canonical("/"), body=prose(n)) for n, path in enumerate(["/a", "/b"])}
    (hint,) = crawl({"/": html("/a", "/b"), **pages}).summary.hints
    assert "name the home page as their canonical" in hint


def test_no_option_is_offered_for_files_that_it_would_not_list(serve, tmp_path):
    source = '<a rel="nofollow" href="/index.rst.txt">Source</a>'
    site = serve({"/": html("/photo", body=source), "/photo": Reply("x", type="image/jpeg")})
    said = cli("crawl", site.url, "-o", tmp_path).stderr
    assert "Hint" not in said
    assert "--documents" not in said


def test_a_list_or_a_sitemap_as_the_start_names_what_was_meant(serve, tmp_path):
    (tmp_path / "urls.txt").write_text("https://example.com/\n")
    with pytest.raises(crawler.UsageError, match=r"crawler build.*--live"):
        crawler.crawl(str(tmp_path / "urls.txt"), tmp_path / "out")
    site = serve({"/sitemap.xml": Reply("<urlset/>", type="application/xml")})
    with pytest.raises(crawler.CrawlFailed, match=r"check --live.*--seed-sitemap"):
        crawler.crawl(site.url + "sitemap.xml", tmp_path / "out", processes=0)


@pytest.mark.parametrize("option", [{"state": "site.db"}, {"fail_on": "broken-links"}, {"sort": True}])
def test_a_call_refuses_the_options_that_it_would_ignore(option):
    with pytest.raises(crawler.UsageError, match="does not take"):
        crawler.pages("http://127.0.0.1:9/", **option)
    with pytest.raises(crawler.UsageError, match="does not take"):
        list(crawler.links("http://127.0.0.1:9/", processes=0, **option))
