"""Awkward hrefs for property tests."""

from hypothesis import strategies as st

_CHARACTERS = "ab/.?#%&=;\\ \t[]|é'"
_WORDS = "../ ./ // %2e %2F %7e %zz %25 41 http: x.html utm_a=1 ;jsessionid=1".split()

hrefs = st.lists(st.sampled_from([*_CHARACTERS, *_WORDS]), max_size=7).map("".join)
