"""What --render finds: on a React application, and on one site that holds a page for each rule."""

import shutil
import socket

import pytest
from crawls import locs_in, run_crawl
from loopback import Reply, Site, cli, html, moved, plain
from rendering import app_site, needs_browser, script, scripted

import crawler
from crawler import Reason

pytestmark = needs_browser


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not on PATH")
def test_a_react_application(serve, tmp_path):
    pages, routes = app_site(products=3)
    site = serve(pages)
    bare = cli("crawl", site.url, "-o", tmp_path)
    assert locs_in(tmp_path) == [site.url]
    assert "use --render" in bare.stderr
    rendered = cli("crawl", site.url, "-o", tmp_path, "--render")
    assert rendered.returncode == 0, rendered.stderr
    assert sorted(locs_in(tmp_path)) == sorted(site.origin + route for route in routes)
    assert "Hint" not in rendered.stderr
    assert site.counts["/app.js"] == 1


def fails_once(reply, status=503):
    return lambda hit: reply if hit.earlier else Reply(status=status)


def rule_pages(allowed, blocked, trap):
    cors = {"Access-Control-Allow-Origin": "*"}
    allowed.pages.update({"/lib.js": script("link('/by/allowed')"), "/data": Reply("/by/cors", headers=cors)})
    follow = ".then((reply) => reply.text()).then(link)"
    return {
        "/timer": scripted("setTimeout(() => link('/by/timer'), 700)"),
        "/clock": scripted("setInterval(() => fetch('/time').then(() => document.title = Date.now()), 50)"),
        "/shadow": scripted(
            "host.attachShadow({mode: 'open'}).innerHTML = '<a href=/by/shadow></a>'", body="<p id=host></p>"
        ),
        "/post": scripted(
            f"fetch('/graphql', {{method: 'POST', body: '/by/post'}}){follow};"
            "fetch('/never', {method: 'DELETE'}); navigator.sendBeacon('/never')"
        ),
        "/flaky": scripted(f"fetch('/flaky-data'){follow}"),
        "/down": scripted("fetch('/down-data?token=secret')"),
        "/assign": scripted("location.href = '/timer'"),
        "/replace": scripted("history.replaceState(null, '', '/clock#top')"),
        "/refresh": scripted("setTimeout(() => {}, 1500)", head="<meta http-equiv=refresh content='1; url=/timer'>"),
        "/reload": scripted("if (sessionStorage.a) link('/by/reload'); else sessionStorage.a = 1, location.reload()"),
        "/noscript": scripted(head="<noscript><meta name=robots content=noindex></noscript>"),
        "/header": scripted(headers={"X-Robots-Tag": "noindex"}),
        "/latin": Reply(
            b"<meta charset=latin1><script>document.write('<a href=/by/\xe9?\xe9>')</script>", type="text/html"
        ),
        "/module": scripted("alert(1); import('/latest.js').then(({path}) => link(path))"),
        "/banned": scripted(body="<script src=/never/banned.js></script><script src=/never-excluded.js></script>"),
        "/hosts": scripted(
            f"fetch('{allowed.origin}/data', {{headers: {{'X-Key': '1'}}}}){follow}",
            head=f"<script defer src={allowed.origin}/lib.js></script><script src={blocked.origin}/lib.js></script>",
        ),
        "/leaks": scripted(
            f"""const to = '127.0.0.1:{trap}';
            new WebSocket(`ws://${{to}}`); new EventSource('/never'); window.open(`http://${{to}}/`);
            window.open('/never'); navigator.serviceWorker.register('/never.js'); fetch('/away');
            new Worker(URL.createObjectURL(new Blob([`fetch('http://${{to}}'); new WebSocket('ws://${{to}}')`])));
            new SharedWorker(URL.createObjectURL(new Blob([`fetch('http://${{to}}')`])));
            setTimeout(() => {{}}, 500)""",
            head=f"<link rel=preconnect href=http://127.0.0.1:{trap}><link rel=prefetch href=/never>"
            "<link rel=icon href=/never.ico><style>@font-face {font-family: f; src: url(/never.woff)}"
            "p {font-family: f; background: url(/never.png)}</style>",
            body=f"<p>text<img src=/never.png><video src=/never.mp4></video><iframe src=//127.0.0.1:{trap}></iframe>",
        ),
    }, {
        "/robots.txt": plain("User-agent: *\nDisallow: /never/"),
        "/time": plain("now"),
        "/graphql": lambda hit: plain(hit.body),
        "/flaky-data": fails_once(plain("/by/retry")),
        "/down-data?token=secret": Reply(status=500),
        "/latest.js": moved("/v2/index.js"),
        "/v2/index.js": script("export {path} from './path.js'"),
        "/v2/path.js": script("export const path = '/by/module'"),
        "/away": moved(f"http://127.0.0.1:{trap}/"),
    }  # fmt: skip


