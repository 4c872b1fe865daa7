"""One fault that `check` found."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Finding:
    """A fault and its place. The fields after `message` are set only for the rule `live`."""

    file: str
    line: int | None
    """None if it concerns the whole file."""
    rule: str
    """unreadable, xml, schema, value, limit, location, duplicate, hreflang or live."""
    message: str
    url: str | None = None
    status: int | None = None
    """The HTTP status of `url` itself, if it answered."""
    hops: int | None = None
    """The redirects from `url` to `final_url`; 0 if it does not redirect."""
    final_url: str | None = None
    final_status: int | None = None
    outcome: str | None = None
    """What `final_url` is: indexable, not-indexable, error or not-fetched."""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.message}" if self.line else f"{self.file}: {self.message}"
