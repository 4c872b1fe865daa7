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
_STARTS_OPAQUE = re.compile(r"<[!?]").search
PREFIX = r"(?:[\w.-]++:)?"
_START_TAG = re.compile(rf"""<({PREFIX}([\w.-]++))(?:[^<>"']++|"[^<"]*+"|'[^<']*+')*+>""")
_HEADER_AND_ROW = r"(?=[^\n]*?[,;\t])[^\n#</]++\n(?=[^\n<]*?[,;\t])[^\n<]*?https?://"
_STARTS_RECORDS = re.compile(rf'\s*+(?:\{{|\[\s*+["{{]|loc,|{_HEADER_AND_ROW})').match
_LATE_ROOT = re.compile(rf"<{PREFIX}(?:urlset|sitemapindex|rss|feed)[\s>]", re.IGNORECASE)


class HoldsRecords(Unreadable):
    """The document is input for `build`."""


@dataclass(frozen=True)
class Layout:
    """What kind of document it is, and the markup around its entries."""

    kind: str
    """The root element's name, in lower case; "text" for a list of URLs."""
    prolog: str = ""
    """All that comes before the root element."""
    opening: str = ""
    """The start tags around the entries, on one line."""
    closing: str = ""
    root: str = ""
    """The root element's name as written."""
    stray: str = ""
    """The start of `prolog` that is no XML, such as a warning that the site's program printed."""

    @property
    def record(self) -> str:
        return RECORD_OF_ROOT[self.kind]


@dataclass(slots=True)
class Block:
    """Whole entries of a document, from its line `line` on."""

    layout: Layout
    text: str
    line: int
    first: bool = False
    """It starts with the root's start tag."""
    last: bool = False
    """It runs to the end of the document."""


def masked(text: str) -> str:
    """`text` with comments, CDATA and processing instructions blanked, so that every < starts a tag."""
    if not _STARTS_OPAQUE(text):
        return text
    return OPAQUE.sub(lambda found: " " * len(found[0]), text)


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
            raise _other_root(head) or Unreadable(f"no sitemap starts in its first {MAX_ENTRY_CHARACTERS >> 20} MiB")
    raise _other_root(head) or Unreadable("it ends before its root element" if head.strip() else "it is empty")


def _other_root(head: str) -> Unreadable | None:
    root = _START_TAG.search(masked(head))
    return Unreadable(f"it is not a sitemap: its root is <{root[2].lower()}>") if root else None


def _layout(head: str) -> Layout | None:
    """None while no sitemap has started in `head`."""
    start = head.lstrip("\ufeff \t\n")[:1]
    if "\0" in head[:16]:
        raise Unreadable("it is not a sitemap: it is binary, or Unicode text that is not saved as UTF-8")
    if head.lstrip().startswith("This XML file does not appear"):
        raise Unreadable("it is a browser's view of a sitemap; save the file itself, or name its URL")
    if _STARTS_RECORDS(head):
        raise HoldsRecords(
            "it holds JSON or CSV records, not a sitemap; "
            "`crawler build` makes one of them, and `crawler check --live` tries their URLs"
        )
    visible = masked(head)
    root = _START_TAG.search(visible)
    if root and start == "<" and (root[2].lower() == "html" or "<!doctype html" in visible[: root.start()].lower()):
        raise Unreadable("it is a web page, not a sitemap")
    if root and root[2].lower() not in RECORD_OF_ROOT:
        late = _LATE_ROOT.search(visible)
        root = late and _START_TAG.match(visible, late.start())
    if not root and start not in ("", "<"):
        return Layout("text")
    if "<!ENTITY" in visible[: root.start() if root else None]:
        raise Unreadable("it declares XML entities, which are never expanded")
    if not root:
        return None
    kind, prolog = root[2].lower(), head[: root.start()]
    opening, closing = root[0].replace("\n", " "), f"</{root[1]}>"
    if kind == "rss":
        opening, closing = f"{opening}<channel>", f"</channel>{closing}"
    return Layout(kind, prolog, opening, closing, root[1], _stray_start(prolog))


def _stray_start(prolog: str) -> str:
    before_declaration = re.split(r"<\?xml\s", prolog, maxsplit=1)[0]
    visible = masked(before_declaration).strip("\ufeff \t\n")
    return before_declaration if visible and not visible.startswith("<!DOCTYPE") else ""


def _cut(layout: Layout, texts: Iterator[str]) -> Iterator[Block]:
    if layout.kind == "text":
        up_to_a_cut = up_to_last_entry = re.compile(r".*\n", re.DOTALL)
    else:
        name = PREFIX + layout.record
        up_to_last_entry = re.compile(rf".*</{name}\s*>", re.DOTALL | re.IGNORECASE)
        # Only between two entries, so that the document's last block holds an entry along with the root's end.
        up_to_a_cut = re.compile(rf"{up_to_last_entry.pattern}(?=[^<]*+<{name}[\s>])", up_to_last_entry.flags)

    def length_of(start: re.Pattern[str], text: str) -> int:
        found = start.match(text if layout.kind == "text" else masked(text))
        return found.end() if found else 0

    held, line, first = "", layout.prolog.count("\n") + 1, True
    searched = 0
    try:
        for text in texts:
            held += text
            if len(held) < min(2 * searched, MAX_ENTRY_CHARACTERS):  # keeps the search of a long entry linear
                continue
            if end := length_of(up_to_a_cut, held):
                whole, held = held[:end], held[end:]
                yield Block(layout, whole, line, first)
                line, first = line + whole.count("\n"), False
            if (searched := len(held)) > MAX_ENTRY_CHARACTERS:
                held = ""
                raise Unreadable(f"the entry at line {line} is longer than {MAX_ENTRY_CHARACTERS >> 20} MiB")
    except Unreadable:
        if end := length_of(up_to_last_entry, held):
            yield Block(layout, held[:end], line, first)
        raise
    yield Block(layout, held, line, first, last=True)
