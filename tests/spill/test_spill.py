from collections import deque
from contextlib import closing

from hypothesis import given
from hypothesis import strategies as st

from crawler.spill.mapping import DiskMap
from crawler.spill.queue import DiskQueue
from crawler.spill.seen import Seen


@given(st.lists(st.sampled_from(["append", "append", "appendleft", "popleft"]), max_size=80))
def test_spool_is_a_queue(steps):
    model = deque()
    with closing(DiskQueue(block=3)) as spool:
        for number, step in enumerate(steps):
            if step != "popleft":
                getattr(spool, step)(number)
                getattr(model, step)(number)
            elif model:
                assert spool.popleft() == model.popleft()
        assert list(spool.drain()) == list(model)


@given(st.lists(st.integers(0, 30).map(str), max_size=60))
def test_seen_and_shelf_forget_nothing_as_they_spill(urls):
    seen, model, all_urls = Seen(most_recent=7), {}, [str(number) for number in range(31)]
    with closing(DiskMap(block=4)) as shelf:
        for number, url in enumerate(urls):
            seen.add(url)
            shelf[url] = model[url] = number
        assert [shelf.get(url) for url in all_urls] == [model.get(url) for url in all_urls]
    assert seen.unseen(all_urls) == [url for url in all_urls if url not in model]
