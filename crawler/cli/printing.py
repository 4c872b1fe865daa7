"""Entries and other results as lines on standard output."""

import io
import json
import sys
from collections.abc import Iterable
from typing import Any

from crawler.wording import visible


def use_utf8() -> None:
    """Whatever the locale, so that no character of a URL is lost on its way into a file."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")


def print_lines(lines: Iterable[str]) -> None:
    if texts := list(lines):
        sys.stdout.write("\n".join(texts if "".join(texts).isprintable() else map(visible, texts)) + "\n")


def _set_fields(value: Any) -> dict[str, Any]:
    return {name: each for name in value.__slots__ if (each := getattr(value, name)) is not None and each != ()}


to_json = json.JSONEncoder(default=_set_fields, check_circular=False).encode
"""One line of ASCII. Our own types become objects of the fields that are set."""
