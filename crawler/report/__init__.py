"""One row for each discovered URL, as CSV, JSON Lines or a web page."""

import os
import secrets
import stat
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import Self, TextIO

from crawler.errors import CrawlerError, UsageError
from crawler.report.findings import PublishedSitemap
from crawler.report.holders import Holders
from crawler.report.logbook import Logbook
from crawler.report.tables import write_csv, write_jsonl
from crawler.report.webpage import write_html
from crawler.results import Page, Summary

__all__ = ["Report"]

_ENDINGS = (".csv", ".jsonl", ".html")


class Report:
    """The report files of one run. Inside `with`, `add` every page and then `finish`, which replaces older files."""

    def __init__(self, paths: Sequence[str], audit: bool = False) -> None:
        self._paths = list(dict.fromkeys(map(Path, paths)))
        self._audit = audit
        self._files = ExitStack()

    def __enter__(self) -> Self:
        for path in self._paths:
            if path.suffix.lower() not in _ENDINGS:
                raise UsageError(f"--report {path}: the name must end in .csv, .jsonl or .html")
        folder = None  # rows wait beside a report, because the system's temporary folder is often memory
        for path in self._paths:
            with _explained(path, UsageError):
                folder = _prepare(path)
        rows, links, canonicals, redirects = (
            self._files.enter_context(TemporaryFile(dir=folder, buffering=0))  # noqa: SIM115
            for _ in range(4)
        )
        found = self._files.enter_context(TemporaryFile(dir=folder))
        self._logbook = Logbook(rows, Holders(links, canonicals, redirects, found), self._audit)
        return self

    def __exit__(self, *exception: object) -> None:
        with suppress(OSError):  # on a full disk, which `finish` has reported
            self._files.close()

    def add(self, page: Page, finding: str = "") -> None:
        """Once for each discovered URL, in any order. A full disk stops `finish`, not the crawl."""
        self._logbook.add(page, finding)

    def finish(self, summary: Summary, sitemap: PublishedSitemap | None = None) -> None:
        """Writes every report; CrawlerError if one cannot be written. `sitemap` is what an audit compared."""
        if not self._paths:
            return
        with _explained(self._paths[0], CrawlerError):
            self._logbook.holders.trace()
        for path in self._paths:
            with _explained(path, CrawlerError), _replacing(path) as file:
                match path.suffix.lower():
                    case ".csv":
                        write_csv(file, self._logbook, summary)
                    case ".jsonl":
                        write_jsonl(file, self._logbook, summary)
                    case ".html":
                        write_html(file, self._logbook, summary, sitemap)


def _prepare(path: Path) -> Path:
    """Creates the report's folder and proves that it takes files."""
    real = Path(os.path.realpath(path))
    with suppress(FileNotFoundError):  # not `exists`, which hides a name that is too long
        if not stat.S_ISREG(real.stat().st_mode):
            raise OSError("it exists and is not a file")
    if not real.parent.exists():
        real.parent.mkdir(parents=True, exist_ok=True)
    TemporaryFile(dir=real.parent).close()
    return real.parent


@contextmanager
def _explained(path: Path, kind: type[CrawlerError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise kind(f"cannot write the report {path}: {error.strerror or error}") from error


@contextmanager
def _replacing(path: Path) -> Iterator[TextIO]:
    real = Path(os.path.realpath(path))  # a symbolic link stays one
    draft = real.with_name(f".report-{secrets.token_hex(8)}.tmp")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if real.exists():
                draft.chmod(real.stat().st_mode)  # a private report stays private
            yield file
        draft.replace(real)
    finally:
        draft.unlink(missing_ok=True)
