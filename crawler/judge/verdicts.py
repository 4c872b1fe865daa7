"""From records to pages: each URL's final verdict, with its entry if it is listed."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from crawler.judge.hreflang import LanguageVersions
from crawler.judge.judge import Judge
from crawler.judge.records import Record
from crawler.options.crawl import CrawlOptions
from crawler.results import NOT_REACHED, Page, Reason
from crawler.rules.lastmod import DeployTime
from crawler.rules.scope import Scope
from crawler.sitemap.entry import Entry
from crawler.spill.mapping import DiskMap
from crawler.wording import counted

_DEPLOY_HINT = "Nearly all pages have the same Last-Modified. That is when the site was deployed, so it is no lastmod."


class Verdicts:
    """Gives the judge's verdicts as pages. `has_file` tells whether a URL of a build folder exists."""

    def __init__(
        self, judge: Judge, scope: Scope, options: CrawlOptions, has_file: Callable[[str], bool] | None
    ) -> None:
        self._judge, self._scope, self._options, self._has_file = judge, scope, options, has_file
        self.deploy_time = DeployTime()
        self.hints: list[str] = []
        self._kept = DiskMap[Entry](block=2000)
        self._void_redirects: dict[str, str] = {}

    def keep(self, previous: Iterable[Entry]) -> Iterator[None]:
        """Entries of the previous sitemap stand in for pages that were not reached."""
        for entry in previous:
            url = self._scope.own(entry.loc)
            if self._judge.pointers[url].reason in NOT_REACHED:
                self._kept[url] = replace(entry, loc=self._scope.public(url), news=None)
            yield

    def void_redirect(self, url: str, target: str) -> None:
        """`url` redirected to `target` only in passing, as to a maintenance page. That is no link."""
        self._void_redirects[target] = url

    def provisional(self, record: Record) -> Page:
        """The page as it stands before it has been compared with others."""
        reason = record.reason or (None if self._scope.lists(record.url) else Reason.NO_LIST)
        return self._page(record, reason)

    def pages(self) -> Iterator[tuple[Page, Record]]:
        if self.deploy_time.settle():
            more = "Pages get a date when they change." if self._options.state else "--state gives true dates."
            self.hints.append(f"{_DEPLOY_HINT} {more}")
        reason_of = self._judge.reason
        pages = ((self._page(record, reason_of(record)), record) for record in self._judge.records)
        return self._with_sound_hreflang(pages) if self._options.hreflang else pages

    def close(self) -> None:
        self._kept.close()

    def _page(self, record: Record, reason: Reason | None) -> Page:
        url = record.url
        page = Page(
            url, record.source, record.depth, reason, record.detail, record.status or None, None, record.title,
            record.size, record.seconds, record.checksum, record.links, record.data,
        )  # fmt: skip
        if reason or record.target:
            page.target, page.detail = self._judge.evidence(record, reason)
        if record.source is None:
            page.found_in = record.found_in
        elif reason is None and self._void_redirects and self._void_redirects.get(url) == record.source:
            page.reason, page.detail = Reason.UNLINKED, f"{record.source} led to it only for a while"
        if page.reason is None:
            page.entry, page.kept = self._entry(record), record.kept
        elif reason in NOT_REACHED and not record.has_expired and self._scope.lists(url):
            self._keep_entry(page)
        return page

    def _keep_entry(self, page: Page) -> None:
        if entry := self._kept.get(page.url):
            page.kept = page.reason is Reason.UNREACHABLE
            page.reason, page.entry = None, entry
            page.detail = f"kept from the previous sitemap: {page.detail}"

    def _entry(self, record: Record) -> Entry:
        loc, lastmod = self._scope.public(record.url), self.deploy_time.date_of(record.lastmod)
        if record.media is None:
            return Entry(loc, lastmod)
        from crawler.html.media import publish_media  # only with Google's extensions

        scope, media = self._scope, record.media
        if has_file := self._has_file:
            images = [
                image for image in map(scope.own, media.images) if not image.startswith(scope.folder) or has_file(image)
            ]
            media = replace(media, images=tuple(images))
        media = publish_media(media, lambda link: scope.public(scope.own(link)), loc, time.time())
        return replace(media, loc=loc, lastmod=lastmod)

    def _with_sound_hreflang(self, pages: Iterator[tuple[Page, Record]]) -> Iterator[tuple[Page, Record]]:
        versions = LanguageVersions()
        flawed, example = 0, ""
        try:
            for record in self._judge.records:
                if entry := self._page(record, self._judge.reason(record)).entry:
                    versions.add(entry)
            for page, record in pages:
                if page.entry and (flaws := _invalid_codes(record, page.entry) + versions.prune(page.entry)):
                    page.detail = "; ".join(filter(None, [page.detail, f"hreflang left out: {'; '.join(flaws)}"]))
                    flawed, example = flawed + 1, example or f"On {page.url}, {flaws[0]}"
                yield page, record
        finally:
            versions.close()
        if flawed:
            self.hints.append(
                f"Language versions were left out on {counted(flawed, 'page')}. {example}. --report has all."
            )


def _invalid_codes(record: Record, entry: Entry) -> list[str]:
    valid = {link.hreflang.lower() for link in entry.alternates}
    named = record.media.alternates if record.media else ()
    return [f"{link.hreflang!r} is no language code" for link in named if link.hreflang.lower() not in valid]
