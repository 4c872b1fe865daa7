"""A list of URLs to try against the live site, as for a migration. It is no sitemap, so their rules do not bind it."""

from collections.abc import Iterator
from pathlib import PurePath

from crawler.errors import SitemapError
from crawler.sitemap.check.finding import Finding
from crawler.sitemap.check.ledger import Ledger
from crawler.sitemap.read.blocks import HoldsRecords, blocks_of
from crawler.sitemap.read.document import Document, Unreadable
from crawler.sitemap.records.files import records_in
from crawler.sitemap.records.intake import url_of_record
from crawler.urls import origin_of


def is_url_list(document: Document) -> bool:
    """True for text, CSV or JSON that no site serves, no index lists, and is not named as a sitemap is."""
    if document.url or document.depth:
        return False
    try:
        is_text = next(blocks_of(document)).layout.kind == "text"
    except Unreadable as error:
        return isinstance(error, HoldsRecords)
    name = PurePath(document.name).name.lower()
    return is_text and not (name.startswith("sitemap") and ".txt" in name)


class ListInspection:
    """Reads a list in any of the formats of `build` into the ledger. `site` is the origin of its first URL."""

    def __init__(self, document: Document, ledger: Ledger) -> None:
        self._document, self._ledger = document, ledger
        self.urls = 0
        self.site: str | None = None

    def findings(self) -> Iterator[list[Finding]]:
        name = self._document.name
        self._ledger.files.append(name)
        try:
            for block in records_in(self._document.texts(), name, prefer_old_urls=True):
                rows, found = [], []
                for number, record in zip(block.numbers, block.records, strict=True):
                    try:
                        if url := url_of_record(record, block.columns):
                            rows.append((url, number))
                            self.site = self.site or origin_of(url)
                    except ValueError as error:
                        found.append(Finding(name, number, "value", str(error)))
                self._ledger.add_plain(rows)
                self.urls += len(rows)
                yield found
        except (ValueError, SitemapError) as error:
            yield [Finding(name, None, "unreadable", str(error))]
        else:
            yield [] if self.urls else [Finding(name, None, "schema", "it holds no URL")]
