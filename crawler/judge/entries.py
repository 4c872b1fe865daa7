"""What the sitemap says about a page that is listed: its public address, its date and its media."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from crawler.judge.pointers import Pointers
from crawler.judge.records import Record
from crawler.options.crawl import CrawlOptions
from crawler.reasons import NOT_REACHED
from crawler.rules.lastmod import DeployTime
from crawler.rules.scope import Scope
from crawler.sitemap.entry import Entry
from crawler.spill.mapping import DiskMap
lazy from crawler.html.media import publish_media  # only with Google's extensions

_DEPLOY_HINT = "Nearly all pages have the same Last-Modified. That is when the site was deployed, so it is no lastmod."


class Entries:
    """The maker of sitemap entries. `has_file` tells whether a URL of a build folder exists."""

    def __init__(self, scope: Scope, options: CrawlOptions, has_file: Callable[[str], bool] | None) -> None:
        self._scope, self._options, self._has_file = scope, options, has_file
        self.deploy_time = DeployTime()
        self._stand_ins = DiskMap[Entry](block=2000)

    def make(self, record: Record) -> Entry:
        loc, lastmod = self._scope.public(record.url), self.deploy_time.date_of(record.lastmod)
        if record.media is None:
            return Entry(loc, lastmod)
        return replace(self._published_media(record.media, loc), loc=loc, lastmod=lastmod)

    def settle_dates(self) -> list[str]:
        """Call it once all answers are in. Returns any advice for the user."""
        if not self.deploy_time.settle():
            return []
        more = "Pages get a date when they change." if self._options.state else "--state gives true dates."
        return [f"{_DEPLOY_HINT} {more}"]

    def keep_stand_ins(self, previous: Iterable[Entry], pointers: Pointers) -> Iterator[None]:
        """Sets aside the previous sitemap's entries for the pages that were not reached."""
        for entry in previous:
            url = self._scope.own(entry.loc)
            if pointers[url].reason in NOT_REACHED:
                self._stand_ins[url] = replace(entry, loc=self._scope.public(url), news=None)
            yield

    def stand_in_for(self, record: Record) -> Entry | None:
        may_be_listed = not record.has_expired and self._scope.lists(record.url)
        return self._stand_ins.get(record.url) if may_be_listed else None

    def close(self) -> None:
        self._stand_ins.close()

    def _published_media(self, media: Entry, loc: str) -> Entry:
        scope = self._scope
        if has_file := self._has_file:
            images = [
                image for image in map(scope.own, media.images) if not image.startswith(scope.folder) or has_file(image)
            ]
            media = replace(media, images=tuple(images))
        return publish_media(media, lambda link: scope.public(scope.own(link)), loc, time.time())
