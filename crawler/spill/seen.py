"""The seen-set: a 64-bit hash for each URL.

Two URLs that share a hash lose one of them. With n URLs the chance that any is lost is about n² / 2⁶⁵: one in
37 million at a million URLs. Python keys the hash afresh in each run, so no pair collides twice.
"""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

from crawler.urls import fingerprint

_BUCKETS = 256


class Seen:
    """A set of URLs. The latest hashes are in a set, at 70 bytes each; older ones in sorted arrays, at 8."""

    def __init__(self, most_recent: int = 1_200_000) -> None:
        self._most_recent = most_recent
        self._recent: set[int] = set()
        self._older: list[array[int]] = []

    def unseen(self, urls: Iterable[str]) -> list[str]:
        recent = self._recent
        fresh = [url for url in urls if fingerprint(url) not in recent]
        return [url for url in fresh if not self._is_older(fingerprint(url))] if self._older else fresh

    def __contains__(self, url: str) -> bool:
        key = fingerprint(url)
        return key in self._recent or (bool(self._older) and self._is_older(key))

    def add(self, url: str) -> None:
        self._recent.add(fingerprint(url))
        if len(self._recent) >= self._most_recent:
            self._retire()

    def _is_older(self, key: int) -> bool:
        bucket = self._older[key % _BUCKETS]
        at = bisect_left(bucket, key)
        return at < len(bucket) and bucket[at] == key

    def _retire(self) -> None:
        self._older = self._older or [array("q") for _ in range(_BUCKETS)]
        while self._recent:
            key = self._recent.pop()
            self._older[key % _BUCKETS].append(key)
        self._recent = set()
        for number, bucket in enumerate(self._older):
            self._older[number] = array("q", sorted(bucket))
