"""Runs a crawl and gathers what it said."""

import gzip
import re
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from loopback import html

import crawler


@dataclass
class Outcome:
    summary: crawler.Summary
    pages: dict  # by path for the site's own URLs
    written: list

    @property
    def listed(self):
        return {path for path, page in self.pages.items() if page.listed}

    @property
    def reasons(self):
        return {path: page.reason for path, page in self.pages.items() if page.reason}


def locs_in(folder):
    """Read without crawler's own reader."""
    found = []
    for shard in re.findall(r"<loc>.*?([^/]*)</loc>", Path(folder, "sitemap.xml").read_text()):
        text = gzip.decompress(Path(folder, shard).read_bytes()).decode()
        assert text.rstrip().endswith("</urlset>")
        found += map(unescape, re.findall("<loc>(.*?)</loc>", text))
    return found


def run_crawl(site, output, start="/", as_users_do=False, **options):
    """Holds every crawl to one verdict for each URL.

    By default it runs in this process and keeps each page's links. `as_users_do` has worker processes that report only
    new links.
    """
    pages = {}

    def note(event):
        path = event.page.url.removeprefix(site.origin)
        assert path not in pages
        assert event.page.listed == (event.page.reason is None)
        pages[path] = event.page

    class Listener:
        def attach(self, events):
            for kind in (crawler.Listed, crawler.Skipped, crawler.Failed):
                events.on(kind, note, reads_links=not as_users_do)

    options["extensions"] = [Listener(), *options.get("extensions", ())]
    url = site.origin + start if start.startswith("/") else start
    summary = crawler.crawl(url, output, **{"processes": None if as_users_do else 0} | options)
    written = locs_in(output)
    assert summary.listed + sum(summary.skipped.values()) == len(pages)
    if len(summary.sitemap_urls) == 1:
        assert sorted(written) == sorted(page.entry.loc for page in pages.values() if page.listed)
    return Outcome(summary, pages, written)


def leaves(*paths):
    return {path: html(body=f"<p>About {path}</p>") for path in paths}


def canonical(href):
    return f'<link rel="canonical" href="{href}">'


def prose(number):
    """Differs for every number, in letters."""
    return "<p>" + " ".join("word" + "abcdefghij"[int(digit)] for digit in str(number)) + "</p>"


def tree(size, wrap=lambda reply: reply):
    """A site of `size` pages, ten links to a page."""

    def page(number):
        return html(*(f"/{child}" for child in range(number * 10 + 1, min(size, number * 10 + 11))), body=prose(number))

    return {f"/{number or ''}": wrap(page(number)) for number in range(size)}
