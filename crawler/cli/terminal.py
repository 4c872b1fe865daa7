"""Writing for people."""

import sys

from crawler.wording import visible


def say(line: str) -> None:
    print(visible(line), file=sys.stderr, flush=True)
