"""Serves the generated site on loopback: `python -m crawler.generated.server --pages 30000` prints its address.

It shares the machine with the crawl being timed, so it is a bare protocol that knows only requests without a body.
With a backend, two paths serve the benchmarks: /-/figures gives the backend's, and /-/night changes the shop's stock.
"""

import asyncio
import json
import os
import re
import stat
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import Any, cast
lazy from argparse import ArgumentParser

from crawler.blocking import run
from crawler.errors import CrawlerError, UsageError
from crawler.generated.backend import Backend
from crawler.generated.shop import Shop
from crawler.generated.site import Site
from crawler.options.base import flag_of
from crawler.options.bench import SiteOptions

_REQUEST = re.compile(rb"(GET|HEAD) ([!-~]+) HTTP/1\.[01]").match
_CLOSES = re.compile(rb"HTTP/1\.0(?:\r|$)|\n[Cc]onnection: *[Cc]lose").search
_LONGEST_REQUEST = 65_536
_HEAD = b"HTTP/1.1 %s\r\nConnection: keep-alive\r\n"  # without being told, wget2 reconnects for every page
_PAGE = _HEAD % b"200 OK" + b"Content-Type: text/html; charset=utf-8\r\nETag: %s\r\nContent-Length: %d\r\n\r\n%s"
_DYNAMIC = _HEAD % b"200 OK" + b"Content-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n%s"
_UNCHANGED = _HEAD % b"304 Not Modified" + b"ETag: %s\r\n\r\n"
_NOT_FOUND = _HEAD % b"404 Not Found" + b"Content-Length: 0\r\n\r\n"
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@contextmanager
def serving(options: SiteOptions, shop: bool = False) -> Iterator[str]:
    """Runs the server in a process of its own, which cannot outlive this one. Gives its origin."""
    values = {name: getattr(options, name) for name in SiteOptions.names()}
    flags = [f"{flag_of(name)}={value}" for name, value in values.items() if value is not None]
    flags += ["--shop"] if shop else []
    command = [sys.executable, "-P", "-m", "crawler.generated.server", *flags]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, start_new_session=True) as process:
        try:
            assert process.stdout
            if not (address := process.stdout.readline().strip()):
                raise CrawlerError("the server for the generated site did not start")
            yield address.removesuffix("/")
        finally:
            process.kill()


class _Server:
    """What all connections share: the site, and how long its replies take."""

    def __init__(self, options: SiteOptions, shop: bool) -> None:
        self._site = Site(options.pages, options.page_size, options.links)
        self._shop = Shop(options.pages) if shop else None
        self._backend = Backend(options) if options.backend else None
        self._latency = options.latency / 1000
        self._etag = b'"%d-%d-%d-%%d"' % (options.pages, options.page_size, options.links)

    def answer(self, request: bytes) -> tuple[bytes, float]:
        """The reply, and the seconds to hold it back."""
        if not (line := _REQUEST(request)):
            return _BAD_REQUEST, 0
        method, target = line.groups()
        delay = self._latency
        if self._backend:
            if target.startswith(b"/-/"):
                return _dynamic(method, self._control(self._backend, target)), 0
            delay += self._backend.delay(target, time.monotonic())
        if self._shop:
            return _dynamic(method, self._shop.html(target.decode())), delay
        return self._static(method, target, request), delay

    def _static(self, method: bytes, target: bytes, request: bytes) -> bytes:
        if (number := self._site.number(target.decode())) is None:
            return _NOT_FOUND
        etag = self._etag % number
        if etag in request:  # it can only be there as If-None-Match
            return _UNCHANGED % etag
        body = self._site.html(number)
        return _PAGE % (etag, len(body), body if method == b"GET" else b"")

    def _control(self, backend: Backend, target: bytes) -> bytes | None:
        if target == b"/-/figures":
            return json.dumps(backend.take_figures()).encode()
        if target == b"/-/night" and self._shop:
            self._shop.pass_night()
            return b"{}"
        return None


def _dynamic(method: bytes, body: bytes | None) -> bytes:
    """A reply without a validator."""
    return _NOT_FOUND if body is None else _DYNAMIC % (len(body), body if method == b"GET" else b"")


class _Connection(asyncio.Protocol):
    """Splits one client's bytes into requests, and sends each reply when it is due."""

    def __init__(self, server: _Server) -> None:
        self._answer, self._unread = server.answer, b""
        self._later = asyncio.get_running_loop().call_later

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self._unread = (self._unread + data).split(b"\r\n\r\n")
        for request in requests:
            reply, delay = self._answer(request)
            if delay:
                self._later(delay, self._send, request, reply)
            else:
                self._send(request, reply)
        if len(self._unread) > _LONGEST_REQUEST:
            self._transport.close()

    def _send(self, request: bytes, reply: bytes) -> None:
        if not self._transport.is_closing():
            self._transport.write(reply)
            if reply is _BAD_REQUEST or _CLOSES(request):
                self._transport.close()


async def _serve(options: SiteOptions, shop: bool) -> None:
    shared, loop = _Server(options, shop), asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(shared), "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", flush=True)
    await loop.create_future()


def _exit_with_parent() -> None:
    while os.read(0, 1024):  # the pipe closes however the parent ends
        pass
    os._exit(0)


def _main() -> None:
    parser = ArgumentParser(description="Serve a generated site on loopback, until Ctrl-C or the end of a piped stdin.")
    for each in fields(SiteOptions):
        parser.add_argument(flag_of(each.name), help=each.metadata["about"].help)
    parser.add_argument("--shop", action="store_true", help="Serve a shop of --pages products, with parameter links.")
    values: dict[str, Any] = vars(parser.parse_args())
    shop = values.pop("shop")
    try:
        options = SiteOptions(**values)
    except UsageError as error:
        parser.error(str(error))
    if stat.S_ISFIFO(os.fstat(0).st_mode):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        run(_serve(options, shop))


if __name__ == "__main__":
    _main()
