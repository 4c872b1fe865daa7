"""Heaps give their URLs in a fixed order, whatever the order of arrival."""

import random
from contextlib import closing

from crawler.spill.heaps import DiskHeaps


def test_each_url_comes_out_once_and_in_order():
    numbers = random.Random(1).sample(range(3000), 3000)
    with closing(DiskHeaps()) as heaps:
        for number in numbers:
            heaps.push("heap", number, f"/{number}", number)
        heaps.push("other", 0, "/other", None)
        assert heaps.pop("heap", 1, from_end=True) == [("/2999", 2999)]
        assert [number for _, number in heaps.pop_if("heap", lambda url: url.endswith("000"))] == [1000, 2000]
        assert [number for _, number in heaps.drain("heap")] == sorted(set(numbers) - {1000, 2000, 2999})
        assert (heaps.size("heap"), heaps.size("other")) == (0, 1)
