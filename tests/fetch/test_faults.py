"""Replies that are wrong in some way: what is kept of them, and what the user is told."""

import asyncio
import gzip
import os
import time

import pytest
from fetching import fetch_all
from loopback import Reply, html

from crawler import FetchError, Request
from crawler.fetch.client import is_html
from crawler.fetch.http import HttpClient
from crawler.options.connection import ConnectionOptions

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
MOVED = b"HTTP/1.1 301 Moved\r\nLocation: /new\r\n"
CHUNKED = b"Transfer-Encoding: chunked\r\n\r\n"


def fetch(serve, *packets, **how):
    def apart():
        for packet in packets:
            yield packet
            time.sleep(0.02)

    site = serve({"/": lambda hit: Reply(raw=apart())})
    return fetch_all(site, Request(site.url, **how))[0]


@pytest.mark.parametrize(
    ("packets", "fault"),
    [
        ([OK + b"Content-Length: 2\r\nContent-Length: 3\r\n\r\nhi"], "two Content-Length headers"),
        ([OK + b"Content-Length: 2\r\n" + CHUNKED + b"0\r\n\r\n"], "both Content-Length and Transfer-Encoding"),
        ([OK + b"Content-Length: two\r\n\r\nhi"], "Content-Length is not a number"),
        ([OK + b"Content-Length: 2\r\n\r\nhi chunk"], "bytes follow the end of its body"),
        ([OK + b"Connection: close\r\nContent-Length: 2\r\n\r\nhi there"], "bytes follow the end of its body"),
        ([OK + CHUNKED + b"zz\r\nhi"], "chunks are malformed"),
        ([OK + CHUNKED + b"2\r\nhi\r\n", b"zz\r\n"], "chunks are malformed"),
        ([OK + b"Bad\x01Name: 1\r\n\r\n"], "headers is malformed"),
        ([OK + b"A: b\r\n" * 1001 + b"\r\n"], "too many headers"),
        ([b"<html>Content-Length\r\n\r\n"], "does not begin with a status line"),
        ([OK + b"Content-Length: 9\r\n\r\nhi"], "cut off"),
        ([OK + b"Content-Encoding: gzip\r\n\r\n"], "cut off"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refused_reply_says_what_is_wrong(serve, packets, fault):
    with pytest.raises(FetchError, match=fault):
        fetch(serve, *packets)


@pytest.mark.parametrize("html_only", [True, False])
@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Encoding: gzip\r\nContent-Length: 5\r\n\r\nMoved",
        b"Content-Length: 50\r\n\r\nMoved",
        b"Content-Length: 0\r\n\r\nMoved",
        CHUNKED + b"Moved",
    ],
)
def test_a_redirect_needs_no_body(serve, rest, html_only):
    assert fetch(serve, MOVED + rest, html_only=html_only).redirect_from("http://e.com/") == "http://e.com/new"


@pytest.mark.parametrize(
    ("rest", "may_be_cut"),
    [
        (b"\r\nhi", True),
        (b"Content-Encoding: identity\r\n\r\nhi", True),
        (b"Content-Length: 2\r\n\r\nhi", False),
        (CHUNKED + b"2\r\nhi\r\n0\r\n\r\n", False),
        (b"Content-Encoding: gzip\r\n\r\n" + gzip.compress(b"hi", mtime=0), False),
        (b"Transfer-Encoding: gzip\r\n\r\n" + gzip.compress(b"hi", mtime=0), False),
    ],
)
def test_a_body_whose_end_nothing_marks_may_be_cut(serve, rest, may_be_cut):
    response = fetch(serve, OK + rest, html_only=True)
    assert (response.body, response.may_be_cut) == (b"hi", may_be_cut)


def test_a_203_has_its_body(serve):
    assert fetch(serve, OK.replace(b"200", b"203") + b"\r\nhi", html_only=True).body == b"hi"


def test_only_html_is_html():
    assert all(map(is_html, ["text/html", " Text/HTML;charset=x", "text/html, text/html", "application/xhtml+xml"]))
    assert not any(map(is_html, ["text/html-sandboxed", "text/htmlx", "text/plain; text/html", ""]))


@pytest.mark.parametrize("host", ["xn--", "xn--a", "xn--0.site.test", "xn--zca9971w.site.test"])
def test_a_host_name_that_idna_refuses_raises_nothing_else(serve, host):
    site = serve({"/": html()})
    port = site.server_port
    [response] = fetch_all(site, Request(f"http://{host}:{port}/"), resolve=f"*:{port}:127.0.0.1")
    assert response.status == 200


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_running_out_of_file_descriptors(serve, host):
    resource = pytest.importorskip("resource")
    url = f"http://{host}:{serve({}).server_port}/"

    async def run():
        client, limits = HttpClient(ConnectionOptions(), url), resource.getrlimit(resource.RLIMIT_NOFILE)
        await asyncio.to_thread(os.getpid)  # the thread pool's import needs a descriptor too
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, limits[1]))
        try:
            await client.fetch(Request(url))
        finally:
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            await client.close()

    with pytest.raises(FetchError, match="ulimit -n") as caught:
        asyncio.run(run())
    assert caught.value.kind == "descriptors"
