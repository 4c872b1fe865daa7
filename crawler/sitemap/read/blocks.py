"""Cuts a document into blocks of whole entries.

Each block can be parsed by itself, so memory stays flat and a broken entry costs only that entry.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

from crawler.sitemap.read.document import CHUNK_BYTES, Document, Unreadable

MAX_ENTRY_CHARACTERS = 4 * 2**20

RECORD_OF_ROOT = {"urlset": "url", "sitemapindex": "sitemap", "rss": "item", "rdf": "item", "feed": "entry"}
OPAQUE = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:]]>|\Z)|<\?.*?(?:\?>|\Z)", re.DOTALL)
PREFIX = r"(?:[\w.-]++:)?"
_START_TAG = re.compile(rf"""<({PREFIX}([\w.-]++))(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>""")


@dataclass(frozen=True)
class Layout:
    kind: str
    """The root element's name, in lower case; "text" for a list of URLs."""
    prolog: str = ""
    """All that comes before the root element."""
    opening: str = ""
    """The start tags around the entries, on one line."""
    closing: str = ""
    root: str = ""
    """The root element's name as written."""

    @property
    def record(self) -> str:
        return RECORD_OF_ROOT[self.kind]


@dataclass(slots=True)
class Block:
    layout: Layout
    text: str
    line: int
    first: bool = False
    """It starts with the root's start tag."""
    last: bool = False
    """It runs to the end of the document."""


def masked(text: str) -> str:
    """`text` with comments, CDATA and processing instructions blanked, so that every < starts a tag."""
    return OPAQUE.sub(lambda found: " " * len(found[0]), text) if "<!" in text or "<?" in text else text


def blocks_of(document: Document) -> Iterator[Block]:
    """Raises Unreadable, after the blocks that were whole."""
    texts = document.texts()
    head = ""
    for text in texts:
        more = islice(texts, len(head) // CHUNK_BYTES)  # doubling it keeps the search linear
        head = "".join([head, text, *more]).lstrip("\ufeff")
        if layout := _layout(head):
            return _cut(layout, chain([head[len(layout.prolog) :]], texts))
        if len(head) > MAX_ENTRY_CHARACTERS:
            raise Unreadable(f"no sitemap starts in its first {MAX_ENTRY_CHARACTERS >> 20} MiB")
    raise Unreadable("it ends before its root element" if head.strip() else "it is empty")


def _layout(head: str) -> Layout | None:
    """None while `head` is too short to tell."""
    start = head.lstrip("\ufeff \t\n")[:1]
    if "\0" in head[:16]:
        raise Unreadable("it is not a sitemap: it is binary, or Unicode text that is not saved as UTF-8")
    if head.lstrip().startswith("This XML file does not appear"):
        raise Unreadable("it is a browser's view of a sitemap; save the file itself, or name its URL")
    if start == "{" or head.startswith("loc,"):
        raise Unreadable("it holds JSON or CSV records, not a sitemap; `crawler build` makes one of them")
    if start != "<":
        return Layout("text") if start else None
    visible = masked(head)
    root = _START_TAG.search(visible)
    if "<!ENTITY" in visible[: root.start() if root else None]:
        raise Unreadable("it declares XML entities, which are never expanded")
    if not root:
        return None
    kind = root[2].lower()
    if kind not in RECORD_OF_ROOT:
        is_page = kind == "html" or "<!doctype html" in visible[: root.start()].lower()
        raise Unreadable("it is a web page, not a sitemap" if is_page else f"it is not a sitemap: its root is <{kind}>")
    opening, closing = root[0].replace("\n", " "), f"</{root[1]}>"
    if kind == "rss":
        opening, closing = f"{opening}<channel>", f"</channel>{closing}"
    return Layout(kind, head[: root.start()], opening, closing, root[1])


def _cut(layout: Layout, texts: Iterator[str]) -> Iterator[Block]:
    is_text = layout.kind == "text"
    name = "" if is_text else PREFIX + layout.record
    between_entries = re.compile(rf".*</{name}\s*>(?=[^<]*+<{name}[\s>])", re.DOTALL | re.IGNORECASE).match
    held, line, first = "", layout.prolog.count("\n") + 1, True
    searched = 0
    try:
        for text in texts:
            held += text
            if len(held) < min(2 * searched, MAX_ENTRY_CHARACTERS):  # keeps the search of a long entry linear
                continue
            if is_text:
                end = held.rfind("\n") + 1
            else:
                end = found.end() if "</" in held and (found := between_entries(masked(held))) else 0
            if end:
                whole, held = held[:end], held[end:]
                yield Block(layout, whole, line, first)
                line, first = line + whole.count("\n"), False
            if (searched := len(held)) > MAX_ENTRY_CHARACTERS:
                held = ""
                raise Unreadable(f"the entry at line {line} is longer than {MAX_ENTRY_CHARACTERS >> 20} MiB")
    except Unreadable:
        if found := re.match(r"(?s).*\n" if is_text else rf"(?is).*</{name}\s*>", held if is_text else masked(held)):
            yield Block(layout, held[: found.end()], line, first)
        raise
    yield Block(layout, held, line, first, last=True)
