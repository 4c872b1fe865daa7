"""What people name as a sitemap: a file, a folder, standard input, a URL or a bare site."""

import os
import re
import sys
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import replace
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.options.base import web_address
from crawler.options.read import ReadOptions
from crawler.sitemap.document import Document, OnProblem
from crawler.sitemap.local import local_documents
from crawler.urls import without_password

Source = str | os.PathLike[str]
Options = TypeVar("Options", bound=ReadOptions)

_HOST = re.compile(r"(?:localhost|\[[0-9a-f:]+\]|[\w-]+(?:\.[\w-]+)+)(?::\d+)?", re.IGNORECASE).fullmatch
_FILE_ENDINGS = (".xml", ".gz", ".txt", ".rss", ".atom", ".csv", ".json", ".jsonl", ".html", ".bak", ".old", ".new")


def url_of(source: Source) -> str | None:
    """The source's URL, or None if it is local. UsageError if it is neither."""
    name = os.fspath(source)
    if name == "-" or ("://" not in name and os.path.lexists(name)):
        return None
    first = name.partition("/")[0]
    # A mistyped file name must not be sent to a DNS server.
    is_host = _HOST(first) and not first.lower().endswith(_FILE_ENDINGS) and not os.path.lexists(first)
    if not isinstance(source, str) or not (is_host or "://" in name):
        raise UsageError(f"no such file: {without_password(name)}")
    try:
        return web_address(name)
    except ValueError as error:
        raise UsageError(str(error)) from None


def with_login_of(source: Source, options: Options) -> Options:
    """A user name and password in the URL stand for --auth."""
    found = re.match(r"(?i)https?://([^:/?#]*)(?::([^/?#]*))?@", os.fspath(source))
    return replace(options, auth=f"{unquote(found[1])}:{unquote(found[2] or '')}") if found else options


async def documents_of(source: Source, options: ReadOptions, on_problem: OnProblem) -> AsyncGenerator[Document, None]:
    """The source's documents, then the `children` that the caller finds in each."""
    if url := url_of(source):
        from crawler.downloading import PublishedSitemaps

        async with aclosing(PublishedSitemaps(url, with_login_of(source, options), on_problem).documents()) as found:
            async for document in found:
                yield document
    elif source == "-":
        yield (piped := Document("stdin", lambda: open(sys.stdin.fileno(), "rb", closefd=False)))  # noqa: SIM115
        if piped.children:
            on_problem("stdin: an index from a pipe is not followed; name its file or URL, or use --no-follow")
    else:
        path = Path(source)
        for document in local_documents(path / "sitemap.xml" if path.is_dir() else path, on_problem):
            yield document
