"""One fault that `check` found."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    file: str
    line: int | None
    """None if it concerns the whole file."""
    rule: str
    """unreadable, xml, schema, value, limit, location, duplicate, hreflang or live."""
    message: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"
