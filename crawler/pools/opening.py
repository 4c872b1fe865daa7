"""Opens the pool that the options ask for."""

import logging
import pickle
from dataclasses import replace
from importlib.util import find_spec

from crawler.errors import UsageError
from crawler.options.crawl import CrawlOptions
from crawler.pools.launch import CAN_LAUNCH
from crawler.pools.pool import NotPortable, Pool
from crawler.worker.messages import Setup

log = logging.getLogger("crawler")


async def open_pool(options: CrawlOptions, site: str) -> Pool:
    setup = Setup(replace(options, on={}, extensions=(), indexnow=None, output="-"), site)
    try:
        if options.cluster:
            if not find_spec("distributed"):
                raise UsageError('--cluster needs Dask: in a clone of crawler, run pip install ".[cluster]"')
            from crawler.pools.cluster import ClusterPool

            return await ClusterPool.open(options, pickled(setup))
        if options.processes != 0 and CAN_LAUNCH:
            from crawler.pools.processes import ProcessPool

            return await ProcessPool.open(options, pickled(setup))
    except NotPortable as error:
        if options.cluster:
            raise UsageError(f"--cluster: workers cannot load the client or analyzer: {error}") from None
        log.info("Working in this process, since another cannot load the client or analyzer: %s", error)
    from crawler.pools.in_process import InProcessPool

    return InProcessPool(setup)


def pickled(setup: Setup) -> bytes:
    if any(type(own).__module__ == "__main__" for own in (setup.options.client, setup.options.analyzer)):
        raise NotPortable("it is defined in the main script")
    try:
        return pickle.dumps(setup)
    except Exception as error:
        raise NotPortable(error) from None
