"""The extension that writes a crawl's reports."""

from crawler.events import Events, Failed, Finished, Listed, PageEvent, Skipped
from crawler.options.crawl import CrawlOptions
lazy from crawler.report import Report  # a crawl without a report does not pay for its import


class ReportExtension:
    """Gives each URL's verdict to the reports, which are written when the crawl ends in any way."""

    def __init__(self, options: CrawlOptions) -> None:
        self._report = Report(options.report)

    def attach(self, events: Events) -> None:
        events.resources.enter_context(self._report)
        for kind in (Listed, Skipped, Failed):
            events.on(kind, self._add)
        events.on(Finished, lambda event: self._report.finish(event.summary))

    def _add(self, event: PageEvent) -> None:
        self._report.add(event.page)
