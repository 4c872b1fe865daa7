"""Real HTTP servers on loopback, and a way to run the command."""

import subprocess
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the public schemas and sample files are not here")


@dataclass
class Reply:
    """`{origin}` in a text body or a header stands for the server's own address."""

    body: str | bytes = ""
    status: int = 200
    headers: dict | list = field(default_factory=dict)
    type: str | None = "text/html; charset=utf-8"
    raw: object = None  # byte strings to send instead; the connection then closes


@dataclass
class Hit:
    target: str
    headers: object
    at: float
    earlier: int  # requests for this target before this one
    body: bytes = b""


def html(*links, head="", body="", **reply):
    anchors = "".join(f'<a href="{link}">go</a>' for link in links)
    return Reply(f"<!doctype html><html><head>{head}</head><body>{body}{anchors}</body></html>", **reply)


def moved(to, status=301, **headers):
    return Reply(status=status, headers={"Location": to, **headers})


def plain(body, status=200):
    return Reply(body, status, type="text/plain")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        site = self.server
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = site.answer(self.requestline.split(" ")[1], self.headers, sent)
        if reply.raw is not None:
            self.close_connection = True
            for chunk in reply.raw:
                self.wfile.write(chunk)
            return
        body = reply.body if isinstance(reply.body, bytes) else reply.body.replace("{origin}", site.origin).encode()
        pairs = list(reply.headers.items() if isinstance(reply.headers, dict) else reply.headers)
        pairs += [("Content-Length", len(body))] + [("Content-Type", reply.type)] * bool(reply.type)
        head = f"HTTP/1.1 {reply.status} -\r\n" + "".join(f"{name}: {value}\r\n" for name, value in pairs) + "\r\n"
        self.wfile.write(head.replace("{origin}", site.origin).encode() + body)

    do_POST = do_GET

    def log_message(self, *args):
        pass


class Site(ThreadingHTTPServer):
    """`pages` maps a target to a Reply or to a function of a Hit; "*" answers the rest, except /robots.txt."""

    request_queue_size = 512
    block_on_close = False

    def __init__(self, pages, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.pages, self.hits, self.counts = pages, [], {}
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = self.origin + "/"
        self.busy = self.most_busy = 0
        self.lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, target, headers, body):
        with self.lock:
            hit = Hit(target, headers, time.monotonic(), self.counts.get(target, 0), body)
            self.counts[target] = hit.earlier + 1
            self.hits.append(hit)
            self.busy += 1
            self.most_busy = max(self.most_busy, self.busy)
        try:
            route = self.pages.get(target) or (target != "/robots.txt" and self.pages.get("*")) or Reply(status=404)
            return route(hit) if callable(route) else route
        finally:
            with self.lock:
                self.busy -= 1

    def handle_error(self, *args):
        pass  # clients hang up on purpose

    def stop(self):
        self.shutdown()
        self.server_close()


def command(*args):
    return [sys.executable, "-m", "crawler", *map(str, args)]


def cli(*args, **how):
    return subprocess.run(command(*args), capture_output=True, text=True, check=False, **how)
