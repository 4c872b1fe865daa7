"""Text for people. What comes from a site or a file stays text: it cannot steer a terminal or a spreadsheet."""

import re

# What steers a terminal or reorders text, and what UTF-8 cannot hold.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_RISKY_START = frozenset("=+-@ \uff1d\uff0b\uff0d\uff20")  # spreadsheets also take the full-width signs


def visible(text: str) -> str:
    """`text` with control characters shown as escapes."""
    return text if text.isprintable() else _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def cell(text: str) -> str:
    """`text` in a form that a spreadsheet does not run."""
    return visible(f"'{text}" if text[:1] in _RISKY_START else text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
