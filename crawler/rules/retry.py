"""Which faults may pass, and how long to wait for that."""

from collections.abc import Mapping

from crawler.dates import parse_moment

RETRIES = 2
FIRST_BACK_OFF = 0.5
LONGEST_WAIT = 600.0  # a site that asks for more is given up on, so that no run stalls for hours
LASTING_KINDS = frozenset({"tls", "too-large"})


def may_pass(status: int) -> bool:
    return status >= 500 or status in (408, 429)


def back_off(failures: int) -> float:
    """Seconds to wait after this many failures in a row."""
    return FIRST_BACK_OFF * 2.0 ** min(failures - 1, 4)


def retry_after(headers: Mapping[str, str], now: float) -> float:
    """The seconds that a Retry-After header asks for; 0 if it is absent or makes no sense."""
    value = headers.get("Retry-After")
    if not value:
        return 0.0
    if value.isascii() and value.strip().replace(".", "", 1).isdigit():
        return float(value)
    until, sent = parse_moment(value), parse_moment(headers.get("Date", ""))
    return max(0.0, until.timestamp() - (sent.timestamp() if sent else now)) if until else 0.0
