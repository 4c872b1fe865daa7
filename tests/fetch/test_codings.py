import gzip
import zlib

import brotli
import pytest
from fetching import fetch_all
from hypothesis import given
from hypothesis import strategies as st
from loopback import Reply

from crawler import FetchError, Request
from crawler.fetch.codings import decode

TEXT = b"".join(b"<p>line %d</p>" % number for number in range(2000))
ENCODERS = {
    "gzip": gzip.compress,
    "x-gzip": gzip.compress,
    "deflate": zlib.compress,
    "br": lambda data: brotli.compress(data, quality=1),
}
stacks = st.lists(st.sampled_from(list(ENCODERS)), min_size=1, max_size=3)


def encode(data, codings):
    for name in codings:
        data = ENCODERS[name](data)
    return data


def body_of(serve, data, *lines, **how):
    site = serve({"/": Reply(data, headers=[("Content-Encoding", line) for line in lines])})
    return fetch_all(site, Request(site.url, **how))[0].body


@given(stacks, st.floats(0, 1, exclude_max=True), st.integers(0, 2))
def test_a_stack_is_undone_unless_some_layer_is_cut(codings, share, layer):
    assert decode(encode(TEXT, codings), codings, len(TEXT)) == (TEXT, True)
    inner = encode(TEXT, codings[: layer + 1])
    cut = encode(inner[: int(share * len(inner))], codings[layer + 1 :])
    with pytest.raises(FetchError, match="cut off"):
        decode(cut, codings, len(TEXT))


@pytest.mark.parametrize(
    ("data", "lines"),
    [
        (gzip.compress(TEXT), ["X-Gzip"]),
        (encode(TEXT, ["gzip", "br"]), ["gzip, br"]),
        (encode(TEXT, ["deflate", "gzip"]), ["deflate", "identity,gzip"]),
        (gzip.compress(TEXT[:99]) + gzip.compress(TEXT[99:]) + b"\r\n", ["gzip"]),
        (zlib.compress(TEXT, wbits=-15), ["deflate"]),
        (TEXT, ["UTF-8"]),
    ],
    ids=["x-gzip", "stacked", "two headers", "members", "bare deflate", "a charset"],
)
def test_what_browsers_read(serve, data, lines):
    assert body_of(serve, data, *lines) == TEXT


@pytest.mark.parametrize(
    ("data", "coding", "message"),
    [
        (gzip.compress(TEXT)[:-4], "gzip", "gzip stream does not end"),
        (TEXT, "gzip", "not the valid gzip"),
        (TEXT, "compress", r"did not ask for \(compress\)"),
        (encode(TEXT, ["gzip"] * 6), "gzip," * 6, "more than 5 times"),
    ],
    ids=["cut", "mislabelled", "unknown", "too many"],
)
def test_a_body_that_is_not_undone_is_a_transient_error(serve, data, coding, message):
    with pytest.raises(FetchError, match=message) as caught:
        body_of(serve, data, coding)
    assert caught.value.kind == "network"


@pytest.mark.parametrize("coding", ENCODERS)
def test_the_size_limit_counts_decompressed_bytes(serve, coding):
    data = encode(TEXT, [coding])
    assert body_of(serve, data, coding, max_bytes=len(TEXT)) == TEXT
    assert body_of(serve, data, coding, max_bytes=1000, truncate=True) == TEXT[:1000]
    with pytest.raises(FetchError, match="size limit"):
        body_of(serve, data, coding, max_bytes=len(TEXT) - 1)


@pytest.mark.parametrize("coding", ["gzip", "br"])
def test_large_and_empty_bodies(serve, coding):
    assert body_of(serve, encode(bytes(5 * 2**20), [coding]), coding) == bytes(5 * 2**20)
    assert body_of(serve, b"", coding) == b""
