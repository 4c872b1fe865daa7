"""The retry policy, which is the same for pages, robots.txt and sitemap files."""

from collections.abc import Mapping
from typing import NamedTuple

from crawler.dates import parse_moment

RETRIES = 2
THROTTLED_RETRIES = 6  # a host that says "not so fast" will answer in the end
FIRST_BACK_OFF = 0.5
LONGEST_BACK_OFF = 2.0  # the circuit breaker, not the back-off, waits out a longer outage
LONGEST_WAIT = 600.0  # a site that asks for more is given up on, so that no run stalls for hours
NOTICEABLE_WAIT = 3.0  # the user is told of any longer one
_LASTING_KINDS = frozenset({"tls", "too-large", "downgrade"})


class Fault(NamedTuple):
    """Why a request failed: with a status, or without a reply."""

    status: int = 0
    kind: str = ""
    """`FetchError.kind`."""
    retry_after: float = 0.0

    @property
    def says_busy(self) -> bool:
        """Whether the host says that a later request will be answered."""
        return self.status == 429 or self.retry_after > 0

    @property
    def is_refusal(self) -> bool:
        """Whether this is how a host under load answers."""
        return self.status in (403, 429, 503) or self.kind == "timeout"


def is_transient(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def fault_of(status: int, headers: Mapping[str, str], now: float) -> Fault | None:
    """The fault in a reply whose status is a transient error."""
    return Fault(status, retry_after=retry_after(headers, now)) if is_transient(status) else None


def retry_delay(fault: Fault, failures: int, host_throttles: bool = False) -> float | None:
    """Seconds to wait after this many `failures` of one URL in a row. None if it is time to give up."""
    if fault.kind in _LASTING_KINDS or fault.retry_after * failures > LONGEST_WAIT:
        return None
    if fault.says_busy or (host_throttles and fault.status and fault.is_refusal):
        retries = THROTTLED_RETRIES
    else:
        retries = 0 if fault.status == 403 else RETRIES
    return max(fault.retry_after, back_off(failures)) if failures <= retries else None


def back_off(failures: int, longest: float = LONGEST_BACK_OFF) -> float:
    """Seconds to wait after this many failures in a row."""
    return min(FIRST_BACK_OFF * 2.0 ** min(failures - 1, 16), longest)


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """The seconds that a Retry-After header asks for; 0 if it is absent or makes no sense."""
    value = headers.get("Retry-After")
    if not value:
        return 0.0
    if value.isascii() and value.strip().replace(".", "", 1).isdigit():
        return float(value)
    until, sent = parse_moment(value), parse_moment(headers.get("Date", ""))
    return max(0.0, until.timestamp() - (sent.timestamp() if sent else now)) if until else 0.0
