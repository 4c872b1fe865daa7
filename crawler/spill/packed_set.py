"""A set of URLs that takes about 10 bytes for each."""

from collections.abc import Iterable
from struct import Struct

from crawler.urls import fingerprint

_BUCKETS = 1 << 15  # at a million URLs, a look-up scans 250 bytes
_AS_BYTES = Struct("q").pack


class PackedSet:
    """The 64-bit hashes of URLs, packed into buckets of bytes.

    It suits URLs that are looked up once each. The crawl's `Seen` is quicker to ask, but takes 70 bytes.
    """

    def __init__(self) -> None:
        self._buckets = [bytearray() for _ in range(_BUCKETS)]

    def add(self, url: str) -> bool:
        """False if the set held it already."""
        code = fingerprint(url)
        bucket, key = self._buckets[code % _BUCKETS], _AS_BYTES(code)
        if bucket.find(key) >= 0:  # `in` is slower: it first tries the key as a number
            return False
        bucket += key
        return True

    def update(self, urls: Iterable[str]) -> None:
        buckets = self._buckets
        for code in map(fingerprint, urls):
            buckets[code % _BUCKETS] += _AS_BYTES(code)

    def absent(self, urls: Iterable[str]) -> list[str]:
        """Those of `urls` that the set lacks."""
        buckets = self._buckets
        return [url for url in urls if buckets[(code := fingerprint(url)) % _BUCKETS].find(_AS_BYTES(code)) < 0]
