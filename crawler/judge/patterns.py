"""Names for the groups of URLs that were left out together, and the options that bring them back."""

from shlex import quote

from crawler.judge.addresses import Addresses, parameters_of, top_of
from crawler.reasons import Reason
from crawler.results import Pattern
from crawler.urls import target_of

GROUPED = frozenset({Reason.DUPLICATE, Reason.VIEW, Reason.PARAMETER, Reason.TRAP, Reason.SOFT_404})


def pattern_of(url: str, reason: Reason, stands_for: str | None, addresses: Addresses) -> Pattern:
    """The group of a URL that was left out for one of the reasons in GROUPED. Its counts are still 0."""
    parameter_set = addresses.parameter_set(url)
    is_only_respelled = stands_for is not None and sorted(parameters_of(stands_for)) == sorted(parameters_of(url))
    if parameter_set and reason not in (Reason.TRAP, Reason.SOFT_404) and not is_only_respelled:
        name = target_of(parameter_set)
        kept = name.partition("?")[2].removesuffix("=").split("=&")
        if all(kept):  # a value without a name cannot be kept by name
            return Pattern(name, reason, " ".join(f"--keep-param {quote(each)}" for each in kept), url)
    glob = _glob_for(url)
    return Pattern(glob, reason, f"--trust {quote(glob)}", url)


def _glob_for(url: str) -> str:
    """Matches its top folder or file, but not the whole site."""
    target = target_of(url)
    path = target.partition("?")[0]
    start = path[: len(path) - len(path.lstrip("/"))] + top_of(url)
    if path == "/":
        return "/?*" if "?" in target else "/"
    if start == "/*":  # a number, such as a year
        start = "/" + path.split("/")[1]
    return start.rstrip("*") + "*"
