"""Default options against servers that push back."""

import threading
import time
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from statistics import median

from servers import Served, exactly, nginx, write_site
from tools import command
from workload import Target, workload

PAGES, RATE, BURST = 2_000, 50, 20
CAPACITY, SERVICE_SECONDS = 4, 0.02

WITHIN_LIMIT = (
    Target("Percent of requests refused", ["crawler"], lambda ours: ours.notes["percent refused"], most=5),
    Target("Time over the least possible", ["crawler"], lambda ours: ours.seconds / ours.notes["least s"], most=1.5),
)


def rate_limited(folder, burst):
    def notes():
        statuses = (folder / "statuses.log").read_text().split()
        return {"percent refused": 100 * statuses.count("429") / len(statuses), "least s": (PAGES - burst) / RATE}

    shared = f"limit_req_zone $server_port zone=site:1m rate={RATE}r/s; log_format status $status;"
    settings = f"""
        limit_req zone=site {f"burst={burst} nodelay" if burst else ""};
        limit_req_status 429;
        access_log statuses.log status;
    """
    with nginx(folder, folder / "site", write_site(folder / "site", PAGES), settings, shared) as site:
        yield [replace(command(site), notes=notes, once=True, has_baseline=False)]


@workload(f"{PAGES:,} pages behind nginx's limit_req at {RATE} requests/s", *WITHIN_LIMIT)
def limit(folder):
    yield from rate_limited(folder, 0)


@workload(f"{PAGES:,} pages behind nginx's limit_req at {RATE} requests/s, burst {BURST}", *WITHIN_LIMIT)
def limit_burst(folder):
    yield from rate_limited(folder, BURST)


class Crowded(ThreadingHTTPServer):
    """Beyond its capacity the requests share its time, so more of them at once gain nothing."""

    request_queue_size = 512

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), partial(Handler, directory=root))
        self.busy, self.lock, self.at_once = 0, threading.Lock(), []

    def work(self):
        with self.lock:
            self.busy = busy = self.busy + 1
            self.at_once.append(busy)
        time.sleep(SERVICE_SECONDS * max(1, busy / CAPACITY))
        with self.lock:
            self.busy -= 1

    def notes(self):
        return {"settled at": median(self.at_once[len(self.at_once) // 2 :]), "most at once": max(self.at_once)}


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.work()
        super().do_GET()

    def log_message(self, *args):
        pass


@workload(
    f"{PAGES:,} pages from a server that slows beyond {CAPACITY} requests at once",
    Target("Median requests at once in the second half", ["crawler"], lambda ours: ours.notes["settled at"], 3, 6),
)
def crowded(folder):
    paths = write_site(folder / "site", PAGES)
    with Crowded(folder / "site") as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        origin = f"http://127.0.0.1:{server.server_port}"
        try:
            yield [
                replace(
                    command(Served(origin, exactly(origin, paths))), notes=server.notes, once=True, has_baseline=False
                )
            ]
        finally:
            server.shutdown()
