"""What `audit` can find: the names, their order and their words."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from crawler.errors import UsageError
from crawler.reasons import BROKEN_LINKS, Reason
from crawler.report.advice import plain_meaning
from crawler.results import Summary

# Any other finding is the reason why a crawl leaves out a published URL.
_OWN_FINDINGS = {
    "wrong-origin": "In the published sitemap with another scheme or host than the site uses, such as its www. twin.",
    "orphan": "In the published sitemap, but no link leads to it from the start page.",
    "missing": "Indexable, but not in the published sitemap.",
}
NOTES = {
    "maybe-orphan": "In the published sitemap. No link to it was found, but one may be on a page that was not read.",
    "not-judged": "In the published sitemap, but outside this crawl's scope or limits.",
    "pager": "A later page of a list, an article or its comments. A sitemap need not have it.",
    "other-address": "The published sitemap has this page once, under another address than a crawl would choose.",
}
"""Differences that are no fault of the sitemap, or not a proven one."""

_REMEDIES = {
    "wrong-origin": "Correct the site address in the program that writes the sitemap.",
    "orphan": "Link to the page, or remove its entry.",
    "missing": "Add the page to the sitemap, or mark it noindex.",
    "invalid-url": "Write each entry as a whole URL, with its scheme and host.",
    "redirect": "Replace the entry with the address at which it ends.",
    "canonical": "Replace the entry with its canonical.",
    "other-site": "Move the entry to that site's own sitemap.",
}
_USUAL_REMEDY = "Remove the entry, or mend the page."

# Entries that lead nowhere, then those that search engines refuse, then those that only cost them a detour.
_WORST_FIRST = (
    "broken soft-404 redirect-loop invalid-url url-too-long unreachable too-large too-complex missing-body "
    "other-site wrong-origin robots-txt noindex redirect canonical duplicate view no-list orphan missing"
).split()
FINDINGS = frozenset(_WORST_FIRST)


@dataclass
class PublishedSitemap:
    """The sitemap that an audit compared with its crawl."""

    name: str = ""
    """The URL or path of its first file."""
    files: int = 0
    size: int = 0
    """Bytes of all its files, after decompression."""
    urls: int = 0


def finding_meaning(name: str) -> str:
    """The sentence for a finding or a note."""
    own = _OWN_FINDINGS.get(name) or NOTES.get(name)
    if name == Reason.INVALID_URL:
        own = "In the published sitemap, but not a whole http or https URL."
    return own or f"In the published sitemap, but a crawl leaves it out. {plain_meaning(Reason(name))}"


def finding_remedy(name: str) -> str:
    """What to do about a finding. A note needs nothing."""
    return "" if name in NOTES else _REMEDIES.get(name, _USUAL_REMEDY)


def worst_first(names: Iterable[str]) -> list[str]:
    """Findings and notes in the order in which they deserve attention."""
    return sorted(names, key=[*_WORST_FIRST, *NOTES].index)


def check_fail_on(choices: Collection[str]) -> None:
    """Raises UsageError for a value of --fail-on that an audit can never find."""
    known = ["any", "none", "broken-links", *_WORST_FIRST, *NOTES]
    for choice in choices:
        if choice not in known:
            raise UsageError(
                f"--fail-on: an audit takes {', '.join(known)}, but not {choice!r}. "
                "In a configuration file, put a value that is meant for crawls under [crawl]."
            )


def failures(choices: Collection[str], counts: Mapping[str, int], summary: Summary) -> dict[str, int]:
    """Of the `counts` of findings and notes, those that --fail-on chose."""
    wanted = set(choices)
    if not choices or "any" in choices:
        wanted |= FINDINGS
    chosen = {name: count for name, count in counts.items() if name in wanted}
    if "broken-links" in wanted and (broken := summary.count(BROKEN_LINKS)):
        chosen["broken-links"] = broken
    return chosen
