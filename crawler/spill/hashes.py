"""Collections of hashes whose memory stays small."""

from array import array
from collections import Counter
from collections.abc import Iterable

_BUCKETS = 64


class RecentSet:
    """A set that forgets what has not been added again for long. It holds at most twice `capacity` hashes."""

    def __init__(self, capacity: int = 150_000) -> None:
        self._capacity = capacity
        self._recent: set[int] = set()
        self._older: set[int] = set()

    def absent(self, hashes: Iterable[int]) -> set[int]:
        return set(hashes) - self._recent - self._older

    def __contains__(self, code: int) -> bool:
        return code in self._recent or code in self._older

    def update(self, hashes: Iterable[int]) -> None:
        self._recent.update(hashes)
        if len(self._recent) > self._capacity:
            self._older, self._recent = self._recent, set()


class Repeats:
    """Finds the hashes that were added more than once, at eight bytes each."""

    def __init__(self) -> None:
        self._buckets = [array("q") for _ in range(_BUCKETS)]

    def add(self, code: int) -> None:
        self._buckets[code % _BUCKETS].append(code)

    def repeated(self) -> set[int]:
        return set(self.counts())

    def counts(self) -> Counter[int]:
        """How often each of the repeated hashes was added."""
        with_repeats = (bucket for bucket in self._buckets if len(set(bucket)) < len(bucket))
        return Counter({code: count for bucket in with_repeats for code, count in Counter(bucket).items() if count > 1})
