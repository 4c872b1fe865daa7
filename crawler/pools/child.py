"""The start of a worker process. It is ours, so it may be tuned and limited in ways that a caller's must not be."""

import gc
import os
import socket
import sys
from contextlib import suppress
from importlib import import_module
from typing import NoReturn

from crawler.descriptors import raise_limit
from crawler.pools.quick_aiohttp import import_without_ca_certificates

_GC_THRESHOLD = 20_000  # a worker makes few cycles


def main(descriptors: list[int]) -> NoReturn:
    """Serves the coordinator on the inherited sockets, one or two, until it closes them."""
    raise_limit()
    gc.disable()
    import_without_ca_certificates()
    import_module("aiohttp").set_zlib_backend(import_module("zlib_ng.zlib_ng"))  # inflates twice as fast
    import_module("crawler.fetch.http")  # before the fork, so that both workers share the cost
    if sys.platform != "win32":
        import_module("uvloop")
    from crawler.blocking import run
    from crawler.pools.service import Service

    gc.freeze()
    gc.set_threshold(_GC_THRESHOLD)
    gc.enable()

    if sys.platform == "win32":
        from crawler.pools.windows import receive_socket

        run(Service().serve(receive_socket()))
    else:
        descriptor, fork_pid = _fork_for_second(*descriptors)
        run(Service().serve(socket.socket(fileno=descriptor)))
        if fork_pid:
            with suppress(ChildProcessError):
                os.waitpid(fork_pid, 0)
    os._exit(0)


if sys.platform != "win32":

    def _fork_for_second(first: int, second: int | None = None) -> tuple[int, int | None]:
        """Returns this process's socket and, in the parent, the id of the fork, which sleeps until it gets work."""
        if second is None:
            return first, None
        try:
            pid = os.fork()
        except OSError:  # no more processes are allowed; one worker will do
            pid = None
        if pid == 0:
            os.close(first)
            return second, None
        os.close(second)
        return first, pid
