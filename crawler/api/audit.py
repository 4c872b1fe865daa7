"""The published sitemap against a crawl."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

from crawler.api.audit_rules import Comparison
from crawler.api.audit_seeds import PublishedEntries
from crawler.api.source import Source
from crawler.api.starting_points import plan_for
from crawler.engine.run import run_crawl
from crawler.events import Events, Failed, Finished, Listed, PageEvent, Skipped
from crawler.options.audit import NOT_FOR_AUDIT, AuditOptions
from crawler.options.base import flag_of
from crawler.report import Report
from crawler.report.findings import NOTES, PublishedSitemap, check_fail_on, failures, worst_first
from crawler.results import Page, Summary

EXAMPLES = 20


@dataclass
class Audit:
    """How a published sitemap differs from what a crawl finds."""

    summary: Summary = field(default_factory=lambda: Summary(""))
    published: int = 0
    """The number of URLs in the sitemap."""
    findings: dict[str, int] = field(default_factory=dict)
    """Counts, the worst first: `missing`, `orphan`, `wrong-origin`, or the reason why a URL should not be there."""
    examples: dict[str, list[Page]] = field(default_factory=dict)
    """The first few of each finding; a report has them all."""
    notes: dict[str, int] = field(default_factory=dict)
    """Counts of the differences that are no proven fault, such as `pager`."""
    note_examples: dict[str, list[Page]] = field(default_factory=dict)
    failures: dict[str, int] = field(default_factory=dict)
    """Counts of what `fail_on` chose. The command exits with 1 if there is any."""
    sitemap: PublishedSitemap = field(default_factory=PublishedSitemap)


async def audit_async(source: Source, sitemap: str | None = None, **options: Any) -> Audit:
    """`audit`, for a running event loop."""
    chosen = AuditOptions.of(options, without=NOT_FOR_AUDIT)
    check_fail_on(chosen.fail_on)
    plan, settings = plan_for(source, replace(chosen, output="-", fail_on=()))
    published = PublishedEntries(sitemap or plan.folder, settings)
    auditor = _Auditor(published, Comparison(published, settings, is_folder=bool(plan.folder)), settings.report)
    # Published URLs come right after the links, so that those not yet seen are the ones that no link led to.
    plan.later_seeds = [published.seeds, *plan.later_seeds]
    await run_crawl(plan, replace(settings, extensions=[auditor, *settings.extensions]), must_list=False)
    result = auditor.result
    result.failures = failures(chosen.fail_on, result.findings | result.notes, result.summary)
    return result


def _suits_an_audit(hint: str) -> bool:
    """A crawl's hint may be about writing a sitemap, and name an option that an audit refuses."""
    refused = set(AuditOptions.names()) - set(AuditOptions.names(NOT_FOR_AUDIT))
    return set(map(flag_of, refused)).isdisjoint(re.findall(r"--[a-z-]+", hint))


class _Auditor:
    """The extension that gathers a crawl's pages, and at its end fills in `result` and writes the reports."""

    def __init__(self, published: PublishedEntries, comparison: Comparison, reports: tuple[str, ...]) -> None:
        self.result = Audit(sitemap=published.sitemap)
        self._published, self._comparison = published, comparison
        self._report = Report(reports, audit=True)
        self._has_reports = bool(reports)

    def attach(self, events: Events) -> None:
        events.resources.enter_context(self._report)
        events.resources.callback(self._published.close)
        events.resources.callback(self._comparison.close)
        for kind in (Listed, Skipped, Failed):
            events.on(kind, self._take, reads_links=self._has_reports)
        events.on(Finished, self._finish)

    def _take(self, event: PageEvent) -> None:
        self._comparison.add(event.page)

    def _finish(self, event: Finished) -> None:
        self.result.summary = event.summary
        event.summary.hints = list(filter(_suits_an_audit, event.summary.hints))
        if event.summary.error is None:
            self._compare()
        else:
            for page in self._comparison.pages():
                self._report.add(page)
        self._report.finish(event.summary, self.result.sitemap)

    def _compare(self) -> None:
        counts: Counter[str] = Counter()
        examples: dict[str, list[Page]] = {}
        for page, name in self._comparison.verdicts():
            if self._has_reports:
                self._report.add(page, name)
            if name:
                counts[name] += 1
                if counts[name] <= EXAMPLES:
                    examples.setdefault(name, []).append(page)
        result = self.result
        result.published = result.sitemap.urls
        for name in worst_first(counts):
            if name in NOTES:
                result.notes[name], result.note_examples[name] = counts[name], examples[name]
            else:
                result.findings[name], result.examples[name] = counts[name], examples[name]
