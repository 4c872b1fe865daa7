"""The protocol's limits. Those of Google's extensions within one entry stand beside their rules, in validity.py."""

# Of one file, be it a urlset or an index.
MAX_ENTRIES = 50_000
MAX_BYTES = 52_428_800  # before compression
MAX_NEWS = 1_000

# Of a URL, in the schema. The longest is `crawler.urls.MAX_LENGTH`.
MIN_LENGTH = 12
