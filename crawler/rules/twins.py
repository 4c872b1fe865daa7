"""`/d/index.html` and `/d/` are often one page."""

import re

_INDEX_FILE = re.compile(r"(?i)^([^?]*/)(?:index|default)\.(?:[sx]?html?|php|aspx?|jsp|cfm)(?=\?|$)")


def folder_twin(url: str) -> str | None:
    """The folder URL that `url` may duplicate, if it names an index file."""
    if "index." not in (lower := url.lower()) and "default." not in lower:
        return None
    folder, found = _INDEX_FILE.subn(r"\1", url)
    return folder if found else None


def is_folder(url: str) -> bool:
    return url[-1] == "/" or "/?" in url
