"""The columns in which the export of a site crawler says that a URL has no place in a sitemap."""

import re
from collections.abc import Callable

Objection = Callable[[str], object]  # true for a value that rules its record out

_is_no_success = re.compile(r"(?!304)[345]\d\d\b").match
_is_no_success_or_no_reply = re.compile(r"(?:(?!304)[345]\d\d|0)\b").match
_is_negative = re.compile(r"(?:non[- ]?indexable|not indexable|noindex|no|false|0)\b", re.IGNORECASE).match
_is_part_of_a_page = re.compile(r"(?:image|font)/|text/css|\w+/(?:x-)?javascript", re.IGNORECASE).match

# By the column's name, without case or punctuation.
OBJECTIONS: dict[str, Objection] = {
    **dict.fromkeys(
        ("statuscode", "httpstatus", "httpstatuscode", "httpcode", "responsecode"), _is_no_success_or_no_reply
    ),
    "status": _is_no_success,  # a database's own status column may hold 0 for anything
    **dict.fromkeys(("indexability", "indexable", "isindexable", "isindexablepage"), _is_negative),
    "contenttype": _is_part_of_a_page,
}
