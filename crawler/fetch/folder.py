"""A build folder as a site, without a server."""

import mimetypes
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

from crawler.fetch.client import Request, Response, is_html

_PAGE_ENDINGS = (".html", ".htm", ".xhtml")
_INDEX_FILES = ("index.html", "index.htm")
_UNESCAPED = "/!$&'()*+,;=:@"


class FolderClient:
    """Answers as a static host would if it served `root` at the folder URL `address`. File times are not sent."""

    def __init__(self, root: Path, address: str) -> None:
        self.root, self.address = root.resolve(), address

    async def fetch(self, request: Request) -> Response:
        url, _, query = request.url.partition("?")
        if f"{url}/" == self.address:
            return Response(301, {"Location": self.address})
        name = os.fsdecode(unquote_to_bytes(url[len(self.address) :]))
        if not url.startswith(self.address) or "\0" in name:
            return Response(404)
        names = [name + index for index in _INDEX_FILES] if url.endswith("/") else [name, f"{name}.html"]
        file = next(filter(None, map(self._file, names)), None)
        if file is None:
            has_index = any(self._file(f"{name}/{index}") for index in _INDEX_FILES)
            return Response(301, {"Location": f"{url}/"}) if has_index else Response(404)
        if query:  # a file is the same under any query
            return Response(301, {"Location": url})
        kind = mimetypes.guess_type(file.name)[0] or "application/octet-stream"
        headers = {"Content-Type": kind, "Content-Length": str(file.stat().st_size)}
        if request.html_only and not is_html(kind):
            return Response(200, headers)
        with file.open("rb") as stream:
            return Response(200, headers, stream.read(min(file.stat().st_size, request.max_bytes + 1)))

    async def close(self) -> None:
        pass

    def spellings(self, file: Path) -> list[str]:
        """The URLs that lead to a file, the best first."""
        url = self.address + quote(os.fsencode(file.relative_to(self.root).as_posix()), _UNESCAPED)
        if file.name in _INDEX_FILES:
            return [url.removesuffix(file.name), url]
        return [url, url.removesuffix(".html")]

    def pages(self, documents: bool) -> Iterator[list[str]]:
        """The spellings of every page, leaving out hidden folders and the host's error page."""
        endings = _PAGE_ENDINGS + (".pdf", ".doc", ".docx", ".xls", ".xlsx", ".ppt", ".pptx", ".odt") * documents
        for folder, folders, names in os.walk(self.root):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for name in sorted(names):
                if name.lower().endswith(endings) and not name.startswith(".") and name != "404.html":
                    yield self.spellings(Path(folder, name))

    def _file(self, name: str) -> Path | None:
        path = Path(os.path.realpath(self.root / name))
        return path if path.is_relative_to(self.root) and os.path.isfile(path) else None  # noqa: PTH113 (long names)
