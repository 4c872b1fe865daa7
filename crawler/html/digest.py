"""The digest that tells whether a page has changed. It is blind to what changes without meaning anything."""

import re
import string

from selectolax.lexbor import LexborHTMLParser, LexborNode
from zlib_ng.zlib_ng import crc32

from crawler.html.tree import hrefs_of, select, select_first

_AROUND_THE_TEXT = "script,style,noscript,nav,footer,aside"
TOKEN_PARAMETER = re.compile(r"(?i)[?&](?:[\w-]*(?:token|nonce|csrf|sectok|build)|utm_\w+|\w*sid|v|ts?|_)=[^&\n]*")
_NOISE = re.compile(
    rb"(?i)\d:\d\d:\d\d"  # a clock time
    rb"|(?<![a-z0-9])(?:(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{7,}|1[5-9]\d{8}(?:\d{3})?)(?![a-z0-9])"  # hash, timestamp
    rb"|(?=[a-z]*\d)[a-z0-9]{16}"
).search
_DAY_BEFORE = re.compile(rb"(?:\w{3},? )?\d+[-/. ]\w+[-/. ]\d+,? $").search
# Noise has a digit and seven characters. In a copy with `0` for digits, a search for that runs at memory speed.
_SHAPES = bytes(
    ord("0" if chr(code) in string.digits else "a" if chr(code) in string.ascii_letters + "-_:+/.=" else " ")
    for code in range(256)
)
_WORD_WITH_DIGIT = re.compile(rb"0[0a]*+(?<=[0a]{7})")


def main_part(tree: LexborHTMLParser) -> LexborNode | None:
    """The page's `main`, or else its body, with scripts and navigation taken out of the tree."""
    main, around = select_first("main,[role=main]", tree.body), _AROUND_THE_TEXT
    if main is None or main.tag == "body":
        main, around = tree.body, f"{around},body>header"
    if main is None:
        return None
    for node in select(around, main):
        if node.mem_id != main.mem_id:
            node.decompose(recursive=False)
    return main


def change_digest(tree: LexborHTMLParser, title: str) -> int:
    """Of the title and the main text and links, without tokens, build ids and clock times. Changes the tree.

    State files hold these, so a different result for the same page would mark it as changed.
    """
    main = main_part(tree)
    if main is None:
        return 0
    links = "\n".join(hrefs_of(select("a", main)))
    if "?" in links:
        links = TOKEN_PARAMETER.sub("", links)
    text = without_noise(f"{title} {main.text(separator=' ')}".encode())
    return crc32(links.encode(), crc32(text.translate(None, b" \t\r\n")))


def without_noise(text: bytes) -> bytes:
    """`text` without clock times, hashes and timestamps."""
    shapes, kept, kept_until = text.translate(_SHAPES), [], 0
    for found in _WORD_WITH_DIGIT.finditer(shapes):
        start, end = shapes.rfind(b" ", 0, found.start()) + 1, found.end()
        if noise := _NOISE(text, start, min(end, start + 200)):
            day = b":" in noise[0] and _DAY_BEFORE(text, max(kept_until, start - 32), start)
            kept.append(text[kept_until : day.start() if day else start])
            kept_until = end
    return b"".join([*kept, text[kept_until:]])
