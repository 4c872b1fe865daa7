"""A worker process. It is ours, so it may be tuned and limited in ways that a caller's process must not be."""

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn


def main(numbers: list[int]) -> NoReturn:
    gc.disable()
    _import_aiohttp()
    from crawler.blocking import run
    from crawler.pools.service import Service

    if sys.platform != "win32":
        import_module("uvloop")
    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    # The second worker is a fork: it costs no imports, and sleeps until the coordinator has work for it.
    mine, sibling = numbers[0], None
    if len(numbers) > 1:
        sibling = os.fork()
        mine, other = numbers if sibling else numbers[::-1]
        os.close(other)
    run(Service().serve(mine))
    if sibling:
        with suppress(ChildProcessError):
            os.waitpid(sibling, 0)
    os._exit(0)


def _import_aiohttp() -> None:
    # A third of aiohttp's import time goes into loading certificates for a TLS context that we never use.
    before = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    import_module("crawler.fetch.http")
    import_module("aiohttp").set_zlib_backend(import_module("zlib_ng.zlib_ng"))  # inflates twice as fast
    if before is None:
        del os.environ["SSL_CERT_FILE"]
    else:
        os.environ["SSL_CERT_FILE"] = before
