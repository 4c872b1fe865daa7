import pytest

from crawler.rules.traps import Trail, Traps


@pytest.mark.parametrize(
    ("path", "is_trap"),
    [
        ("/a/a/a", True),
        ("/x/a/b/a/b/a/b/c", True),
        ("/a/a/b/a", False),
        ("/2011/11/11/11/x", False),
        ("/1/1/1/1/1/", True),
    ],
)
def test_repeating_paths(path, is_trap):
    assert bool(Traps(2025).pattern("http://e.com" + path, "http://e.com/", Trail())) == is_trap
