"""The published sitemap against a crawl."""

from dataclasses import dataclass, field, replace
from typing import Any

from crawler.api.plan import plan_for, published_urls
from crawler.api.source import Source
from crawler.engine.run import run_crawl
from crawler.events import Events, Failed, Finished, Listed, PageEvent, Skipped
from crawler.options.audit import NOT_FOR_AUDIT, AuditOptions
from crawler.options.crawl import CrawlOptions
from crawler.report import Report
from crawler.report.findings import check_fail_on, failures
from crawler.results import Page, Reason, Summary
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen

EXAMPLES = 20
# Leaving these out of a crawl is the user's choice, or right for a document; their entries are not at fault.
_NO_FAULT = {Reason.EXCLUDED, Reason.PAGE_LIMIT, Reason.TOO_DEEP, Reason.OUTSIDE_FOLDER, Reason.NOT_HTML}


@dataclass
class Audit:
    summary: Summary = field(default_factory=lambda: Summary(""))
    published: int = 0
    findings: dict[str, int] = field(default_factory=dict)
    """`missing`, `orphan`, or the reason why a published URL should not be there."""
    examples: dict[str, list[Page]] = field(default_factory=dict)
    """The first few of each; a report has them all."""
    failures: dict[str, int] = field(default_factory=dict)
    """What `fail_on` chose, counted. The command exits with 1 if there is any."""


async def audit_async(source: Source, sitemap: str | None = None, **options: Any) -> Audit:
    """`audit`, for a running event loop."""
    chosen = AuditOptions.of(options, without=NOT_FOR_AUDIT)
    check_fail_on(chosen.fail_on)
    plan, settings = plan_for(source, replace(chosen, output="-", fail_on=()))
    auditor = _Auditor(settings)
    # Published URLs come right after the links, so that those not yet seen are the ones that no link led to.
    published = published_urls(sitemap or plan.folder, settings, auditor.add_published)
    plan.later_seeds = [published, *plan.later_seeds]
    await run_crawl(plan, replace(settings, extensions=[auditor, *settings.extensions]), must_list=False)
    auditor.result.failures = failures(chosen.fail_on, auditor.result.findings, auditor.result.summary)
    return auditor.result


class _Auditor:
    def __init__(self, options: CrawlOptions) -> None:
        self.result = Audit()
        self._options = options
        self._published = Seen()
        self._pages = DiskQueue[Page](block=500)
        self._unreached = Seen()

    def attach(self, events: Events) -> None:
        self._report = events.resources.enter_context(Report(self._options.report, audit=True))
        events.resources.callback(self._pages.close)
        for kind in (Listed, Skipped, Failed):
            events.on(kind, self._take)
        events.on(Finished, self._compare)

    def add_published(self, url: str, was_reached: bool) -> None:
        if url not in self._published:
            self._published.add(url)
            self.result.published += 1
            if not was_reached:
                self._unreached.add(url)

    def _take(self, event: PageEvent) -> None:
        self._pages.append(event.page if self._options.report else replace(event.page, link_lines=""))

    def _compare(self, event: Finished) -> None:
        result, result.summary = self.result, event.summary
        for page in self._pages.drain():
            finding = "" if event.summary.error else self._finding(page, event.summary)
            self._report.add(page, finding)
            if finding:
                result.findings[finding] = count = result.findings.get(finding, 0) + 1
                if count <= EXAMPLES:
                    result.examples.setdefault(finding, []).append(page)
        self._report.finish(event.summary)

    def _finding(self, page: Page, summary: Summary) -> str:
        if page.url not in self._published:
            return "missing" if page.listed else ""
        if page.reason and page.reason not in _NO_FAULT:
            return page.reason.value
        # A crawl that was cut short proves nothing about links.
        return "orphan" if page.listed and page.url in self._unreached and not summary.limit_reached else ""
