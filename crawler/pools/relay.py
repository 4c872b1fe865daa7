"""The tasks that run on Dask's workers.

Each crawl gets worker processes of its own there, as in a local crawl. They keep their connections between batches,
and a page that stalls the parser stalls none of Dask's heartbeats.
"""

import asyncio
import pickle
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from distributed import Worker, get_worker
from distributed.worker_state_machine import SecedeEvent

from crawler.errors import CrawlerError
from crawler.pools.pool import CannotStart
from crawler.pools.processes import ProcessPool
from crawler.worker.messages import Setup

_TICK_SECONDS = 0.1
_pools: dict[str, ProcessPool] = {}  # by the key of the task that opened each
_lease_tasks: set[asyncio.Task[None]] = set()  # the loop keeps only weak references to tasks


class Sealed:
    """A task's arguments as one opaque value. Dask logs those of a task that fails, and ours hold credentials."""

    def __init__(self, *content: object) -> None:
        self.pickled = pickle.dumps(content)


async def relay(message: Sealed) -> bytes:
    """The outcome or the error as a pickle, which Dask does not look into."""
    worker = get_worker()
    try:
        key, *request = pickle.loads(message.pickled)
        # This only waits, so it must not count against the worker's threads. secede() would need a thread to say so.
        worker.handle_stimulus(SecedeEvent(key=key, compute_duration=0.0, stimulus_id=f"secede-{key}"))
        return pickle.dumps(await _act(worker, *request))
    except asyncio.CancelledError:  # the worker is shutting down
        return pickle.dumps(None)
    except Exception as error:
        return pickle.dumps(error)


async def _act(worker: Worker, action: str, lease: str, content: Any) -> object:
    """Does "open", "visit" or "halt". Gives None if this worker does not know the lease: it has been restarted."""
    if action == "open":
        opened = asyncio.get_running_loop().create_future()
        task = asyncio.create_task(_hold_lease(worker, lease, opened, *content))
        _lease_tasks.add(task)
        task.add_done_callback(_lease_tasks.discard)
        return await opened
    pool = _pools.get(lease)
    if pool and action == "visit":
        try:
            return await pool.visit(content)
        except CannotStart:  # the coordinator opens the crawl here again, and learns why that fails
            return None
    if pool:
        pool.halt()
    return None


async def _hold_lease(
    worker: Worker, lease: str, opened: asyncio.Future[int], pickled: bytes, ca_certificates: bytes
) -> None:
    """Keeps a crawl's processes while its lease lasts. `opened` gets their most connections, or the error.

    Dask forgets the lease when the coordinator lets go of it or dies, and that ends the processes.
    """
    with TemporaryDirectory(prefix="crawler-", dir=worker.local_directory) as folder:
        try:
            pool = _pools[lease] = await _open(pickled, ca_certificates, Path(folder))
        except CannotStart as error:  # parsing in Dask's own loop instead would stall its heartbeats
            return opened.set_exception(CrawlerError(f"worker processes cannot start: {error}"))
        except Exception as error:
            return opened.set_exception(error)
        opened.set_result(pool.most_connections)
        try:
            while lease in worker.state.tasks:
                pool.tend(0)
                await asyncio.sleep(_TICK_SECONDS)
        finally:
            del _pools[lease]
            await pool.close()


async def _open(pickled: bytes, ca_certificates: bytes, folder: Path) -> ProcessPool:
    setup: Setup = pickle.loads(pickled)
    options = setup.options
    options.processes = options.processes or 1
    if options.ca_file:
        options.ca_file = str(folder / "ca.pem")
        Path(options.ca_file).write_bytes(ca_certificates)
    return await ProcessPool.open(options, pickle.dumps(setup))
