"""Digests of what a page says, blind to what changes without meaning anything."""

import re
import string

from selectolax.lexbor import LexborHTMLParser
from zlib_ng.zlib_ng import crc32

from crawler.html.tree import hrefs_of, select, select_first
from crawler.rules.traps import mask

_UNSEEN = "script,style,noscript"
_AROUND_THE_TEXT = f"{_UNSEEN},nav,footer,aside"
_TOKEN_PARAMETER = re.compile(r"(?i)[?&](?:[\w-]*(?:token|nonce|csrf|sectok|build)|utm_\w+|\w*sid|v|ts?|_)=[^&\n]*")
_DATE_OR_TOKEN = re.compile(r"\d{4}(?:[-/]\d\d?){1,2}|[0-9a-f]{10,}|\?\S*")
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


def content_digest(tree: LexborHTMLParser, title: str) -> int:
    """Of the title and the main text and links, without tokens, build ids and clock times. Changes the tree."""
    main, around = select_first("main,[role=main]", tree.body), _AROUND_THE_TEXT
    if main is None or main.tag == "body":
        main, around = tree.body, f"{around},body>header"
    if main is None:
        return 0
    for node in select(around, main):
        if node.mem_id != main.mem_id:
            node.decompose(recursive=False)
    links = "\n".join(hrefs_of(select("a", main)))
    if "?" in links:
        links = _TOKEN_PARAMETER.sub("", links)
    text = _without_noise(f"{title} {main.text(separator=' ')}".encode())
    return crc32(links.encode(), crc32(text.translate(None, b" \t\r\n")))


def _without_noise(text: bytes) -> bytes:
    shapes, kept, kept_until = text.translate(_SHAPES), [], 0
    for found in _WORD_WITH_DIGIT.finditer(shapes):
        start, end = shapes.rfind(b" ", 0, found.start()) + 1, found.end()
        if noise := _NOISE(text, start, min(end, start + 200)):
            day = b":" in noise[0] and _DAY_BEFORE(text, max(kept_until, start - 32), start)
            kept.append(text[kept_until : day.start() if day else start])
            kept_until = end
    return b"".join([*kept, text[kept_until:]])


def masked_digest(tree: LexborHTMLParser) -> int:
    """Equal for pages that differ only in numbers and dates, as a calendar's do. Changes the tree."""
    tree.strip_tags(_UNSEEN.split(","))
    images = " ".join(node.attrs.sget("src") for node in tree.tags("img"))
    text = mask(tree.root.text(separator=" ") if tree.root else "")
    return crc32(f"{text} {_DATE_OR_TOKEN.sub('', images)}".encode())  # a gallery's numbered photos are its content
