import json

import pytest
from crawls import leaves, tree
from loopback import Reply, html, plain

KEY = "0123abcd"


@pytest.fixture
def endpoint(serve):
    return serve({"/": Reply()})


@pytest.fixture
def run(crawl, endpoint, tmp_path):
    """Crawls, and gives the summary and the messages that the endpoint got."""

    def run(site, start="/", **options):
        endpoint.hits.clear()
        options |= {"state": tmp_path / "state.db", "indexnow": KEY, "indexnow_endpoint": endpoint.url}
        summary = crawl(site, start, **options).summary
        assert KEY not in " ".join(summary.hints)
        return summary, [json.loads(hit.body) for hit in endpoint.hits]

    return run


@pytest.fixture
def site(serve, run):
    """Published once, after which /1 changes, /2 goes and /new comes."""
    site = serve({**tree(10), f"/{KEY}.txt": plain(f"\ufeff{KEY}\r\n")})
    run(site)
    site.pages |= {"/1": html("/new"), "/2": Reply(status=404), **leaves("/new")}
    return site


def changes(site):
    return [{"host": site.origin[7:], "key": KEY, "urlList": [site.url + path for path in ("1", "2", "new")]}]


def test_exactly_the_changes_are_sent_once(site, run, endpoint, tmp_path):
    summary, messages = run(site, auth="me:pw")
    assert (summary.submitted, messages) == (3, changes(site))
    key_requests = [hit for hit in site.hits if KEY in hit.target]
    assert not any("Authorization" in hit.headers for hit in endpoint.hits + key_requests)
    assert run(site)[1] == []
    assert KEY.encode() not in (tmp_path / "state.db").read_bytes()


def test_batches(site, run, monkeypatch):
    monkeypatch.setattr("crawler.state.indexnow.BATCH", 2)
    assert [len(message["urlList"]) for message in run(site)[1]] == [2, 1]


@pytest.mark.parametrize(("status", "hint"), [(202, "yet to verify the key"), (403, "key file"), (422, "host")])
def test_urls_wait_until_the_endpoint_answers_200(site, run, endpoint, status, hint):
    endpoint.pages["/"] = Reply(status=status)
    summary, messages = run(site)
    assert (summary.submitted, messages) == (0, changes(site))
    assert hint in summary.hints[-1]
    endpoint.pages["/"] = Reply()
    assert run(site)[1] == changes(site)


@pytest.mark.parametrize(
    ("key_file", "hint"), [(Reply(status=404), "answers HTTP 404"), (html(body=KEY), "does not hold the key")]
)
def test_nothing_is_sent_until_the_key_file_is_right(site, run, key_file, hint):
    site.pages[f"/{KEY}.txt"] = key_file
    summary, messages = run(site)
    assert messages == []
    assert f"{site.url}KEY.txt {hint}" in summary.hints[-1]
    site.pages[f"/{KEY}.txt"] = plain(KEY)
    assert run(site)[1] == changes(site)


def test_the_endpoint_judges_a_key_file_that_is_hidden_from_us(site, run):
    site.pages[f"/{KEY}.txt"] = Reply(status=403)
    assert run(site)[1] == changes(site)


@pytest.mark.parametrize("folder", ["/", "/docs/"])
def test_a_site_in_a_folder(serve, run, folder):
    site = serve({"/docs/": html("a"), **leaves("/docs/a"), f"{folder}{KEY}.txt": plain(KEY)})
    run(site, "/docs/")
    site.pages["/docs/a"] = html(body="<p>Rewritten")
    [message] = run(site, "/docs/")[1]
    assert message["urlList"] == [site.url + "docs/a"]
    assert message.get("keyLocation") == (f"{site.url}docs/{KEY}.txt" if folder == "/docs/" else None)
