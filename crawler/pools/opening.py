"""Opens the pool that the options ask for. Dask and the in-process worker are imported only when they are used."""

import logging
import pickle
from dataclasses import replace

from crawler import descriptors, extras
from crawler.errors import UsageError
from crawler.options.crawl import CrawlOptions
from crawler.pools.fallback import FallbackPool, fall_back
from crawler.pools.pool import CannotStart, NotPortable, Pool
from crawler.pools.processes import ProcessPool
from crawler.worker.messages import Setup
lazy from crawler.pools.in_process import InProcessPool

log = logging.getLogger("crawler")
_FEW_CONNECTIONS = 16  # fewer slow down the crawl of an ordinary site


async def open_pool(options: CrawlOptions, site: str) -> Pool:
    descriptors.require(descriptors.RESERVED + descriptors.PER_CONNECTION)
    setup = Setup(replace(options, on={}, extensions=(), indexnow=None, output="-"), site)
    pool = await (_open_cluster(setup) if options.cluster else _open_local(setup))
    if pool.most_connections < (options.concurrency or _FEW_CONNECTIONS):
        log.warning("Concurrency is limited to %d; for more, %s.", pool.most_connections, descriptors.ADVICE)
    return pool


async def _open_cluster(setup: Setup) -> Pool:
    extras.CLUSTER.require()
    from crawler.pools.cluster import ClusterPool

    try:
        return await ClusterPool.open(setup.options, _pickled(setup))
    except NotPortable as error:
        raise UsageError(f"--cluster: workers cannot load the client or analyzer: {error}") from None


async def _open_local(setup: Setup) -> Pool:
    if setup.options.processes != 0:
        try:
            return FallbackPool(await ProcessPool.open(setup.options, _pickled(setup)), setup)
        except CannotStart as error:
            return fall_back(setup, error)
        except NotPortable as error:
            log.info("Working in this process, since another cannot load the client or analyzer: %s", error)
    return InProcessPool(setup)


def _pickled(setup: Setup) -> bytes:
    if any(type(own).__module__ == "__main__" for own in (setup.options.client, setup.options.analyzer)):
        raise NotPortable("it is defined in the main script")
    try:
        return pickle.dumps(setup)
    except Exception as error:
        raise NotPortable(error) from None
