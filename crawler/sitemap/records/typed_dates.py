"""Dates as people, spreadsheets and databases write them."""

import re
from datetime import date, datetime
from functools import lru_cache

from crawler.dates import format_moment
from crawler.sitemap.validity import date_faults, shown

_MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip
_MONTH_OF = {"sept": 9} | {name[:length]: number for number, name in enumerate(_MONTHS, 1) for length in (3, 9)}
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? ")
_TIME = re.compile(
    r"(?:t|,? (?:at )?)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(?:(?:utc|gmt)?([+-]\d\d(?::?\d\d)?)|([a-z]{1,5}))?(?: \([a-z ]+\))?$"
).search
_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/. ] ?(\d\d?)[-/. ] ?(\d\d?)\.?|(\d\d)(\d\d))").fullmatch
_YEAR_LAST = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d{4}|(?<!-)\d\d)").fullmatch  # 24-05-06 may be year first
_DAY_THEN_NAME = re.compile(r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[-/ ]?(?P<name>[a-z]+)\.?,?[-/ ]?(?P<year>\d{4}|\d\d)")
_NAME_THEN_DAY = re.compile(r"(?P<name>[a-z]+)\.?[-/ ](?P<day>\d\d?)(?:st|nd|rd|th)?,?[-/ ](?P<year>\d{4}|\d\d)")


class AmbiguousDate(ValueError):
    """Not one record's fault: a large part of the list will be like it."""


def sitemap_date(name: str, value: object, order: str | None) -> str:
    """`value` in a valid form. A time without a zone leaves only its day. `order` is dmy, mdy or None."""
    if isinstance(value, date):
        return format_moment(value) if isinstance(value, datetime) else value.isoformat()
    text = " ".join(str(value).split())
    if not date_faults(name, text):
        return text
    try:
        return _respell(text.lower(), order)
    except AmbiguousDate as error:
        raise AmbiguousDate(f"{name} {shown(text)} {error}") from None
    except ValueError, OverflowError:
        if re.fullmatch(r"\d{5}([.,]\d+)?", text):
            raise ValueError(
                f"{name} {text} looks like a spreadsheet's day number; format the column as dates"
            ) from None
        how = f" in {order} order" if order else ""
        raise ValueError(f"{name} {shown(text)} is not a date{how}; write it like 2024-05-06") from None


def _respell(text: str, order: str | None) -> str:
    time = _TIME(text)
    if time is None:
        return _day(text, order)
    day = _day(text[: time.start()], order)
    hour, minute, second, half, offset, zone = time.groups()
    if half and int(hour) > 12:
        raise ValueError
    hours = int(hour) % 12 + (12 if half == "p" else 0) if half else int(hour)
    offset = offset or ("Z" if zone in ("z", "utc", "gmt") else "")  # other names, such as CST, mean several zones
    return format_moment(datetime.fromisoformat(f"{day}T{hours:02}:{minute}:{second or '00'}{offset}"))


@lru_cache(maxsize=8192)
def _day(text: str, order: str | None) -> str:
    text = _WEEKDAY.sub("", text)
    if found := _YEAR_FIRST(text):
        return date(*map(int, filter(None, found.groups()))).isoformat()
    if found := _YEAR_LAST(text):
        first, second, year = int(found[1]), int(found[3]), _year(found[4])
        if order is None and found[2] != "." and first != second and max(first, second) <= 12:  # dots mean day first
            date(year, first, second)
            raise AmbiguousDate(
                f"is either {first} {_MONTHS[second - 1].title()} or {_MONTHS[first - 1].title()} {second}; "
                "add --date-order dmy or --date-order mdy"
            )
        month_first = order == "mdy" if order else second > 12
        return (date(year, first, second) if month_first else date(year, second, first)).isoformat()
    found = _DAY_THEN_NAME.fullmatch(text) or _NAME_THEN_DAY.fullmatch(text)
    if found is None:
        raise ValueError
    return date(_year(found["year"]), _MONTH_OF.get(found["name"], 0), int(found["day"])).isoformat()


def _year(digits: str) -> int:
    return int(digits) if len(digits) == 4 else int(digits) + (1900 if int(digits) >= 69 else 2000)  # as POSIX has it
