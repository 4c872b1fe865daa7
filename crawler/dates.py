"""Dates as sitemaps want them: the forms that both W3C Datetime and the schema accept."""

from datetime import UTC, datetime
lazy from email.utils import parsedate_to_datetime


def parse_moment(text: str) -> datetime | None:
    """An ISO 8601 or HTTP date; UTC where it names no zone. None if it is neither."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text.upper())
    except ValueError:
        try:
            moment = parsedate_to_datetime(text)
        except ValueError, OverflowError:
            return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def format_moment(moment: datetime) -> str:
    """A time with its zone, to the second; without a zone only the day is certain."""
    offset = moment.utcoffset()
    if offset is None:
        return moment.date().isoformat()
    if offset.seconds % 60 or abs(offset.total_seconds()) > 14 * 3600:  # the schema has no such zones
        moment = moment.astimezone(UTC)
    return moment.isoformat(timespec="seconds").replace("+00:00", "Z")


def w3c_date(text: str) -> str | None:
    """An ISO 8601 or HTTP date, respelled for a sitemap. None if it is neither."""
    try:
        moment: datetime | None = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        moment = parse_moment(text) if not text.strip()[:4].isdigit() else None
    try:
        return format_moment(moment) if moment else None
    except OverflowError:  # in UTC it falls outside the years 1 to 9999
        return None
