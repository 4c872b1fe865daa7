"""The strict reading of one file."""

import re
from collections.abc import Iterator
from itertools import accumulate

from crawler.sitemap.check.doubts import Doubts
from crawler.sitemap.check.finding import Finding
from crawler.sitemap.check.ledger import Ledger
from crawler.sitemap.check.schema import declares_usual_prefixes, root_faults
from crawler.sitemap.entry import Entry
from crawler.sitemap.limits import MAX_BYTES, MAX_ENTRIES, MAX_NEWS, MIN_LENGTH
from crawler.sitemap.read.blocks import Block, Layout, blocks_of
from crawler.sitemap.read.document import Document, Unreadable
from crawler.sitemap.read.elements import Element, Malformed, line_of, parse, strict_roots
from crawler.sitemap.read.extraction import feed_entries, number_of, sitemap_entries
from crawler.sitemap.read.namespaces import name_of
from crawler.sitemap.read.plain import PlainColumns, plain_columns
from crawler.sitemap.spelling import NORMAL_TEXT, spelling_of
from crawler.sitemap.validity import date_faults, faults, shown
from crawler.urls import MAX_LENGTH, origin_of, same_site

_DECLARED_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["']([^"']*)""").search
_ANY_LOC = "https://example.com/"


class Inspection:
    """Finds the faults of one file, and enters its URLs in the ledger.

    `site` is the origin that a file of unknown address is taken to be on, if an earlier file has shown it.
    """

    def __init__(self, document: Document, ledger: Ledger, doubts: Doubts, follow: bool, site: str | None) -> None:
        self._document, self._ledger, self._doubts, self._follow = document, ledger, doubts, follow
        self._found: list[Finding] = []
        self._children: dict[str, int] = {}
        self._entries = self._articles = self.urls = 0
        self.site = site
        url = spelling_of(document.url or "")
        self._folder = url and url.partition("?")[0].rpartition("/")[0] + "/"
        self._scope = self._folder or (site and site + "/")
        if document.vouched_for:
            self._scope = document.vouched_for + "/"

    def findings(self) -> Iterator[list[Finding]]:
        """A list, mostly empty, for each block."""
        self._ledger.files.append(self._document.name)
        try:
            for block in blocks_of(self._document):
                self._check_block(block)
                self._ledger.flush()
                yield sorted(dict.fromkeys(self._found), key=lambda finding: finding.line or 0)
                self._found = []
            if not self._entries:
                self._add(None, "schema", "it has no entries, and must have at least one")
        except Unreadable as error:
            self._add(None, "unreadable", str(error))
        for count, most, what in (
            (self._entries, MAX_ENTRIES, "entries"),
            (self._document.size, MAX_BYTES, "bytes before compression"),
            (self._articles, MAX_NEWS, "news articles"),
        ):
            if count > most:
                self._add(None, "limit", f"it has {count:,} {what}, and may have {most:,}")
        yield self._found

    def _add(self, line: int | None, rule: str, message: str) -> None:
        self._found.append(Finding(self._document.name, line, rule, message))

    def _check_block(self, block: Block) -> None:
        layout = block.layout
        if block.first:
            self._check_start(layout)
        if layout.kind == "text":
            for line, text in enumerate(block.text.split("\n"), block.line):
                if loc := text.strip(" \t"):
                    self._check_entry(Entry(loc), line, layout)
        elif not self._accept_quickly(block):
            for root, line in strict_roots(block, lambda line, message: self._add(line, "xml", message)):
                self._check_root(root, line, layout)

    def _check_start(self, layout: Layout) -> None:
        declared = _DECLARED_ENCODING(layout.prolog)
        for encoding in (declared[1] if declared else "utf-8", self._document.encoding):
            if encoding.lower() != "utf-8":
                self._add(1, "xml", f"the encoding is {encoding}, and must be UTF-8")
                break
        if layout.kind == "sitemapindex" and self._document.depth:
            self._add(None, "schema", "it is an index, and an index may not be listed in another")
        if layout.stray:
            self._add(
                1, "xml", f"text stands before the XML, so search engines reject it: {shown(layout.stray.strip())}"
            )
        try:
            parse(layout.prolog[len(layout.stray) :] + "<root/>", 1 + layout.stray.count("\n"))
        except Malformed as error:
            self._add(error.line, "xml", str(error))

    def _accept_quickly(self, block: Block) -> bool:
        """Takes in a block whose markup and values are plainly valid. False only means that it needs a closer look."""
        columns = plain_columns(block)
        if not (columns and columns.in_schema_order and _have_valid_fields(columns)):
            return False
        gaps = [part.count("\n") for part in block.text.split("<url>")]
        lines = accumulate(gaps[1:-1], initial=block.line + gaps[0])
        if columns.extensions is None and self._are_plainly_in_scope(columns.locs):
            self._ledger.add_plain(zip(columns.locs, lines, strict=True))
            self._entries += len(columns.locs)
            self.urls += len(columns.locs)
            return True
        entries = columns.entries()
        if any(map(faults, entries)) or not declares_usual_prefixes(block.layout.opening, block.text):
            return False
        for entry, line in zip(entries, lines, strict=True):
            self._take_entry(entry, line, block.layout)
        return True

    def _are_plainly_in_scope(self, locs: list[str]) -> bool:
        """Whether all are valid, in their one spelling, in the scope and beyond doubt."""
        text, lengths = "\n".join(locs) + "\n", list(map(len, locs))
        return bool(
            self._scope
            and re.fullmatch(rf"(?:{re.escape(self._scope)}{NORMAL_TEXT}\n)++", text)
            and "/." not in text
            and text.count("//") == len(locs)
            and MIN_LENGTH <= min(lengths) <= max(lengths) <= MAX_LENGTH
        )

    def _check_root(self, root: Element, root_line: int, layout: Layout) -> None:
        is_sitemap = layout.kind in ("urlset", "sitemapindex")
        if is_sitemap:
            for element, message in root_faults(root, layout.kind, first=not self._entries):
                self._add(line_of(element, root_line), "schema", message)
        for record in root if is_sitemap else root.iter(f"{{*}}{layout.record}"):
            if name_of(record.tag) != layout.record:
                continue
            line = line_of(record, root_line)
            entries = sitemap_entries(record) if is_sitemap else feed_entries(record)
            for entry in entries:
                self._check_entry(entry, line, layout, record)
            if not entries:
                self._entries += 1
                if not is_sitemap:
                    self._add(line, "schema", f"<{layout.record}> has no link")

    def _check_entry(self, entry: Entry, line: int, layout: Layout, record: Element | None = None) -> None:
        for fault in faults(entry):
            self._add(line + _lines_down_to(fault, record), "value", fault)
        self._take_entry(entry, line, layout)

    def _take_entry(self, entry: Entry, line: int, layout: Layout) -> None:
        """Counts it, and applies the rules that concern more than its own values."""
        self._entries += 1
        self._articles += entry.news is not None
        url = spelling_of(entry.loc)
        if url:
            self._doubts.see(url, self._document.name, line)
        if layout.kind == "sitemapindex":
            self._check_child(entry.loc, url, line)
        elif url:
            self.urls += 1
            hrefs = dict.fromkeys(filter(None, (spelling_of(link.href) for link in entry.alternates)))
            if hrefs and url not in hrefs:
                self._add(line, "hreflang", f"{shown(url)} is missing from its own hreflang links")
            self._ledger.add(url, entry, line, self._check_location(url, line, self._scope), hrefs)

    def _check_child(self, loc: str, url: str | None, line: int) -> None:
        if url:
            if self._folder is None:
                self._check_location(url, line, self._scope)
            elif not url.startswith(self._folder):
                fault = f"is outside {self._folder}, and an index may list only files in its own folder or below"
                self._add(line, "location", f"{shown(url)} {fault}")
            if url in self._children:
                self._add(line, "duplicate", f"{shown(url)} is already at line {self._children[url]}")
            elif url == self._document.url:
                self._add(line, "schema", "the index lists itself")
            self._children.setdefault(url, line)
        if self._follow:
            self._document.children.append(loc)

    def _check_location(self, url: str, line: int, scope: str | None) -> bool:
        if scope is None:
            self.site = origin_of(url)
            self._scope = self.site + "/"
        elif not url.startswith(scope):
            why = "which this file may cover" if self._folder else "the site of the first entry"
            if self._folder and not self._document.vouched_for and not same_site(scope, url):
                why += f"; if that site's robots.txt names this sitemap, check {origin_of(url)} instead"
            self._add(line, "location", f"{shown(url)} is outside {scope}, {why}")
            return False
        return True


def _have_valid_fields(columns: PlainColumns) -> bool:
    if any(date_faults("", lastmod) for lastmod in set(columns.lastmods) if lastmod):
        return False
    return all(_are_valid_hints(*each) for each in set(zip(columns.changefreqs, columns.priorities, strict=True)))


def _are_valid_hints(changefreq: str | None, priority: str | None) -> bool:
    number = number_of(priority)
    return (priority is None or number is not None) and not faults(Entry(_ANY_LOC, None, changefreq, number))


def _lines_down_to(fault: str, record: Element | None) -> int:
    """A fault starts with its field's name. If one child has that name, the fault is on that child's line."""
    if record is None:
        return 0
    named = [child for child in record if name_of(child.tag) == fault.partition(" ")[0]]
    return line_of(named[0], 0) - line_of(record, 0) if len(named) == 1 else 0
