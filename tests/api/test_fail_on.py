import json

import pytest
from bad_nights import article, tree_of_articles
from crawls import locs_in
from loopback import cli, html

import crawler


@pytest.fixture
def site(serve, crawl):
    """Since its sitemap was published, one page has turned noindex and one has gone."""
    site = serve(tree_of_articles(20))
    crawl(site)
    site.pages |= {"/p/18": article(18, head='<meta name="robots" content="noindex">'), "/p/19": html(status=404)}
    return site


@pytest.mark.parametrize(
    ("fail_on", "message"),
    [
        ("removed", "2 URLs removed"),
        ("removed:noindex", "1 URL removed as noindex"),
        ("removed:broken-links", "1 URL removed as broken-links"),
        (["redirect", "noindex", "broken-links"], "1 URL left out as noindex and 1 broken link"),
    ],
)
def test_the_library_publishes_and_then_raises(site, crawl, tmp_path, fail_on, message):
    with pytest.raises(crawler.FailedOn, match=f"published, but with {message} .--fail-on") as raised:
        crawl(site, fail_on=fail_on)
    assert raised.value.summary.listed == len(locs_in(tmp_path / "out")) == 18


def test_only_what_is_named_fails_and_a_removal_only_once(site, crawl):
    assert crawl(site, fail_on=["removed:redirect", "robots-txt"]).summary.listed == 18
    assert crawl(site, fail_on="removed").summary.removed == {}


def test_an_unknown_name_is_refused_before_any_request(serve, crawl):
    site = serve({})
    with pytest.raises(crawler.UsageError, match=r"not 'removed:nope'; the reasons are .*noindex"):
        crawl(site, fail_on="removed:nope")
    assert not site.hits


def test_on_the_command_line(site, tmp_path):
    result = cli("crawl", site.url, "-o", tmp_path / "out", "--fail-on", "removed:noindex", "--fail-on", "redirect")
    assert result.returncode == 1
    for line in ("0 added, 2 removed", f"1  removed: noindex\n             {site.url}p/18", "Listed 18 URLs"):
        assert line in result.stderr


def test_in_the_toml_file_and_as_json(site, tmp_path):
    (tmp_path / "job.toml").write_text('output = "out"\n[crawl]\nfail-on = ["redirect", "removed"]')
    result = cli("crawl", site.url, "--config", "job.toml", "--json", cwd=tmp_path)
    summary = json.loads(result.stdout)
    assert (result.returncode, summary["added"]) == (1, [])
    assert summary["removed"] == {"broken": [site.url + "p/19"], "noindex": [site.url + "p/18"]}
