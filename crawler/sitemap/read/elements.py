"""Turns a block of XML into elements: strictly, or forgiving what people get wrong."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import cast

from lxml import etree

from crawler.sitemap.read.blocks import OPAQUE, PREFIX, Block, masked
from crawler.sitemap.read.namespaces import UNDECLARED
from crawler.sitemap.read.xml_errors import in_plain_words

type Element = etree._Element
type Report = Callable[[int, str], None]  # a line and what is wrong there

_BARE_AMPERSAND = re.compile(rf"({OPAQUE.pattern})|&(?!(?:amp|lt|gt|quot|apos|#[0-9]+|#x[0-9a-fA-F]+);)", re.DOTALL)
_USED_PREFIX = re.compile(r"[<\s](?!xml)([A-Za-z_][A-Za-z0-9_-]*+):(?=[A-Za-z_])")


class Malformed(Exception):
    """The text is not well-formed XML. `line` counts from the start of its file."""

    def __init__(self, message: str, line: int) -> None:
        super().__init__(message)
        self.line = line


def parse(text: str, line: int) -> Element:
    """`text` starts at `line` of its file. It has no DTD, so there is no entity to expand."""
    parser = etree.XMLParser(
        encoding="utf-8", resolve_entities=False, remove_comments=True, remove_pis=True, collect_ids=False
    )
    try:
        return etree.fromstring(text.encode(), parser)
    except UnicodeEncodeError as error:
        message = "it holds bytes that are not text in the file's encoding; save the file as UTF-8"
        raise Malformed(message, line + text.count("\n", 0, error.start)) from None
    except etree.XMLSyntaxError as error:
        message = f"the XML is not well-formed: {in_plain_words(error.msg)}"
        raise Malformed(message, line + (error.lineno or 1) - 1) from None


def line_of(element: Element, root_line: int) -> int:
    return root_line + cast(int, element.sourceline) - 1


def strict_roots(block: Block, report: Report) -> Iterator[tuple[Element, int]]:
    """Like `forgiving_roots`, but what needs forgiving is reported."""

    def parse_or_report(text: str, line: int) -> Element:
        try:
            return parse(text, line)
        except Malformed as error:
            report(error.line, str(error))
            return _repaired_root(text, line)

    try:
        root = parse(_standalone(block), block.line)
    except Malformed as error:
        if not _is_cut_off(block):
            report(error.line, str(error))
        yield from _salvage(block, parse_or_report, report)
    else:
        yield root, block.line


def forgiving_roots(block: Block, report: Report) -> Iterator[tuple[Element, int]]:
    """Root elements that together hold the block's whole entries, each with the line that it starts at."""
    try:
        root = _repaired_root(_standalone(block), block.line)
    except Malformed:
        yield from _salvage(block, _repaired_root, report)
    else:
        yield root, block.line


def _standalone(block: Block) -> str:
    return ("" if block.first else block.layout.opening) + block.text + ("" if block.last else block.layout.closing)


def _repaired_root(text: str, line: int) -> Element:
    try:
        return parse(text, line)
    except Malformed:
        text = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", text)
        prefixes = set(_USED_PREFIX.findall(text))
        declarations = "".join(f' xmlns:{prefix}="{UNDECLARED}{prefix}"' for prefix in prefixes)
        return parse(f"<repaired{declarations}>{text}</repaired>", line)[0]


def _is_cut_off(block: Block) -> bool:
    """Whether the document ends here without closing its root after the last entry."""
    if not block.last:
        return False
    _, *after_root_ends = re.split(rf"</{re.escape(block.layout.root)}\s*>", masked(block.text))
    entry_start = re.compile(rf"(?i)<{PREFIX}{block.layout.record}[\s>]")
    return not after_root_ends or bool(entry_start.search(after_root_ends[-1]))


def _salvage(block: Block, root_of: Callable[[str, int], Element], report: Report) -> Iterator[tuple[Element, int]]:
    """Parses entry by entry. What is wrong between the entries matters only if it may have been one."""
    layout, visible = block.layout, masked(block.text)
    name = PREFIX + layout.record
    starts = [found.start() for found in re.finditer(rf"(?i)<{name}[\s>]", visible)]
    ends = re.compile(rf"(?i)</{name}\s*>")
    line, done = block.line, 0
    for start, stop in pairwise([0, *starts, len(visible)]):
        line, done = line + block.text.count("\n", done, start), start
        end = ends.search(visible, start, stop)
        if end:
            try:
                yield root_of(layout.opening + block.text[start : end.end()] + layout.closing, line), line
            except Malformed as broken:
                report(broken.line, str(broken))
        rest = visible[end.end() if end else start : stop]
        if stop == len(visible) and _is_cut_off(block):
            report(block.line + block.text.count("\n"), f"the file is cut off: it ends before </{layout.root}>")
        elif re.search(rf"(?i)</?{name}\b|<{PREFIX}loc\b", rest):
            report(line, f"an entry lacks its <{layout.record}> or </{layout.record}> tag")
