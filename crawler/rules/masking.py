"""Masks for what a page repeats from its own address or from the calendar. Neither is content."""

import re
import string
from itertools import filterfalse
from urllib.parse import parse_qsl, unquote

from crawler.urls import target_of

_MONTHS_AND_DAYS = """
january february march april may june july august september october november december
jan feb mar apr jun jul aug sep sept oct nov dec st nd rd th am pm
monday tuesday wednesday thursday friday saturday sunday mon tue wed thu fri sat sun
januar februar märz mai juni juli oktober dezember montag dienstag mittwoch donnerstag freitag samstag sonntag
janvier février mars avril juin juillet août septembre octobre novembre décembre
lundi mardi mercredi jeudi vendredi samedi dimanche
enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
lunes martes miércoles jueves viernes sábado domingo
"""
_DATE_WORDS = frozenset(_MONTHS_AND_DAYS.encode().split())
_WORDS_BESIDE_A_YEAR = 2  # in any other language, these are taken for the names of a day and a month
_LONGEST_ROW = 300  # characters; a longer block is told from others by its words

_PUNCTUATION_AS_BLANKS = bytes.maketrans(string.punctuation.encode(), b" " * len(string.punctuation))
_DIGIT = re.compile(r"\d").search
_YEAR = re.compile(r"(?<!\d)(?:19|2[01])\d\d(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NOT_FIGURES = re.compile(
    r"\d+(?: ?(?:[-\u2013/:]|[a-z]{2,3}) ?\d+)+"  # a date, a time, or a range such as "61 to 70 of 200"
    r"|\d\d?\.\d\d?\.\d{2,4}"  # a date with dots
    r"|\(\s*\d+\s*\)"  # the count beside a filter
    r"|(?<![\d.,])(?:\d\d?\W+\w+\W+|\d\d?\W+)?(?:19|2[01])\d\d(?![\d.,]\d)(?:\D\d\d?\D(?:\d\d?)?)?"  # a year and day
)


def words_of(text: str) -> list[bytes]:
    """In lower case, without punctuation."""
    return text.lower().encode().translate(_PUNCTUATION_AS_BLANKS).split()


def words_in_address(url: str) -> frozenset[bytes]:
    return frozenset(words_of(unquote(target_of(url))))


def is_address(value: str) -> bool:
    """Whether a parameter's value names another page, as the return address of a sign-in link does."""
    return value.startswith(("/", "http://", "https://"))


class Masks:
    """The masks for the page at one URL."""

    def __init__(self, url: str) -> None:
        target = target_of(url)
        path, _, query = target.partition("?")
        values = [value for _, value in parse_qsl(query)] if query else []
        self._return_addresses = _spellings(*filter(is_address, values))
        # Scripts without spaces have no words to mask one by one.
        unspaced = [part for part in (*values, *unquote(path).split("/")) if not part.isascii()]
        self._addresses = _spellings(url, target, path, *unspaced)
        self._echoes = words_in_address(url)
        numbers = [int(word) for word in self._echoes if word.isdigit() and len(word) < 20]
        self._nearby_numbers = {str(number + step) for number in numbers for step in (-1, 0, 1)}

    def without_return_addresses(self, text: str) -> str:
        return _without(self._return_addresses, text)

    def without_address(self, text: str) -> str:
        return _without(self._addresses, text)

    def without_echoes(self, text: str) -> bytes:
        """The words of `text`, less those that the address has too."""
        return b" ".join(filterfalse(self._echoes.__contains__, words_of(text)))

    def without_dates_and_numbers(self, words: bytes) -> bytes:
        return b" ".join(filterfalse(_DATE_WORDS.__contains__, words.translate(None, b"0123456789").split()))

    def is_date(self, block: str, masked: bytes) -> bool:
        """Whether `block`, of which the words `masked` are left, only names a day or a month."""
        is_short = masked.count(b" ") < _WORDS_BESIDE_A_YEAR and len(masked) <= 20 * _WORDS_BESIDE_A_YEAR
        return is_short and masked.isascii() and _YEAR.search(block) is not None

    def figures_in(self, block: str) -> list[str]:
        """The numbers that are data, and not dates, page numbers or a row of days."""
        if len(block) > _LONGEST_ROW or not _DIGIT(block):
            return []
        numbers = _NUMBER.findall(_NOT_FIGURES.sub(" ", block))
        whole = {int(number) for number in numbers if number.isdigit()}
        in_a_run = {str(number) for number in whole if number - 1 in whole or number + 1 in whole}
        ignored = self._nearby_numbers | in_a_run
        return [number for number in numbers if (number.lstrip("0") or "0") not in ignored]


def _spellings(*addresses: str) -> list[str]:
    """Each as it is and unescaped, the longest first. A lone slash would mask too much."""
    spellings = {spelling for address in addresses for spelling in (address, unquote(address))}
    return sorted(spellings - {"/"}, key=lambda spelling: (-len(spelling), spelling))


def _without(spellings: list[str], text: str) -> str:
    for spelling in spellings:
        text = text.replace(spelling, "")
    return text
