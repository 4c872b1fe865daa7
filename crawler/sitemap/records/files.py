"""Reading a list of URLs or records from text, CSV or JSON Lines, in blocks."""

import csv
import io
import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import Any, NamedTuple, cast

from crawler.errors import SitemapError, UsageError
from crawler.options.output import CHANGEFREQS
from crawler.sitemap.records.columns import Columns, known_names
from crawler.sitemap.validity import shown

BLOCK_CHARACTERS = 1 << 17
BLOCK_RECORDS = 1_000
MAX_LINE = 8 << 20
HEADER_WITHIN = 100  # lines
PADDING = " \t\r\n\x1a\xa0\u200b\u200e\u200f\u3000\ufeff"  # with what copying, pasting and joining files leave

_IS_URL = re.compile(r"\s*\"?https?://", re.IGNORECASE).match
_FIELD = rf"\"?(?:\d{{4}}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{{4}}|(?:{'|'.join(CHANGEFREQS)})\b)"
_LOOKS_LIKE_ROW = re.compile(rf'^"|\t.|[,;] ?{_FIELD}|[,;]$', re.IGNORECASE).search
_MORE_THAN_URL = re.compile(rf"\s(?:\s|#|https?://|{_FIELD}|[01][.,]\d+$)", re.IGNORECASE).search


class RecordBlock(NamedTuple):
    """Records with their numbers. A record is a row of `columns` if there are any; a ValueError if unreadable."""

    numbers: Sequence[int]
    records: Sequence[Any]
    columns: Columns | None = None


class Header(NamedTuple):
    line: int  # 0 if there is none
    delimiter: str
    names: list[str]


def source_name(path: str) -> str:
    return "stdin" if path == "-" else path


def read_records(path: str, input_format: str | None) -> Iterator[RecordBlock]:
    """`path` is a file, or - for stdin. Records are numbered by line."""
    try:
        with ExitStack() as stack:
            yield from _parse(_chunks(_open(path, stack)), path, input_format)
    except (ValueError, OSError) as error:
        if isinstance(error, UsageError):
            raise
        raise SitemapError(f"{source_name(path)}: {error}") from None


def _open(path: str, stack: ExitStack) -> io.TextIOWrapper:
    try:
        file = cast(io.BufferedReader, sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb")))  # noqa: PTH123, SIM115
    except OSError as error:
        cause = "it is a URL, and build takes a file of URLs" if _IS_URL(path) else error.strerror
        raise UsageError(f"cannot read {shown(path)}: {cause}") from None
    # Bytes that are not UTF-8 become surrogates, which are refused in the record that uses them.
    text = io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "surrogateescape")
    stack.callback(text.detach)  # or it would close stdin
    return text


def _chunks(file: io.TextIOWrapper) -> Iterator[str]:
    """Whole lines, many at a time."""
    while chunk := file.read(BLOCK_CHARACTERS):
        rest = file.readline(MAX_LINE)
        if len(rest) == MAX_LINE:
            raise ValueError(f"a line is longer than {MAX_LINE:,} characters")
        yield chunk + rest


def _parse(chunks: Iterator[str], path: str, input_format: str | None) -> Iterator[RecordBlock]:
    start = next(chunks, "")
    if "\0" in start[:16]:  # as gzip, zip and office files have
        raise ValueError("this is not a text file; save or unpack it as text, CSV or JSON Lines")
    chunks, head = chain([start], chunks), start.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]
    first = next((text for line in head if (text := line.strip(PADDING)) and not text.startswith("#")), "")
    if input_format == "jsonl" or (input_format is None and first.startswith("{")):
        return _json_lines(chunks)
    header = _find_header(head) if input_format != "text" else None
    if input_format is None and header is None:
        if first.startswith("<"):
            raise ValueError("this is XML or HTML; `crawler read` turns a sitemap into a list")
        if first.startswith("["):
            raise ValueError("this is a JSON array; write one record a line, as `jq -c '.[]'` does")
        if os.path.splitext(path)[1].lower() in (".csv", ".tsv") or _LOOKS_LIKE_ROW(first):  # noqa: PTH122
            input_format = "csv"
    if header is None and input_format != "csv":
        return _text_lines(chunks)
    return _table(chunks, header or _single_column(first))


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
    if _IS_URL(line) and _MORE_THAN_URL(line):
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


def _find_header(head: list[str]) -> Header | None:
    """Of the rows above the first record, the one that names most fields. Others are titles and notes."""
    best, most = None, (0, 0)
    for number, line in enumerate(head, 1):
        rows = {each: next(csv.reader([line[:10_000]], delimiter=each, skipinitialspace=True), []) for each in ",;\t|"}
        if any(_IS_URL(cell) for row in rows.values() for cell in row):
            if best or _IS_URL(line):
                break
            continue
        for delimiter, names in rows.items():
            known = known_names(names)
            if known > line.startswith("#") and (known, len(names)) > most:  # "# URLs" is a comment
                best, most = Header(number, delimiter, names), (known, len(names))
    return best


def _single_column(first: str) -> Header:
    delimiter = "\t" if "\t" in first else ";" if ";" in re.sub('"[^"]*"', "", first) else ","
    row = next(csv.reader([first[:10_000]], delimiter=delimiter), [])
    if any(cell.strip() for cell in row[1:]):
        raise ValueError(
            f"no header row names a loc or url column above {shown(first)}; "
            "add one, such as loc,lastmod, or use --input-format text if each line is one URL"
        )
    return Header(0, delimiter, ["loc"])


def _table(chunks: Iterator[str], header: Header) -> Iterator[RecordBlock]:
    names = header.names.copy()
    while not names[-1].strip():
        names.pop()
    try:
        columns = Columns(names)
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
