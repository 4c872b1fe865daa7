"""The limit on open files (`ulimit -n`). Each connection counts against it."""

import os
import sys
from contextlib import suppress

from crawler.errors import CrawlerError

ADVICE = "raise the limit on open files, for example with `ulimit -n 1024`"
FOR_EVENT_LOOP = 20  # uvloop takes about ten, and the smallest job a few more
RESERVED = 12  # for what a crawl opens on its way: shards, queues on disk, reports, modules
PER_CONNECTION = 2  # the second is for a DNS lookup, or for trying IPv4 beside IPv6
_AMPLE_LIMIT = 10_240  # macOS may refuse more


def raise_limit() -> None:
    """Lifts the soft limit towards the hard one. Only for a process that is ours, never for a library's caller."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _AMPLE_LIMIT if hard == resource.RLIM_INFINITY else min(hard, _AMPLE_LIMIT)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def spare() -> int:
    """How many more files this process may open."""
    if sys.platform == "win32":  # sockets have no such limit there
        return sys.maxsize
    import resource

    limit, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    if limit == resource.RLIM_INFINITY:
        return sys.maxsize
    try:
        return limit - len(os.listdir("/dev/fd"))  # noqa: PTH208 (pathlib would delay the workers' start)
    except FileNotFoundError:  # a container without /proc
        return limit
    except OSError:  # not even one is left for the listing
        return 0


def require(count: int) -> None:
    """Fails early and clearly. Running out later shows as a failed import, or makes libuv abort."""
    if spare() < count:
        raise CrawlerError(f"too few file descriptors are free; {ADVICE}")


def most_connections() -> int:
    """How many connections this process has room for, at least 1."""
    return max(1, (spare() - RESERVED) // PER_CONNECTION)
