"""HttpClient works below aiohttp's documented surface. These tests hold it to ClientSession's results."""

import asyncio
import gzip
import socket
import ssl
import threading
import time
import zlib
from contextlib import closing, suppress

import aiohttp
import brotli
import pytest
import trustme
from crawls import canonical, leaves
from fetching import fetch_all
from loopback import Reply, html, moved

from crawler import CrawlFailed, FetchError, Request, UsageError
from crawler.options.connection import ConnectionOptions

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
BODY = b"<p>some text</p>" * 60_000
REPLIES = {
    "plain": Reply(BODY),
    "empty": Reply(b""),
    "gzip": Reply(gzip.compress(BODY), headers={"Content-Encoding": "gzip"}),
    "deflate": Reply(zlib.compress(BODY), headers={"Content-Encoding": "deflate"}),
    "brotli": Reply(brotli.compress(BODY, quality=1), headers={"Content-Encoding": "br"}),
    "not gzip": Reply(b"plain text", headers={"Content-Encoding": "gzip"}),
    "chunked": Reply(raw=[OK + b"Transfer-Encoding: chunked\r\n\r\n", *[b"2\r\nab\r\n"] * 9000, b"0\r\nA: b\r\n\r\n"]),
    "cut chunks": Reply(raw=[OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\nab"]),
    "cut body": Reply(raw=[OK + b"Content-Length: 50\r\n\r\nshort"]),
    "cut headers": Reply(raw=[OK]),
    "until close": Reply(raw=[b"HTTP/1.0 200 OK\r\n\r\n", BODY]),
    "early hints": Reply(raw=[b"HTTP/1.1 103 Early\r\nLink: </a>\r\n\r\nHTTP/1.1 100 Go\r\n\r\n" + OK + b"\r\nhi"]),
    "bare newlines": Reply(raw=[b"HTTP/1.1 200 OK\nContent-Length: 2\n\nhi"]),
    "long headers": Reply("hi", headers=[("Policy", "x" * 100_000), *[("Set-Cookie", f"c{n}=1") for n in range(300)]]),
    "no content": Reply(raw=[b"HTTP/1.1 204 None\r\n\r\n"]),
    "error": Reply("gone", 410),
    "not http": Reply(raw=[b"SSH-2.0\r\n\r\n"]),
    "silence": Reply(raw=[]),
}


@pytest.mark.parametrize("name", REPLIES)
def test_same_result_as_client_session(serve, name):
    site = serve({"/": REPLIES[name]})

    async def reference():
        async with aiohttp.ClientSession(max_field_size=2**18, max_headers=1000) as session, session.get(site.url) as r:
            return r.status, list(r.headers.items()), await r.read()

    try:
        expected = asyncio.run(reference())
    except aiohttp.ClientError:
        with pytest.raises(FetchError):
            fetch_all(site, Request(site.url))
    else:
        for response in fetch_all(site, Request(site.url), Request(site.url)):
            assert (response.status, list(response.headers.items()), response.body) == expected


def test_one_connection_serves_many_requests(serve):
    threads = set()
    site = serve({"*": lambda hit: threads.add(threading.current_thread()) or Reply("x", 404 if hit.earlier else 200)})
    fetch_all(site, *[Request(site.url, html_only=True)] * 5)
    assert len(threads) == 1


def test_a_body_that_pauses_the_connection_leaves_it_fit_for_more(serve):
    threads, sizes = set(), [10, 3_000_000, 10, 3_000_000, 10]
    site = serve({"*": lambda hit: threads.add(threading.current_thread()) or Reply("x" * sizes[hit.earlier])})
    responses = fetch_all(site, *[Request(site.url)] * len(sizes))
    assert [len(response.body) for response in responses] == sizes
    assert len(threads) == 1


def test_a_compressed_bomb_is_refused(serve):
    site = serve({"/": Reply(gzip.compress(bytes(40 * 2**20), 1), headers={"Content-Encoding": "gzip"})})
    with pytest.raises(FetchError, match="size limit"):
        fetch_all(site, Request(site.url))


def test_header_values_cannot_add_headers(serve):
    site = serve({"/": html()})
    fetch_all(site, Request(site.url, {"If-None-Match": "a\r\nX-Added: 1"}))
    assert "X-Added" not in site.hits[0].headers
    with pytest.raises(UsageError, match="--header"):
        ConnectionOptions(header="A: b\r\nC: d")


@pytest.fixture
def tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1", "site.test", "www.site.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, tmp_path / "ca.pem"


def test_private_authority(serve, crawl, tls):
    site = serve({"/": html("/a"), **leaves("/a")}, tls=tls[0])
    with pytest.raises(CrawlFailed, match=r"TLS.*--ca-file"):
        crawl(site)
    assert crawl(site, ca_file=tls[1], processes=1).listed == crawl(site, insecure=True).listed == {"/", "/a"}


def test_start_redirect_to_https_and_www_is_adopted(serve, crawl, tls, caplog):
    secure = serve(leaves("/a", "/b"), tls=tls[0])
    port = secure.server_port
    secure.pages["/"] = html("/a", f"http://site.test:{port}/b")
    old = serve({"*": lambda hit: moved(f"https://www.site.test:{port}{hit.target}")})
    pins = [f"site.test:{old.server_port}:127.0.0.1", f"www.site.test:{port}:127.0.0.1"]
    outcome = crawl(old, f"http://site.test:{old.server_port}/", resolve=pins, ca_file=tls[1], auth="a:b")
    assert sorted(outcome.written) == [f"https://www.site.test:{port}/{path}" for path in ("", "a", "b")]
    assert all("Authorization" in hit.headers for hit in secure.hits)
    assert "The site lives at https://www.site.test" in caplog.text


@pytest.mark.parametrize("answers", [True, False])
def test_start_canonical_is_adopted_only_if_it_answers(serve, crawl, answers):
    site = serve({})
    port = site.server_port
    page = html(head=canonical(f"http://www.site.test:{port}/"))
    site.pages["/"] = lambda hit: page if answers or "www" not in hit.headers["Host"] else Reply(status=404)
    outcome = crawl(site, f"http://site.test:{port}/", resolve=f"*:{port}:127.0.0.1")
    assert outcome.written == [f"http://{'www.' * answers}site.test:{port}/"]


def test_never_down_to_http(serve, crawl, tls):
    site = serve({}, tls=tls[0])
    site.pages["/"] = moved(f"http://127.0.0.1:{site.server_port}/")
    with pytest.raises(CrawlFailed, match="down to http"):
        crawl(site, insecure=True)


def test_credentials_stay_with_the_site(serve, crawl, monkeypatch):
    other = serve({"/": html(), "/rules": Reply("", type="text/plain")})
    site = serve({"/robots.txt": moved(other.url + "rules"), "/": html(other.url)})
    monkeypatch.setenv("CRAWLER_AUTH", "me:pw")
    crawl(site, header={"X-Key": "k"}, cookie=["a=1", "b=2"], host=other.origin)
    sent = [{name: hit.headers.get(name) for name in ("Authorization", "X-Key", "Cookie")} for hit in site.hits]
    assert sent == [{"Authorization": "Basic bWU6cHc=", "X-Key": "k", "Cookie": "a=1; b=2"}] * 3
    assert len(other.hits) == 4
    assert not any(name in hit.headers for hit in other.hits for name in sent[0])


def test_proxy_from_option_and_environment(serve, crawl, monkeypatch):
    site = serve({"/": html(body="direct")})
    proxy = serve({site.url: html("/a"), site.url + "a": html()})
    assert crawl(site, proxy=proxy.origin.replace("//", "//me:pw@")).listed == {"/", "/a"}
    assert proxy.hits[-1].headers["Proxy-Authorization"] == "Basic bWU6cHc="
    monkeypatch.setenv("http_proxy", proxy.origin)
    assert crawl(site).listed == {"/", "/a"}
    assert not site.hits
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    assert crawl(site, force=True).listed == {"/"}


def test_https_goes_through_a_tunnel(serve, crawl, tls):
    site, heads = serve({"/": html()}, tls=tls[0]), []

    def pump(source, sink):
        with suppress(OSError), closing(sink):
            while data := source.recv(65536):
                sink.sendall(data)

    def tunnel(listener):
        near, _ = listener.accept()
        heads.append(near.recv(65536))
        far = socket.create_connection(site.server_address)
        near.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        threading.Thread(target=pump, args=(far, near), daemon=True).start()
        pump(near, far)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=tunnel, args=(listener,), daemon=True).start()
        proxy = f"me:pw@127.0.0.1:{listener.getsockname()[1]}"
        assert crawl(site, proxy=proxy, ca_file=tls[1], auth="a:b").listed == {"/"}
    assert heads[0].startswith(b"CONNECT ")
    assert b"bWU6cHc=" in heads[0]
    assert b"\nAuthorization" not in heads[0]
    assert not any("Proxy-Authorization" in hit.headers for hit in site.hits)


def test_each_request_on_a_kept_connection_has_its_own_time(serve):
    site = serve({"*": lambda hit: time.sleep(float(hit.target[1:])) or Reply("hi")})
    in_time = [Request(f"{site.origin}/0.2")] * 4
    assert [response.body for response in fetch_all(site, *in_time, timeout=0.6)] == [b"hi"] * 4
    with pytest.raises(FetchError, match=r"timed out after 0\.6 s"):
        fetch_all(site, *in_time, Request(f"{site.origin}/1.5"), timeout=0.6)
