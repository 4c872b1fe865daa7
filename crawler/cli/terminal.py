"""Writing for people. Text from a site or a file stays text: it cannot steer the terminal."""

import sys


def plain(text: str) -> str:
    """`text` with control characters shown as escapes."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def say(line: str) -> None:
    print(plain(line), file=sys.stderr, flush=True)
