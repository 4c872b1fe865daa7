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

from crawler.pools.processes import ProcessPool
from crawler.worker.messages import Setup

_TICK = 0.1
_pools: dict[str, ProcessPool] = {}  # by the key of the task that opened each
_keepers: set[asyncio.Task[None]] = set()


class Sealed:
    """Dask logs the arguments of a task that fails or is cut short, and ours hold credentials."""

    def __init__(self, *content: object) -> None:
        self.pickled = pickle.dumps(content)


async def relay(message: Sealed) -> bytes:
    """The outcome or the error as a pickle, which Dask does not look into."""
    worker = get_worker()
    try:
        key, *order = pickle.loads(message.pickled)
        # This only waits, so it must not count against the worker's threads. secede() would need a thread to say so.
        worker.handle_stimulus(SecedeEvent(key=key, compute_duration=0.0, stimulus_id=f"secede-{key}"))
        return pickle.dumps(await _act(worker, *order))
    except asyncio.CancelledError:  # the worker is shutting down
        return pickle.dumps(None)
    except Exception as error:
        return pickle.dumps(error)


async def _act(worker: Worker, action: str, lease: str, content: Any) -> object:
    """None if this worker does not know the lease: it has been restarted."""
    if action == "open":
        opened = asyncio.get_running_loop().create_future()
        keeper = asyncio.create_task(_keep(worker, lease, opened, *content))
        _keepers.add(keeper)
        keeper.add_done_callback(_keepers.discard)
        return await opened
    pool = _pools.get(lease)
    if pool and action == "visit":
        return await pool.visit(content)
    if pool:
        pool.halt()
    return None


async def _keep(worker: Worker, lease: str, opened: asyncio.Future[bool], pickled: bytes, authorities: bytes) -> None:
    """Dask forgets the lease when the coordinator lets go of it or dies, and that ends the processes."""
    with TemporaryDirectory(prefix="crawler-", dir=worker.local_directory) as folder:
        try:
            pool = _pools[lease] = await _open(pickled, authorities, Path(folder))
        except Exception as error:
            return opened.set_exception(error)
        opened.set_result(True)
        try:
            while lease in worker.state.tasks:
                pool.tend(0)
                await asyncio.sleep(_TICK)
        finally:
            del _pools[lease]
            await pool.close()


async def _open(pickled: bytes, authorities: bytes, folder: Path) -> ProcessPool:
    setup: Setup = pickle.loads(pickled)
    options = setup.options
    options.processes = options.processes or 1
    if options.ca_file:
        options.ca_file = str(folder / "authorities.pem")
        Path(options.ca_file).write_bytes(authorities)
    return await ProcessPool.open(options, pickle.dumps(setup))
