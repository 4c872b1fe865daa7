"""Serves the generated site on loopback: `python -m crawler.generated.server --pages 30000` prints its address.

It shares the machine with the crawl being timed, so it is a bare protocol that knows only requests without a body.
"""

import asyncio
import os
import re
import stat
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from typing import Any, cast

from crawler.blocking import run
from crawler.errors import CrawlerError, UsageError
from crawler.generated.site import Site
from crawler.options.base import flag_of
from crawler.options.bench import SiteOptions

_REQUEST = re.compile(rb"(GET|HEAD) ([!-~]+) HTTP/1\.[01]").match
_CLOSES = re.compile(rb"HTTP/1\.0(?:\r|$)|\n[Cc]onnection: *[Cc]lose").search
_LONGEST_REQUEST = 65_536
_HEAD = b"HTTP/1.1 %s\r\nConnection: keep-alive\r\n"  # without being told, wget2 reconnects for every page
_PAGE = _HEAD % b"200 OK" + b"Content-Type: text/html; charset=utf-8\r\nETag: %s\r\nContent-Length: %d\r\n\r\n%s"
_UNCHANGED = _HEAD % b"304 Not Modified" + b"ETag: %s\r\n\r\n"
_NOT_FOUND = _HEAD % b"404 Not Found" + b"Content-Length: 0\r\n\r\n"
_BAD_REQUEST = b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


@contextmanager
def serving(options: SiteOptions) -> Iterator[str]:
    """Runs the server in a process of its own, which cannot outlive this one. Gives its origin."""
    flags = [f"{flag_of(each.name)}={getattr(options, each.name)}" for each in fields(SiteOptions)]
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


class _Connection(asyncio.Protocol):
    def __init__(self, site: Site, options: SiteOptions) -> None:
        self.site, self.delay, self.unread = site, options.latency / 1000, b""
        self.etag = b'"%d-%d-%d-%%d"' % (options.pages, options.page_size, options.links)
        self.later = asyncio.get_running_loop().call_later

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *requests, self.unread = (self.unread + data).split(b"\r\n\r\n")
        for request in requests:
            if self.delay:
                self.later(self.delay, self.send, request, self.reply(request))
            else:
                self.send(request, self.reply(request))
        if len(self.unread) > _LONGEST_REQUEST:
            self.transport.close()

    def reply(self, request: bytes) -> bytes:
        if not (line := _REQUEST(request)):
            return _BAD_REQUEST
        if (number := self.site.number(line[2].decode())) is None:
            return _NOT_FOUND
        etag = self.etag % number
        if etag in request:  # it can only be there as If-None-Match
            return _UNCHANGED % etag
        body = self.site.html(number)
        return _PAGE % (etag, len(body), body if line[1] == b"GET" else b"")

    def send(self, request: bytes, reply: bytes) -> None:
        if not self.transport.is_closing():
            self.transport.write(reply)
            if reply is _BAD_REQUEST or _CLOSES(request):
                self.transport.close()


async def _serve(options: SiteOptions) -> None:
    site = Site(options.pages, options.page_size, options.links)
    loop = asyncio.get_running_loop()
    server = await loop.create_server(lambda: _Connection(site, options), "127.0.0.1", 0, backlog=4096)
    print(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/", flush=True)
    await loop.create_future()


def _exit_with_parent() -> None:
    while os.read(0, 1024):  # the pipe closes however the parent ends
        pass
    os._exit(0)


def _main() -> None:
    from argparse import ArgumentParser

    parser = ArgumentParser(description="Serve a generated site on loopback, until Ctrl-C or the end of a piped stdin.")
    for each in fields(SiteOptions):
        parser.add_argument(flag_of(each.name), help=each.metadata["about"].help)
    values: dict[str, Any] = vars(parser.parse_args())
    try:
        options = SiteOptions(**values)
    except UsageError as error:
        parser.error(str(error))
    if stat.S_ISFIFO(os.fstat(0).st_mode):
        threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(KeyboardInterrupt):
        run(_serve(options))


if __name__ == "__main__":
    _main()
