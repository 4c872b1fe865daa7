"""Names for the groups of URLs that were left out together, and the options that bring them back."""

from shlex import quote

from crawler.judge.addresses import Addresses, area_of, is_paging
from crawler.results import Pattern, Reason
from crawler.urls import target_of

GROUPED = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.PARAMETER, Reason.TRAP, Reason.SOFT_404})


def pattern_of(url: str, reason: Reason, addresses: Addresses) -> Pattern:
    """The group of a URL that was left out for one of the reasons in GROUPED. Its counts are still 0."""
    area = target_of(area_of(url))
    glob = area.rstrip("*") + "*" if area != "/" else "/?*" if "?" in url else target_of(url)
    parameter_set = addresses.parameter_set(url)
    names = [name for name, value in sorted(addresses.parameters(url), key=lambda pair: is_paging(*pair)) if name]
    if parameter_set and names and reason not in (Reason.TRAP, Reason.SOFT_404):
        return Pattern(target_of(parameter_set), reason, f"--keep-param {quote(names[0])}", url)
    return Pattern(glob, reason, f"--trust {quote(glob)}", url)
