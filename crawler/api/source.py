"""What people name as a source: a file, a folder, standard input, a URL or a bare site."""

import os
import re
from dataclasses import replace
from urllib.parse import unquote

from crawler.errors import UsageError
from crawler.options.base import web_address
from crawler.options.connection import ConnectionOptions
from crawler.urls import without_password

Source = str | os.PathLike[str]

_HOST = re.compile(r"(?:localhost|\[[0-9a-f:]+\]|[\w-]+(?:\.[\w-]+)+)(?::\d+)?", re.IGNORECASE).fullmatch
_FILE_ENDINGS = tuple(".xml .gz .txt .rss .atom .csv .tsv .json .jsonl .html .htm .bak .old .new".split())


def url_of(source: Source, prefer_local: bool = True) -> str | None:
    """The source's URL, or None if it is local. UsageError if it is neither."""
    name = os.fspath(source)
    is_url = isinstance(source, str) and ("://" in name or _starts_with_host(name, prefer_local))
    if not is_url:
        if name == "-" or os.path.lexists(name):
            return None
        raise UsageError(f"no such file or folder, and not a URL: {without_password(name)}")
    try:
        return web_address(name)
    except ValueError as error:
        raise UsageError(str(error)) from None


def _starts_with_host(name: str, prefer_local: bool) -> bool:
    first = name.strip().partition("/")[0]
    if first.lower().endswith(_FILE_ENDINGS):  # a mistyped file name must not be sent to a DNS server
        return False
    return bool(_HOST(first)) and not (prefer_local and os.path.lexists(first))


def with_login_of[Options: ConnectionOptions](source: Source, options: Options) -> Options:
    """A user name and password in the URL stand for --auth."""
    found = re.match(r"(?i)https?://([^:/?#]*)(?::([^/?#]*))?@", os.fspath(source))
    return replace(options, auth=f"{unquote(found[1])}:{unquote(found[2] or '')}") if found else options
