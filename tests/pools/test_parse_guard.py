import signal
import sys
import time

import pytest

from crawler.pools.parse_guard import ParseTimer

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no CPU timer")


def seconds_left():
    return signal.getitimer(signal.ITIMER_PROF)[0]


@pytest.fixture
def timer():
    yield ParseTimer(seconds=100, harmless_size=1000)
    signal.setitimer(signal.ITIMER_PROF, 0)


def test_each_page_has_its_whole_time_whatever_those_before_it_took(timer):
    for size in (5000, 5000, 10, 5000, 5000):
        timer.guard(size)
        assert 99.98 < seconds_left() < 101
        until = time.process_time() + 0.06
        while time.process_time() < until:
            pass
    timer.guard(8 * 2**20)
    assert seconds_left() > 102.9
    timer.guard(5000)
    assert seconds_left() < 101


def test_it_runs_only_from_a_page_that_may_do_harm_until_it_is_stopped(timer):
    timer.guard(1000)
    assert seconds_left() == 0
    timer.guard(1001)
    assert seconds_left() > 0
    timer.guard(0)
    assert seconds_left() == 0
