"""Reading a list of URLs or records from text, CSV or JSON, in blocks."""

import csv
import io
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from typing import Any, NamedTuple, cast

from crawler.errors import SitemapError, UsageError
from crawler.options.output import CHANGEFREQS
from crawler.sitemap.records.columns import Columns
from crawler.sitemap.records.header_row import Header, header_above_urls, is_url, known_header, single_column
from crawler.sitemap.records.json_array import array_items, starts_array
from crawler.sitemap.validity import shown

BLOCK_CHARACTERS = 1 << 17
BLOCK_RECORDS = 1_000
MAX_LINE = 8 << 20
HEADER_WITHIN = 100  # lines
PADDING = " \t\r\n\x1a\xa0\u200b\u200e\u200f\u3000\ufeff"  # with what copying, pasting and joining files leave

_FIELD = rf"\"?(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|(?:{'|'.join(CHANGEFREQS)})\b)"
_LOOKS_LIKE_ROW = re.compile(rf'^"|\t.|[,;] ?{_FIELD}|[,;]$', re.IGNORECASE).search
_MORE_THAN_URL = re.compile(rf"\s(?:\s|#|https?://|{_FIELD}|[01][.,]\d+$)", re.IGNORECASE).search


class RecordBlock(NamedTuple):
    """Records with their numbers. A record is a row of `columns` if there are any; a ValueError if unreadable."""

    numbers: Sequence[int]
    records: Sequence[Any]
    columns: Columns | None = None
    unit: str = "line"
    """What the numbers count."""


def source_name(path: str) -> str:
    return "stdin" if path == "-" else path


def read_records(path: str, input_format: str | None) -> Iterator[RecordBlock]:
    """`path` is a file, or - for stdin."""
    try:
        with ExitStack() as stack:
            file = _open(path, stack)
            yield from records_in(iter(lambda: file.read(BLOCK_CHARACTERS), ""), path, input_format)
    except (ValueError, OSError) as error:
        if isinstance(error, UsageError):
            raise
        raise SitemapError(f"{source_name(path)}: {error}") from None


def _open(path: str, stack: ExitStack) -> io.TextIOWrapper:
    try:
        file = cast(io.BufferedReader, sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb")))  # noqa: PTH123, SIM115
    except OSError as error:
        cause = "it is a URL, and build takes a file of URLs" if is_url(path) else error.strerror
        raise UsageError(f"cannot read {shown(path)}: {cause}") from None
    # Bytes that are not UTF-8 become surrogates, which are refused in the record that uses them.
    text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape")
    stack.callback(text.detach)  # or it would close stdin
    return text


def records_in(
    texts: Iterator[str], name: str, input_format: str | None = None, prefer_old_urls: bool = False
) -> Iterator[RecordBlock]:
    """The records of the file `name`, whose text comes in pieces. ValueError if the rest cannot be read.

    With `prefer_old_urls`, a table of old and new addresses gives the old ones.
    """
    start = next(texts, "")
    if "\0" in start[:16]:  # as gzip, zip and office files have
        raise ValueError("this is not a text file; save or unpack it as text, CSV or JSON")
    texts = chain([start], texts)
    if input_format in (None, "jsonl") and starts_array(start):
        return _json_array(texts)
    chunks, head = _whole_lines(texts), start.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    first = next((text for line in head if (text := line.strip(PADDING)) and not text.startswith("#")), "")
    if input_format == "text":
        return _text_lines(chunks)
    if input_format == "jsonl" or (input_format is None and first.startswith("{")):
        return _json_lines(chunks)
    is_table = input_format == "csv" or name.lower().endswith((".csv", ".tsv"))
    header = known_header(head)
    if header is None and input_format is None and first.startswith("<"):
        raise ValueError("this is XML or HTML; `crawler read` turns a sitemap into a list")
    header = header or header_above_urls(head, is_table, prefer_old_urls)
    if header or is_table or _LOOKS_LIKE_ROW(first):
        return _table(chunks, header or single_column(first))
    return _text_lines(chunks)


def _whole_lines(texts: Iterator[str]) -> Iterator[str]:
    """The same text, cut only at the ends of lines."""
    unfinished = ""
    for text in texts:
        lines, end, unfinished = (unfinished + text).rpartition("\n")
        if end:
            yield lines + end
        if len(unfinished) > MAX_LINE:
            raise ValueError(f"a line is longer than {MAX_LINE:,} characters")
    if unfinished:
        yield unfinished


def _json_array(texts: Iterator[str]) -> Iterator[RecordBlock]:
    items, first = array_items(texts), 1
    while records := list(islice(items, BLOCK_RECORDS)):
        yield RecordBlock(range(first, first + len(records)), records, unit="record")
        first += len(records)


def _numbered(chunks: Iterator[str]) -> Iterator[tuple[range, list[str]]]:
    number = 1
    for chunk in chunks:
        lines = chunk.removesuffix("\n").split("\n")
        yield range(number, number + len(lines)), lines
        number += len(lines)


def _text_lines(chunks: Iterator[str]) -> Iterator[RecordBlock]:
    for numbers, lines in _numbered(chunks):
        yield RecordBlock(numbers, [_spaced_line(line) if " " in line else line for line in lines])


def _spaced_line(line: str) -> str | ValueError:
    line = line.strip(PADDING)
    if is_url(line) and _MORE_THAN_URL(line):
        return ValueError(f"{shown(line)} holds more than a URL; write a space within a URL as %20")
    return line


def _json_lines(chunks: Iterator[str]) -> Iterator[RecordBlock]:
    decode = json.JSONDecoder().raw_decode

    def record(line: str) -> Any:
        line = line.strip(PADDING)
        try:
            value, end = decode(line)
        except (ValueError, RecursionError) as error:
            if not line or line.startswith("#"):
                return ""
            cause = f"{error.msg} at column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            return ValueError(f"this is not one JSON record on one line: {cause}")
        return value if end == len(line) else ValueError(f"there is more after the JSON record, at column {end + 1}")

    for numbers, lines in _numbered(chunks):
        yield RecordBlock(numbers, list(map(record, lines)))


def _table(chunks: Iterator[str], header: Header) -> Iterator[RecordBlock]:
    names = header.names.copy()
    while not names[-1].strip():
        names.pop()
    try:
        columns = Columns(names, header.url_column)
    except ValueError as error:
        raise ValueError(f"line {header.line}: {error}") from None
    lines = chain.from_iterable(map(io.StringIO, chunks))
    for _ in range(header.line):
        next(lines)
    reader = csv.reader(lines, delimiter=header.delimiter, skipinitialspace=True, strict=True)
    numbers: list[int] = []
    rows: list[list[str]] = []
    first = number = header.line + 1
    try:
        for row in reader:
            if row != header.names:  # joined files repeat it
                numbers.append(number)
                rows.append(row)
            number = first + reader.line_num
            if len(rows) == BLOCK_RECORDS:
                yield RecordBlock(numbers, rows, columns)
                numbers, rows = [], []
    except csv.Error as error:
        raise ValueError(f"line {number}: a quoted cell is broken or too long ({error})") from None
    yield RecordBlock(numbers, rows, columns)
