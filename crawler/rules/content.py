"""Digests of what a page says, blind to what changes without meaning anything."""

import re
import string
from zlib import crc32

from selectolax.lexbor import LexborHTMLParser

from crawler.rules.traps import mask

_UNSEEN = "script,style,noscript"
_FURNITURE = "nav,footer,aside,body>header"
_CLOCK = re.compile(rb":\d\d:\d\d")
_STAMP = re.compile(rb"(?:(?:\w{3},? )?(?:\d+[-/. ]\w+[-/. ]\d+)[T ,]*)?\d\d?:\d\d:\d\d(?:\.\d+)?")
_IS_TOKEN = re.compile(rb"(?=\D*\d)(?:\d*\D|1[5-9]\d{8}(?:\d{3})?$|\d{16})").match
_TOKEN_PARAMETER = re.compile(r"(?i)[?&][\w-]*(?:token|nonce|csrf|sectok|sid|build|utm_\w+|\bv|\bts?|\b_)=[^&\n]*")


def _runs(alphabet: str, least: int) -> tuple[bytes, re.Pattern[bytes]]:
    # Searching a translated copy for a literal is many times faster than a character class.
    return bytes(ord("x" if chr(code) in alphabet else " ") for code in range(256)), re.compile(b"x" * least + b"x*")


_TOKEN_RUNS = (_runs(string.ascii_letters + string.digits + "-_+", 20), _runs(string.hexdigits, 7))


def content_digest(tree: LexborHTMLParser, title: str) -> int:
    """Of the title and the main text and links, without tokens, build ids and clock times. Changes the tree."""
    main = tree.css_first("main,[role=main]") or tree.body
    if main is None:
        return 0
    for node in reversed(main.css(f":is({_UNSEEN},{_FURNITURE})")):
        if node.mem_id != main.mem_id:
            node.decompose()
    links = "\n".join([node.attrs.sget("href") for node in main.css("a")])
    if "?" in links:
        links = _TOKEN_PARAMETER.sub("", links)
    text = f"{title} {main.text(separator=' ')}".encode()
    if _CLOCK.search(text):
        text = _STAMP.sub(b"", text)
    return crc32(links.encode(), crc32(_without_tokens(text).translate(None, b" \t\r\n")))


def _without_tokens(text: bytes) -> bytes:
    for table, run in _TOKEN_RUNS:
        kept, start = [], 0
        for found in run.finditer(text.translate(table)):
            if _IS_TOKEN(text[found.start() : found.end()]):
                kept.append(text[start : found.start()])
                start = found.end()
        if kept:
            text = b"".join([*kept, text[start:]])
    return text


def masked_digest(tree: LexborHTMLParser) -> int:
    """Equal for pages that differ only in numbers and dates, as a calendar's do. Changes the tree."""
    tree.strip_tags(_UNSEEN.split(","))
    images = " ".join(node.attrs.sget("src") for node in tree.tags("img"))
    return crc32(mask(f"{tree.root.text(separator=' ') if tree.root else ''} {images}").encode())
