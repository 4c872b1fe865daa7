"""lastmod, only from evidence."""

from collections.abc import Iterable, Mapping
from functools import lru_cache

from crawler.dates import parse_moment, w3c_date

_EARLIEST = 631_238_400  # 2 January 1990: older dates are a build tool's placeholder
_GENERATED_WITHIN = 60
_ZONES = 14 * 3600  # a date without a zone can seem this far ahead


def find_lastmod(own_dates: Iterable[str], headers: Mapping[str, str], now: float) -> str | None:
    """The page's own date, else Last-Modified; never one that only tells when the reply was made."""
    header = headers.get("Last-Modified")
    if not header and not own_dates:
        return None
    sent = _read(headers.get("Date", ""))[0] or now
    return _first_sound(tuple(own_dates), header, sent, headers.get("Age", ""))


@lru_cache(maxsize=256)  # pages of one deploy, fetched in the same second
def _first_sound(own_dates: tuple[str, ...], header: str | None, sent: float, age: str) -> str | None:
    made = sent - int(age) if age.isdecimal() and len(age) < 12 else sent
    for text, lead in (*((date, _ZONES) for date in own_dates), (header or "", 0)):
        moment, spelled = _read(text)
        generated = min(abs(moment - sent), abs(moment - made)) <= _GENERATED_WITHIN
        if spelled and _EARLIEST < moment <= sent + lead and not generated:
            return spelled
    return None


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[float, str | None]:
    moment = parse_moment(text)
    return (moment.timestamp(), w3c_date(text)) if moment else (0.0, None)
