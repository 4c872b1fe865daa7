"""What `audit` can find, in words."""

from collections.abc import Collection, Mapping

from crawler.errors import UsageError
from crawler.results import BROKEN_LINKS, Reason, Summary

_DIFFERENCES = {
    "missing": "Indexable, but not in the published sitemap.",
    "orphan": "In the published sitemap, but nothing links to it.",
}


def finding_meaning(finding: str) -> str:
    """The sentence for "missing", "orphan", or the reason of an entry that should not be published."""
    if finding in _DIFFERENCES:
        return _DIFFERENCES[finding]
    return f"In the published sitemap, but a crawl leaves it out. {Reason(finding).meaning}"


def check_fail_on(choices: Collection[str]) -> None:
    """Raises UsageError for a value of --fail-on that an audit can never find."""
    known = ["any", "none", "broken-links", *_DIFFERENCES, *Reason]
    for choice in choices:
        if choice not in known:
            raise UsageError(f"--fail-on: expected one of {', '.join(known)}, not {choice!r}")


def failures(choices: Collection[str], findings: Mapping[str, int], summary: Summary) -> dict[str, int]:
    """The counts of what --fail-on chose."""
    takes_any = not choices or "any" in choices
    chosen = {finding: count for finding, count in findings.items() if takes_any or finding in choices}
    if "broken-links" in choices and (broken := summary.count(BROKEN_LINKS)):
        chosen["broken-links"] = broken
    return chosen
