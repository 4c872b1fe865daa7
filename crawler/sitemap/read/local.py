"""Sitemaps on disk: a file and, for an index, the shards beside it."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from crawler.sitemap.entry import Entry
from crawler.sitemap.read.document import Document, OnProblem, SourceFiles
from crawler.sitemap.read.parser import parse_document
from crawler.urls import without_password


def read_local(path: Path, on_problem: OnProblem) -> Iterator[Entry]:
    """Every whole entry. Each cut-off, missing or unreadable part is told to `on_problem`."""
    for document in local_documents(path, on_problem):
        for entries in parse_document(document, on_problem):
            yield from entries


def local_documents(path: Path, on_problem: OnProblem) -> Iterator[Document]:
    """The file, then the `children` that the caller finds in each. No request is made."""
    files = SourceFiles(on_problem)
    taken = {path}
    queue = deque([_document(path, None, 0)])
    while queue:
        yield (index := queue.popleft())
        for loc in files.new_children(index):
            segments = _path_segments(loc)
            shard = _find(path.parent, segments)
            if shard and shard not in taken:
                taken.add(shard)
                queue.append(_document(shard, loc, index.depth + 1))
            elif not shard or len(segments) > len(shard.relative_to(path.parent).parts):
                # The second case: /fr/sitemap.xml is missing, and sitemap.xml is some other file.
                on_problem(f"{index.name}: {without_password(loc)} is not in the folder of the index")


def _path_segments(loc: str) -> list[str]:
    _, is_absolute, after_scheme = loc.partition("://")
    path = after_scheme.partition("/")[2] if is_absolute else loc
    return [unquote(segment) for segment in path.split("/")]


def _document(path: Path, url: str | None, depth: int) -> Document:
    return Document(str(path), lambda: path.open("rb"), url, depth)


def _find(folder: Path, segments: list[str]) -> Path | None:
    """The file under `folder` that matches the longest end of a URL's path."""
    found = None
    for count, segment in enumerate(reversed(segments), 1):
        if segment in ("", ".", "..") or PureWindowsPath(segment).name != segment:
            break
        candidate = folder.joinpath(*segments[-count:])
        try:
            found = candidate if candidate.is_file() else found
        except OSError:  # such as a name that is too long
            break
    return found
