"""The independent count: which URLs the sitemap of a folder of files should hold.

It walks the files with the standard library and shares no code with crawler. It knows only the rules that matter on
documentation sites: robots.txt, noindex, nofollow, canonical, instant refresh, and that a file has one address.
"""

import hashlib
import re
import sys
from collections import deque
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit
from urllib.robotparser import RobotFileParser

CACHE = Path(__file__).resolve().parent / ".work" / "reachable"
ORIGIN = "http://site.invalid"


class Page(HTMLParser):
    def __init__(self, file: Path, path: str) -> None:
        super().__init__()
        self.base = ORIGIN + path
        self.hrefs: set[str] = set()
        self.robots: set[str] = set()
        self.canonical: str | None = None
        self.redirect: str | None = None
        text = file.read_text("utf-8", "replace")
        self.blank = not text.strip()
        self.feed(text)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag not in ("a", "area", "iframe", "frame", "link", "meta", "base"):
            return
        values = {name: value or "" for name, value in reversed(attrs)}
        href, content = values.get("src" if "frame" in tag else "href"), values.get("content", "")
        rel = set(values.get("rel", "").lower().split())
        if tag == "meta":
            if values.get("name", "").lower() == "robots":
                self.robots.update(re.findall(r"[\w:-]+", content.lower()))
            refresh = re.fullmatch(r"(\d+)\s*[;,]\s*(?:url=)?['\"]?(.*?)['\"]?", content.strip(), re.IGNORECASE)
            if refresh and values.get("http-equiv", "").lower() == "refresh":
                self.hrefs.add(refresh[2])
                self.redirect = refresh[2] if int(refresh[1]) == 0 else None
        elif href is None:
            return
        elif tag == "base":
            self.base = urljoin(self.base, href)
        elif tag == "link" and "canonical" in rel:
            self.canonical = href
        elif (rel & {"next", "prev"} or "hreflang" in values) if tag == "link" else "nofollow" not in rel:
            self.hrefs.add(href.partition("#")[0])

    def resolve(self, href: str) -> str:
        """A path if `href` is on the site, otherwise a whole URL."""
        try:
            url = urljoin(self.base, href.strip()).partition("#")[0]
        except ValueError:
            return ""
        return quote(url.removeprefix(ORIGIN), safe="%/:?@!$&'()*+,;=")


def walk(root: Path) -> list[str]:
    robots = RobotFileParser()
    robots.parse((root / "robots.txt").read_text().splitlines() if (root / "robots.txt").exists() else [])
    queue, seen, listed = deque(["/"]), {"/"}, set()
    while queue:
        path = queue.popleft()
        if not robots.can_fetch("crawler", path):
            continue
        links, listable = _visit(root, path)
        if listable:
            listed.add(path)
        fresh = {link for link in links - seen if link.startswith("/")}
        seen |= fresh
        queue += fresh
    address_of: dict[Path, str] = {}
    for path in sorted(listed, key=lambda path: (path.count("="), len(path), path)):
        address_of.setdefault(_file(root, path), path)
    return sorted(address_of.values())


def _visit(root: Path, path: str) -> tuple[set[str], bool]:
    """Where `path` leads, and whether it is listed."""
    file = _file(root, path)
    if file.is_dir():
        return {path + "/"}, False
    if file.suffix not in (".html", ".htm", ".xhtml") or not file.is_file():
        return set(), False
    page = Page(file, path)
    if page.redirect:
        return {page.resolve(page.redirect)}, False
    links = set() if page.robots & {"nofollow", "none"} else set(map(page.resolve, page.hrefs))
    canonical = path if page.canonical is None else page.resolve(page.canonical)
    holds = _file(root, canonical).exists() if canonical.startswith("/") else canonical.startswith("http")
    if holds and canonical != path:
        return links | {canonical}, False
    return links, not (page.blank or page.robots & {"noindex", "none"})


def _file(root: Path, path: str) -> Path:
    name = unquote(urlsplit(ORIGIN + path).path)
    return root / (name + "index.html" * name.endswith("/")).lstrip("/")


def listed_paths(root: Path) -> list[str]:
    """`walk`, remembered until the site's files or these rules change."""
    stamps = sorted((str(file), file.stat().st_mtime) for file in root.rglob("*.html") if file.exists())
    cached = CACHE / hashlib.sha256(repr(stamps).encode() + Path(__file__).read_bytes()).hexdigest()[:16]
    if not cached.exists():
        print(f"Counting the pages of {root}, once", file=sys.stderr)
        CACHE.mkdir(parents=True, exist_ok=True)
        cached.write_text("\n".join(walk(root)))
    return cached.read_text().splitlines()
