"""A site that can have a bad night, and the faults that it may have."""

import gzip
import random
import re
from dataclasses import replace
from html import unescape
from pathlib import Path
from urllib.parse import quote
from zlib import crc32

from loopback import Reply, html, moved, plain

WORDS = "amber birch cedar delta ember fjord grove heath inlet juniper kelp".split()
NOINDEX = '<meta name="robots" content="noindex,nofollow">'


def words(seed, count):
    dice = random.Random(seed)
    return " ".join(dice.choice(WORDS) + dice.choice(WORDS) for _ in range(count))


def article(name, *links, head="", **reply):
    """A page with a title and a text of its own."""
    text = f"<p>{words(f'text {name}', 40)}</p>"
    return html(*links, head=f"<title>{words(name, 4)}</title>{head}", body=text, **reply)


def tree_of_articles(size, address="/p/{}", links=6):
    def path(number):
        return address.format(number) if number else "/"

    def children(number):
        return map(path, range(number * links + 1, min(size, number * links + links + 1)))

    return {path(number): article(number, "/", *children(number)) for number in range(size)}


def dates_in(folder):
    """Each loc with its lastmod, read without crawler's own reader."""
    found = {}
    for shard in re.findall(r"<loc>.*?([^/]*)</loc>", Path(folder, "sitemap.xml").read_text()):
        text = gzip.decompress(Path(folder, shard).read_bytes()).decode()
        for loc, lastmod in re.findall("<loc>(.*?)</loc>(?:<lastmod>(.*?)</lastmod>)?", text):
            found[unescape(loc)] = lastmod or None
    return found


def _notice(title, text, *links, head="", **reply):
    return html(*links, head=f"<title>{title}</title>{head}", body=f"<p>{text}</p>", **reply)


def _sign_in(hit, own):
    if hit.target.startswith("/login"):
        return OUTSIDE_THE_SITE["/login"]
    return moved(f"/login?next={quote(hit.target, safe='')}", 302)


def _to_maintenance(hit, own):
    return OUTSIDE_THE_SITE["/maintenance"] if hit.target == "/maintenance" else moved("/maintenance", 302)


def _cut_gzip(hit, own):
    body = gzip.compress(own.body.encode())
    return Reply(body[: len(body) // 2], own.status, {"Content-Encoding": "gzip", "ETag": '"cut"'})


def _cut_short(hit, own):
    head = f"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: {len(own.body) + 9}\r\n\r\n"
    return Reply(raw=[head.encode(), own.body[:99].encode()])


# They answer on any night, but no page of the site links to them.
OUTSIDE_THE_SITE = {
    "/login": _notice("Sign in", "Your name, please.", "/forgotten"),
    "/forgotten": _notice("New password", "We will send you one."),
    "/maintenance": _notice("Maintenance", "Back soon."),
    "/status": _notice("Status", "All about our servers."),
}
# Each takes the request, and the reply that it would get on a good night.
FAULTS = {
    "session": _sign_in,
    "challenge-200": lambda hit, own: _notice("One moment", f"Ray {random.getrandbits(64):016x}", head=NOINDEX),
    "challenge-202": lambda hit, own: _notice("One moment", "Checking your browser.", status=202),
    "401": lambda hit, own: html(status=401),
    "403": lambda hit, own: html(status=403),
    "404": lambda hit, own: html(status=404),
    "maintenance": lambda hit, own: html(body="<p>Back soon.</p>"),
    "maintenance-with-token": lambda hit, own: _notice("Sorry", f"Ticket {words(hit.at, 2)} for {hit.target}"),
    "maintenance-with-links": lambda hit, own: _notice("Sorry", words("long", 90), "/", "/status"),
    "maintenance-redirect": _to_maintenance,
    "redirect-home": lambda hit, own: own if hit.target == "/" else moved("/", 302),
    "blank": lambda hit, own: Reply(),
    "500": lambda hit, own: html(status=500),
    "503": lambda hit, own: html(status=503),
    "cut-gzip": _cut_gzip,
    "cut-short": _cut_short,
}


class Nights:
    """Answers for `pages`, except while a fault lasts. Pass `routes` to the fixture `serve`."""

    def __init__(self, pages, robots="", has_etags=False):
        self._has_etags = has_etags
        self.pages, self._robots = pages, plain(robots) if robots else Reply(status=404)
        self.routes = {"*": self._answer, "/robots.txt": self._answer}
        self.begin()

    def begin(self, fault=None, first=0, length=10**9, public=()):
        """The next night. `fault` answers `length` requests from number `first` on, but none for a `public` path."""
        self._fault, self._during, self._public = fault, range(first, first + length), public
        self.requests = []

    def _answer(self, hit):
        number = len(self.requests)
        self.requests.append(hit.target)
        own = self.pages.get(hit.target) or OUTSIDE_THE_SITE.get(hit.target.partition("?")[0]) or html(status=404)
        if hit.target == "/robots.txt":
            own = self._robots
        if self._fault and number in self._during and hit.target not in self._public:
            return FAULTS[self._fault](hit, own)
        if not self._has_etags or own.status != 200:
            return own
        tag = {"ETag": f'"{crc32(own.body.encode())}"'}
        is_unchanged = hit.headers.get("If-None-Match") == tag["ETag"]
        return Reply(status=304, headers=tag) if is_unchanged else replace(own, headers=tag)
