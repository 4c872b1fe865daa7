"""Reads the entries of one document: urlset, index, text, RSS or Atom. Whatever is lost is reported."""

import re
from collections.abc import Iterator

from crawler.sitemap.entry import Entry
from crawler.sitemap.read.blocks import Block, blocks_of
from crawler.sitemap.read.document import Document, OnProblem, Unreadable
from crawler.sitemap.read.elements import Report, forgiving_roots
from crawler.sitemap.read.extraction import entries_under
from crawler.sitemap.read.plain import plain_columns

MAX_PROBLEMS_A_FILE = 20

_IS_URL = re.compile(r"(?i:https?)://(?:[^\x00-\x20\ud800-\udfff]++| ++(?!https?://))++").fullmatch


def parse_document(document: Document, on_problem: OnProblem, follow: bool = True) -> Iterator[list[Entry]]:
    """With `follow`, an index's entries go to `document.children` instead."""
    problems = 0

    def report(line: int, message: str) -> None:
        nonlocal problems
        problems += 1
        if problems <= MAX_PROBLEMS_A_FILE:
            on_problem(f"{document.name}:{line}: {message}")

    try:
        for block in blocks_of(document):
            entries = block_entries(block, report)
            if follow and block.layout.kind == "sitemapindex":
                document.children += [entry.loc for entry in entries]
            elif entries:
                yield entries
    except Unreadable as error:
        on_problem(f"{document.name}: {error}")
    if problems > MAX_PROBLEMS_A_FILE:
        on_problem(f"{document.name}: {problems - MAX_PROBLEMS_A_FILE:,} more entries could not be read")


def block_entries(block: Block, report: Report) -> list[Entry]:
    if block.layout.kind == "text":
        return _text_entries(block, report)
    if columns := plain_columns(block):
        return columns.entries()
    entries = []
    for root, line in forgiving_roots(block, report):
        entries += entries_under(root, line, block.layout.record, report)
    return entries


def _text_entries(block: Block, report: Report) -> list[Entry]:
    entries = []
    for number, line in enumerate(block.text.split("\n"), block.line):
        loc = line.strip("\ufeff\x1a").strip()  # what joining files leaves behind on Windows
        if _IS_URL(loc):
            entries.append(Entry(loc))
        elif loc and not loc.startswith("#"):
            report(number, f"expected one http or https URL, in UTF-8, not {loc[:80]!r}")
    return entries
