"""lastmod, only from evidence."""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Literal

from crawler.dates import parse_moment, w3c_date

# A date, and where it comes from: the page's own word, Last-Modified, or a change that a crawl with state has seen.
Lastmod = tuple[str, Literal["page", "header", "change"]]

_EARLIEST = 631_238_400  # 2 January 1990: older dates are a build tool's placeholder
_GENERATED_WITHIN = 60  # seconds; such a date only tells when the reply was made
_ZONES = 14 * 3600  # a date without a zone can seem this far ahead

DEPLOY_MINUTES = 15  # how long copying a site's files may take
DEPLOY_SHARE = 0.8
DEPLOY_PAGES = 5  # fewer may well have been edited in one sitting
MINUTE = len("2024-01-01T00:00")
_MOST_MINUTES = 100_000  # bounds memory; a site with so many different dates has no deploy time


def find_lastmod(own_dates: Iterable[str], headers: Mapping[str, str], now: float) -> Lastmod | None:
    """The page's own date, else Last-Modified; never one that only tells when the reply was made."""
    header = headers.get("Last-Modified")
    if not header and not own_dates:
        return None
    sent = _read(headers.get("Date", ""))[0] or now
    return _first_sound(tuple(own_dates), header or "", sent, headers.get("Age", ""))


def lastmod_after(stored: Lastmod | None, evidence: Lastmod | None, seen_at: str | None) -> Lastmod | None:
    """The lastmod of a page in a crawl with state. `seen_at` is the present time if the page has changed or is new."""
    if evidence and evidence[1] == "page":
        return evidence
    if seen_at is None:
        return stored
    if evidence and (not stored or _read(evidence[0])[0] > _read(stored[0])[0]):
        return evidence[0], "change"
    return seen_at, "change"


class DeployTime:
    """Finds the Last-Modified that nearly all pages share, which tells when the site was copied, not written."""

    def __init__(self) -> None:
        self._pages = 0
        self._by_minute = Counter[str]()
        self.minutes: frozenset[str] = frozenset()
        """Those of the deploy, such as 2024-01-01T00:00."""

    def add(self, lastmod: Lastmod) -> None:
        if lastmod[1] == "header":
            self._pages += 1
            minute = lastmod[0][:MINUTE]
            if minute in self._by_minute or len(self._by_minute) < _MOST_MINUTES:
                self._by_minute[minute] += 1

    def add_header(self, last_modified: str) -> None:
        if date := _read(last_modified)[1]:
            self.add((date, "header"))

    def settle(self) -> bool:
        """Call it after the last `add`. True if there is a deploy time."""
        minutes = sorted((_read(minute)[0], minute) for minute in self._by_minute)
        needed = max(DEPLOY_PAGES, DEPLOY_SHARE * self._pages)
        first = pages = 0
        for last, (moment, minute) in enumerate(minutes):
            pages += self._by_minute[minute]
            while moment - minutes[first][0] > DEPLOY_MINUTES * 60:
                pages -= self._by_minute[minutes[first][1]]
                first += 1
            if pages >= needed:
                self.minutes |= {each for _, each in minutes[first : last + 1]}
        return bool(self.minutes)

    def date_of(self, lastmod: Lastmod | None) -> str | None:
        """The date to list, if any."""
        if lastmod is None or (lastmod[1] == "header" and lastmod[0][:MINUTE] in self.minutes):
            return None
        return lastmod[0]


@lru_cache(maxsize=256)  # pages of one deploy, fetched in the same second
def _first_sound(own_dates: tuple[str, ...], header: str, sent: float, age: str) -> Lastmod | None:
    made = sent - int(age) if age.isdecimal() and len(age) < 12 else sent

    def sound(text: str, latest: float) -> str | None:
        moment, spelled = _read(text)
        is_generated = min(abs(moment - sent), abs(moment - made)) <= _GENERATED_WITHIN
        return spelled if _EARLIEST < moment <= latest and not is_generated else None

    for text in own_dates:
        if date := sound(text, sent + _ZONES):
            return date, "page"
    return (date, "header") if (date := sound(header, sent)) else None


@lru_cache(maxsize=1024)
def _read(text: str) -> tuple[float, str | None]:
    moment = parse_moment(text)
    return (moment.timestamp(), w3c_date(text)) if moment else (0.0, None)
