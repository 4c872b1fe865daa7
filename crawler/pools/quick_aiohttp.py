"""Imports aiohttp in two thirds of the time, by putting off the CA certificates of its default TLS context.

Our own HTTP client never uses that context. A user's client or analyzer may.
"""

import os
from importlib import import_module


def import_without_ca_certificates() -> None:
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    import_module("aiohttp")
    if before is None:
        del os.environ["SSL_CERT_FILE"]
    else:
        os.environ["SSL_CERT_FILE"] = before


def load_ca_certificates() -> None:
    """Leaves the context as a plain `import aiohttp` would. Its name is private, so pyproject.toml bounds aiohttp."""
    import_module("aiohttp.connector")._SSL_CONTEXT_VERIFIED.load_default_certs()
