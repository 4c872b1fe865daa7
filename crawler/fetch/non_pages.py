"""HTML files that a build makes for the host or for a search engine, and not for readers.

These rules apply only to files that nothing links to.
"""

import re
from functools import cached_property
from http import HTTPStatus
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

_ERROR_STATUSES = frozenset(str(status.value) for status in HTTPStatus if status >= 400)
_FALLBACK_STATUS = "200"  # some hosts serve 200.html for every route of an application
_ERROR_NAMES = _ERROR_STATUSES | {_FALLBACK_STATUS, "40x", "50x", "4xx", "5xx", "error", "not-found", "_not-found"}
_OWNERSHIP_NAME = re.compile(
    r"(?i)(?:google|naver|yandex_|wmail_|mailru-verification)[0-9a-f]{16,}|pinterest-[0-9a-f]{5}|baidu_verify_.+"
).fullmatch
# "some-site-verification: TOKEN", or the token alone
_OWNERSHIP_TEXT = re.compile(r"(?i)[\w-]{0,40}verif[\w-]{0,40} ?[:=] ?\S+|(?=\S*\d)[a-z0-9_=+/-]{16,}").fullmatch
_UNSEEN = ["script", "style", "noscript", "template"]
_CONTENT = "a[href],img,svg,canvas,video,audio,iframe,frame,object,embed,form,input"
_LARGEST_SHELL = 128 * 1024  # with room for inlined styles


class BuildFolder:
    """One folder of a build. Its pages are `NAME.html` and `NAME/index.html`."""

    def __init__(self, path: Path, is_root: bool) -> None:
        self._path, self._is_root = path, is_root

    def is_error_page(self, name: str) -> bool:
        if name.lower() not in _ERROR_NAMES:
            return False
        if name.isdigit() and self._is_numbered:
            return name == "404" and self._is_root and (self._path / "404.html").is_file()
        # A site in several languages has error pages in each language's folder.
        return self._is_root or "404" in self._names or self._path.name in ("error", "errors")

    @cached_property
    def _names(self) -> set[str]:
        return {entry.stem for entry in self._path.iterdir()}

    @cached_property
    def _is_numbered(self) -> bool:
        """Whether a name such as 404 is one of a series, like the posts 403, 404 and 405 among hundreds."""
        return any(name.isdigit() and len(name) == 3 and name not in _ERROR_NAMES for name in self._names)


def has_no_content(file: Path, scripts_run: bool) -> bool:
    """True for a proof of ownership, and for an empty application shell unless its scripts will fill it."""
    if _OWNERSHIP_NAME(file.stem):
        return True
    try:
        if file.stat().st_size > _LARGEST_SHELL:
            return False
        tree = LexborHTMLParser(file.read_bytes(), scripting=True)
    except OSError:
        return False  # the crawl will say what is wrong with it
    has_scripts = tree.css_first("script") is not None
    has_title = tree.css_first("title") is not None
    tree.strip_tags(_UNSEEN)
    if tree.body is None or tree.css_first(_CONTENT) is not None:
        return False
    text = " ".join(tree.body.text().split())
    if text:
        return not has_title and _OWNERSHIP_TEXT(text) is not None
    return has_scripts and not scripts_run
