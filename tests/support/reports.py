"""Pages made up for a report, and reports read back."""

import csv
import json

from selectolax.lexbor import LexborHTMLParser

from crawler.report import Report
from crawler.results import Page, Summary
from crawler.sitemap.entry import Entry

SITE = "https://shop.example"
csv.field_size_limit(2**30)


def page(path, reason=None, links=(), target=None, **facts):
    facts = {"status": 200, "link_lines": "\n".join(SITE + link for link in links)} | facts
    entry = None if reason else Entry(SITE + path)
    return Page(SITE + path, reason=reason, target=target and SITE + target, entry=entry, **facts)


class Written:
    """All three reports of some pages, read back. A page may come as (page, finding)."""

    def __init__(self, folder, pages, audit=False, **summary):
        paths = [folder / f"r.{ending}" for ending in ("csv", "jsonl", "html")]
        self.path = paths[2]
        with Report(list(map(str, paths)), audit) as report:
            for each in pages:
                report.add(*each if audit else [each])
            report.finish(Summary(SITE + "/", **{"scope": SITE + "/"} | summary))
        self.texts = [path.read_bytes().decode() for path in paths]
        with paths[0].open(encoding="utf-8", newline="") as file:
            self.csv = list(csv.DictReader(file))
        self.jsonl = [json.loads(line) for line in self.texts[1].splitlines()]
        self.html = LexborHTMLParser(self.texts[2])
        data = json.loads(self.html.css_first("#data").text())
        self.rows, self.facts = data["rows"], data["facts"]
        self.at = {row["url"].removeprefix(SITE): row for row in self.jsonl}
        self.verdict = self.html.css_first("h1").text(), self.html.css_first("#explanation").text()
