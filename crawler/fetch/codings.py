"""Undoes a body's compression. aiohttp's own decoder knows no stacked codings, and takes a cut stream for whole."""

import re
from collections.abc import Callable
from typing import Any

import brotli  # type: ignore[import-untyped]
from multidict import MultiMapping
from zlib_ng import zlib_ng

from crawler.errors import FetchError

MOST_CODINGS = 5  # as in curl; each layer may be as large as the size limit
_MOST_GZIP_MEMBERS = 1000  # each one costs a copy of all that follows it
_GZIP_MAGIC = b"\x1f\x8b"
_GZIP, _ZLIB, _BARE_DEFLATE = 31, 15, -15  # zlib's `wbits` for each wrapping
# Badly set up servers name a character set or the like as their coding, and browsers ignore it.
_NO_CODING = re.compile(r"|identity|chunked|none|binary|[78]bit|text|plain|utf-?8|iso-?8859-\d+|windows-\d+").fullmatch
_INVALID_STREAM: tuple[Any, ...] = (zlib_ng.error, brotli.error)
_SAFE_TO_QUOTE = re.compile(r"[a-z0-9-]{1,20}").fullmatch


def codings_of(headers: MultiMapping[str]) -> list[str]:
    """The codings that the server applied, in the order in which it did."""
    lines = headers.getall("Content-Encoding", []) + headers.getall("Transfer-Encoding", [])
    names = map(str.strip, ",".join(lines).lower().split(","))
    return [name for name in names if name in _DECODERS or not _NO_CODING(name)]


def decode(body: bytes, codings: list[str], limit: int, is_whole: bool = True) -> tuple[bytes, bool]:
    """What `body` holds, and whether that is all of it. Decoding stops soon after `limit` bytes.

    FetchError if a coding cannot be undone, or if the body `is_whole` and yet its stream does not end.
    """
    if len(codings) > MOST_CODINGS:
        raise FetchError(f"the body is compressed more than {MOST_CODINGS} times")
    for name in reversed(codings):
        if name not in _DECODERS:
            quoted = f" ({name})" if _SAFE_TO_QUOTE(name) else ""
            raise FetchError(f"the body has a Content-Encoding that crawler did not ask for{quoted}")
        try:
            body, has_ended = _DECODERS[name](body, limit + 1)
        except _INVALID_STREAM:
            raise FetchError(f"the body is not the valid {name} that its Content-Encoding says") from None
        if len(body) > limit:
            is_whole = False
        if is_whole and not has_ended:
            raise FetchError(f"the body is cut off: its {name} stream does not end")
    return body, is_whole


def _gunzip(data: bytes, limit: int) -> tuple[bytes, bool]:
    members = []
    for _ in range(_MOST_GZIP_MEMBERS):
        stream = zlib_ng.decompressobj(_GZIP)
        members.append(stream.decompress(data, limit))
        limit -= len(members[-1])
        data = stream.unused_data
        has_next_member = bool(data) and _GZIP_MAGIC.startswith(data[:2])  # browsers ignore any other rest
        if limit <= 0 or not has_next_member:
            return b"".join(members), stream.eof
    raise FetchError(f"the body has more than {_MOST_GZIP_MEMBERS:,} gzip members")


def _inflate(data: bytes, limit: int) -> tuple[bytes, bool]:
    has_zlib_header = bool(data) and data[0] & 0x0F == zlib_ng.DEFLATED  # some servers leave it out
    stream = zlib_ng.decompressobj(_ZLIB if has_zlib_header else _BARE_DEFLATE)
    return stream.decompress(data, limit), stream.eof


def _unbrotli(data: bytes, limit: int) -> tuple[bytes, bool]:
    stream = brotli.Decompressor()
    return stream.process(data, output_buffer_limit=limit), stream.is_finished()


# Each gives about `limit` bytes at most, and whether the stream ended.
_DECODERS: dict[str, Callable[[bytes, int], tuple[bytes, bool]]] = {
    "gzip": _gunzip,
    "x-gzip": _gunzip,
    "deflate": _inflate,
    "br": _unbrotli,
}
