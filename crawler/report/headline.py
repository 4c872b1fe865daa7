"""The words at the top of the HTML report."""

from typing import NamedTuple

from crawler.reasons import BROKEN_LINKS, INCOMPLETE
from crawler.report.findings import PublishedSitemap
from crawler.results import Summary
from crawler.wording import counted

LIMITS = ("max-pages", "max-depth", "max-time")  # each is the name of a reason, and of the option behind it


class Verdict(NamedTuple):
    """How the run went. `tone` is a class of the style sheet: good, warn or bad."""

    tone: str
    headline: str
    explanation: str


def published_nothing(summary: Summary) -> bool:
    return summary.error is not None and not summary.files


def unpublished_starts(summary: Summary) -> tuple[str, ...]:
    """How the URLs begin that were fit to be listed, but whose sitemap was not published."""
    return ("",) if published_nothing(summary) else tuple(host.rstrip("/") + "/" for host in summary.unpublished)


def limits_met(summary: Summary) -> list[str]:
    """The options that kept the crawl from some URLs, as they are typed."""
    return [f"--{reason}" for reason, count in summary.skipped.items() if count and reason in LIMITS]


def crawl_verdict(summary: Summary) -> Verdict:
    if summary.error is not None:
        headline = "The run failed after publishing" if summary.files else "No sitemap was published"
        return Verdict("bad", headline, summary.error)
    tone, explanation = _state_of_the_crawl(summary)
    if summary.unpublished:
        hosts = ", ".join(summary.unpublished)
        explanation += f" The new sitemap of {hosts} had lost too many URLs, so the previous one stays."
        return Verdict("warn", "Not every sitemap was published", explanation)
    return Verdict(tone, f"{counted(summary.listed, 'URL')} in the sitemap", explanation)


def audit_verdict(summary: Summary, sitemap: PublishedSitemap | None, findings: int) -> Verdict:
    if summary.error is not None:
        return Verdict("bad", "The audit did not finish", summary.error)
    tone, explanation = _state_of_the_crawl(summary)
    if sitemap:
        files = f" in {sitemap.files:,} files" if sitemap.files > 1 else ""
        size = f"{counted(sitemap.urls, 'URL')}{files}, {counted(sitemap.size, 'byte')}"
        explanation = f"Compared {sitemap.name} ({size}) with a crawl. {explanation}"
    if findings:
        return Verdict("bad", f"{counted(findings, 'finding')} in the published sitemap", explanation)
    return Verdict(tone, "No findings in the published sitemap", explanation)


def _state_of_the_crawl(summary: Summary) -> tuple[str, str]:
    """A tone, and a sentence that names what the crawl met."""
    counts = [
        (summary.count(BROKEN_LINKS), "broken link"),
        (summary.count(INCOMPLETE), "unreadable URL"),
        (summary.kept, "failing but kept URL"),
    ]
    troubles = [counted(count, noun) for count, noun in counts if count]
    troubles += [f"the {option} limit" for option in limits_met(summary)]
    if not troubles:
        return "good", "The crawl is complete and met no broken link."
    *others, last = troubles
    listing = f"{', '.join(others)} and {last}" if others else last
    return "warn", f"The crawl met {listing}."
