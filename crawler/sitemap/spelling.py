"""A URL's one spelling, found quickly for the many that have it already."""

import re
from contextlib import suppress

from crawler.urls import RIGHT_ESCAPE, URL_CHARACTERS, normalize

_STABLE = "[{}]*+".format(URL_CHARACTERS.replace("'", ""))  # in a query, an apostrophe gets escaped

NORMAL_TEXT = rf"{_STABLE}(?:%(?:{RIGHT_ESCAPE}){_STABLE})*+"
"""Matches a path and query that `normalize` leaves alone, unless they hold "/.", which may start a dot segment."""

# Leaves out hosts that may be respelled: with a port, in punycode, or ending in a number.
_NORMAL_ORIGIN = r"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++"
_IS_NORMAL = re.compile(rf"{_NORMAL_ORIGIN}/{NORMAL_TEXT}").fullmatch


def spelling_of(url: str) -> str | None:
    """What `normalize` gives; None if it is no absolute http(s) URL."""
    if _IS_NORMAL(url) and "/." not in url:
        return url
    with suppress(ValueError):
        return normalize(url)
    return None