@pytest.fixture(scope="module", params=list(filter(shutil.which, ["chromium", "chromium-headless-shell"])))
def rules(request, tmp_path_factory):
    site, allowed, blocked = sites = [Site({}) for _ in range(3)]
    with socket.create_server(("127.0.0.1", 0)) as trap:
        pages, parts = rule_pages(allowed, blocked, trap.getsockname()[1])
        site.pages.update(pages | parts | {"/": html(*pages)})
        outcome = run_crawl(
            site, tmp_path_factory.mktemp("out"), render=True, concurrency=6, auth="me:secret",
            browser=request.param, header={"Accept-Language": "eo"},
            render_host=[allowed.origin], exclude=["/by/*", "*excluded*"],
        )  # fmt: skip
        outcome.site, outcome.allowed, outcome.blocked, outcome.trap = site, allowed, blocked, trap
        yield outcome
    for each in sites:
        each.stop()


@pytest.mark.parametrize("way", "timer shadow post retry reload module allowed cors %C3%A9?%E9".split())
def test_links_that_scripts_add(rules, way):
    assert f"/by/{way}" in rules.pages


def test_a_page_that_never_rests_is_taken_and_polls_once(rules):
    assert "/clock" in rules.listed
    assert rules.site.counts["/time"] == rules.site.counts["/clock"]  # a second look may render it again


def test_going_elsewhere_is_a_redirect(rules):
    for path, target in [("/assign", "/timer"), ("/replace", "/clock")]:
        assert (rules.pages[path].reason, rules.pages[path].target) == (Reason.REDIRECT, rules.site.origin + target)
    assert {"/refresh", "/reload"} <= rules.listed


def test_directives(rules):
    assert "/noscript" in rules.listed
    assert rules.reasons["/header"] is Reason.NOINDEX


def test_failing_data_fails_the_page(rules):
    page = rules.pages["/down"]
    assert (page.reason, page.detail) == (Reason.UNREACHABLE, f"it needs {rules.site.origin}/down-data: HTTP 500")


def test_nothing_else_is_requested(rules):
    assert {"/leaks", "/banned"} <= rules.listed
    assert [hit.target for hit in rules.site.hits if "never" in hit.target or "favicon" in hit.target] == []
    assert rules.blocked.hits == []
    rules.trap.setblocking(False)
    with pytest.raises(BlockingIOError):
        rules.trap.accept()


def test_hints_name_what_was_blocked(rules):
    hints = "\n".join(rules.summary.hints)
    assert f"use --render-host {rules.blocked.origin.removeprefix('http://')}." in hints
    assert f"scripts that {rules.site.origin}/robots.txt bans" in hints
    assert "scripts that --exclude keeps" in hints


def test_credentials_go_to_the_site_only(rules):
    sent = {tuple(map(hit.headers.get, ("Authorization", "Accept-Language", "User-Agent"))) for hit in rules.site.hits}
    assert sent == {("Basic bWU6c2VjcmV0", "eo", f"crawler/{crawler.__version__} (sitemap generator)")}
    assert {hit.headers["Authorization"] for hit in rules.allowed.hits} == {None}


def test_no_page_sees_what_another_left(crawl):
    code = """
        const left = () => [localStorage.length, sessionStorage.length, window.name, document.cookie].join();
        document.title = left();
        const litter = () => { localStorage.a = sessionStorage.a = window.name = 'a'; document.cookie = 'a=1' };
        indexedDB.databases().then((found) => { document.title += found.length; indexedDB.open('a'); litter() });
        addEventListener('pagehide', litter); setInterval(litter, 2001); fetch('/data')"""
    site = {"*": scripted(code, "/a", "/b", headers={"Set-Cookie": "own=1"}), "/data": plain("")}
    outcome = crawl(site, render=True, concurrency=1)
    assert [page.title for page in outcome.pages.values()] == ["0,0,,own=10"] * 3


def test_a_recrawl_is_not_conditional(serve, crawl, tmp_path):
    validators = {"ETag": '"1"', "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"}
    shell = scripted(head="<script defer src=/app.js></script>", headers=validators)
    site = serve({"*": shell, "/app.js": lambda hit: script("link('/new')" * hit.earlier, headers=validators)})
    runs = [crawl(site, render=True, state=tmp_path / "state") for _ in range(2)]
    assert [run.listed for run in runs] == [{"/"}, {"/", "/new"}]
    assert runs[0].pages["/"].entry.lastmod is None
    assert not [name for hit in site.hits for name in hit.headers if name.lower().startswith("if-")]


def test_a_folder_with_a_script_from_another_host(serve, tmp_path):
    other = serve({"/lib.js": script("link('/remote')")})
    (tmp_path / "app.js").write_text("link('/local')")
    tags = f"<script defer src=app.js?v=1></script><script defer src={other.origin}/lib.js></script>"
    (tmp_path / "index.html").write_text(scripted(head=tags).body)
    found = crawler.links(tmp_path, public_url="http://site.test", render=True, render_host=other.origin, processes=0)
    assert set(found) == {"http://site.test/", "http://site.test/local", "http://site.test/remote"}
