"""Reading a JSON array one record at a time, however long it is."""

import json
import re
from collections.abc import Iterator
from typing import Any

MAX_RECORD_CHARACTERS = 8 << 20

starts_array = re.compile(r'[\s\ufeff]*\[\s*["{\]]').match
_BLANKS = re.compile(r"[\s\ufeff\x1a]*")


def array_items(texts: Iterator[str]) -> Iterator[Any]:
    """The items of the array that `texts` spell together. ValueError where it stops being valid."""
    stream = _Stream(texts)
    stream.take("[")
    count = 0
    while not stream.take("]"):
        if not stream.peek():
            raise ValueError(f"the JSON array is cut off after record {count}")
        if count and not stream.take(","):
            raise ValueError(f"a comma or ] must follow record {count} of the JSON array")
        count += 1
        yield stream.value(count)
    if stream.peek():
        raise ValueError("there is more after the JSON array")


class _Stream:
    """A place in a text, of which only the part around it is in memory."""

    def __init__(self, texts: Iterator[str]) -> None:
        self._texts = texts
        self._held, self._at = "", 0
        self._decode = json.JSONDecoder().raw_decode

    def peek(self) -> str:
        """The next character that is no blank, or nothing at the end."""
        while True:
            if blanks := _BLANKS.match(self._held, self._at):
                self._at = blanks.end()
            if self._at < len(self._held) or not self._read_on():
                return self._held[self._at : self._at + 1]

    def take(self, character: str) -> bool:
        is_next = self.peek() == character
        self._at += is_next
        return is_next

    def value(self, number: int) -> Any:
        self.peek()
        while True:
            try:
                value, self._at = self._decode(self._held, self._at)
            except (ValueError, RecursionError) as error:
                # It may only be incomplete.
                if len(self._held) - self._at > MAX_RECORD_CHARACTERS or not self._read_on():
                    cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large"
                    raise ValueError(f"record {number} of the JSON array is not valid: {cause}") from None
            else:
                return value

    def _read_on(self) -> bool:
        more = next(filter(None, self._texts), "")
        self._held, self._at = self._held[self._at :] + more, 0
        return bool(more)
