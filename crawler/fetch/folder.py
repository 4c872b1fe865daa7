"""A build folder as a site, without a server."""

import mimetypes
import os
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from crawler.fetch.client import Request, Response, is_html
from crawler.fetch.non_pages import BuildFolder, has_no_content
from crawler.urls import PATH_PUNCTUATION

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_DOCUMENT_ENDINGS = (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt")
_INDEX_FILES = ("index.html", "index.htm")
_NAMES_A_CANONICAL = re.compile(rb"(?i)\brel\s*=\s*[\"']?canonical").search


class FolderClient:
    """Answers as a static host would if it served `root` at the folder URL `address`. File times are not sent."""

    def __init__(self, root: Path, address: str) -> None:
        self.root, self.address = root.resolve(), address

    async def fetch(self, request: Request) -> Response:
        url, _, query = request.url.partition("?")
        if f"{url}/" == self.address:
            return _moved_to(self.address)
        file = self._find(url)
        if file is None:
            return _moved_to(f"{url}/") if self._find(f"{url}/") else Response(404)
        if query:  # a file is the same under any query
            return _moved_to(url)
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        size = file.stat().st_size
        body = b""
        if is_html(kind) or not request.html_only:
            with file.open("rb") as stream:
                body = stream.read(min(size, request.max_bytes + 1))
        # Doubled slashes and the like lead to the file too. Such a URL stands only if a canonical may choose it.
        spellings = self.spellings(self._without_loops(file))
        is_odd = _segments(url) not in map(_segments, spellings)
        if is_odd and request.html_only and not _NAMES_A_CANONICAL(body):
            return _moved_to(spellings[0])
        return Response(200, {"Content-Type": kind, "Content-Length": str(size)}, body)

    async def close(self) -> None:
        pass

    def has(self, url: str) -> bool:
        """Whether a file answers `url`. False for every URL that does not begin with `address`."""
        return self._find(url.partition("?")[0]) is not None

    def spellings(self, file: Path) -> list[str]:
        """The URLs that lead to a file, the best first."""
        url = self.address + quote(os.fsencode(file.relative_to(self.root).as_posix()), PATH_PUNCTUATION)
        if file.name in _INDEX_FILES:
            return [url.removesuffix(file.name), url]
        return [url, url.removesuffix(".html")]

    def pages(
        self, documents: bool, is_seen: Callable[[str], bool] = lambda url: False, scripts_run: bool = False
    ) -> Iterator[list[str]]:
        """The spellings of every page that has not been seen under any of them.

        Hidden files, error pages, proofs of ownership and empty application shells are no pages.
        """
        folder_at = cache(lambda path: BuildFolder(path, is_root=path == self.root))
        for file in self._files(_PAGE_ENDINGS + _DOCUMENT_ENDINGS if documents else _PAGE_ENDINGS):
            spellings = self.spellings(file)
            if any(map(is_seen, spellings)):
                continue
            if spellings[0] != self.address and file.name.lower().endswith(_PAGE_ENDINGS):
                page = file.parent if file.name in _INDEX_FILES else file.with_suffix("")
                if folder_at(page.parent).is_error_page(page.name):
                    continue
                if self._is_inside(file) and has_no_content(file, scripts_run):
                    continue
            yield spellings

    def _files(self, endings: tuple[str, ...]) -> Iterator[Path]:
        for folder, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(endings) and not name.startswith("."):
                    yield Path(folder, name)

    def _find(self, url: str) -> Path | None:
        """The file for a URL without a query: `/about` finds about.html, and `/d/` finds d/index.html."""
        name = os.fsdecode(unquote_to_bytes(url[len(self.address) :]))
        if not url.startswith(self.address) or "\0" in name:
            return None
        names = [name + index for index in _INDEX_FILES] if url.endswith("/") else [name, f"{name}.html"]
        paths = (Path(os.path.normpath(f"{self.root}/{name}")) for name in names)
        return next((path for path in paths if path.is_relative_to(self.root) and self._is_inside(path)), None)

    def _is_inside(self, path: Path) -> bool:
        """Whether it is a file, and no symbolic link takes it out of the folder."""
        is_file = os.path.isfile(path)  # noqa: PTH113 (pathlib raises on a name that is too long)
        return is_file and Path(os.path.realpath(path)).is_relative_to(self.root)

    def _without_loops(self, file: Path) -> Path:
        """`file` without the detours of symbolic links that lead back to a folder on its way."""
        if file.parent.resolve() == file.parent:
            return file
        path, first_path_to = self.root, {self.root: self.root}
        for name in file.parent.relative_to(self.root).parts:
            path = first_path_to.setdefault((path / name).resolve(), path / name)
        return path / file.name


def _moved_to(url: str) -> Response:
    return Response(301, {"Location": url})


def _segments(url: str) -> list[bytes]:
    """Equal for URLs that differ only in what they escape, such as `c++` and `c%2B%2B`."""
    return [unquote_to_bytes(segment) for segment in url.split("/")]
