"""`--cluster`: batches run as tasks on Dask's workers.

Each task is tied to one worker, so Dask can neither steal it nor run it again elsewhere. A batch whose worker is
lost comes back empty, and the coordinator queues it again within its limits.
"""

import asyncio
import logging
import pickle
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any, Self
from uuid import uuid4

from distributed import Future, KilledWorker

from crawler import descriptors
from crawler.errors import CrawlerError, UsageError
from crawler.options.crawl import CrawlOptions
from crawler.pools.dask_client import VERSION_NAME, check_version, connect, disconnect, list_workers
from crawler.pools.pool import NotPortable
from crawler.pools.quarantine import QuarantiningPool, WorkerLost
from crawler.pools.relay import Sealed, relay
from crawler.reasons import Reason
from crawler.worker.messages import Batch, Visit

log = logging.getLogger("crawler")
_MEMBERSHIP_POLL_SECONDS = 0.25
_WAIT_STEP_SECONDS = 0.01
_LAST_REQUEST_SECONDS = 1.0  # the site may still be at work on what a lost worker asked for


@dataclass
class Member:
    """The coordinator's view of one Dask worker. One that pauses and resumes becomes a new member."""

    address: str
    lease: str
    """The key of the task that opened the crawl there. Its processes end when Dask forgets that task."""
    removed: asyncio.Future[None]
    held: dict[str, Future[bytes]] = field(default_factory=dict)  # Dask forgets a task when its future goes
    joining: asyncio.Task[None] | None = None
    is_ready: bool = False
    is_paused: bool = False
    refusal: CrawlerError | None = None
    """Why it cannot take part."""
    load: int = 0
    """The number of batches that it is running."""


class ClusterPool(QuarantiningPool):
    """The workers of a Dask scheduler, which may join, pause and leave during the crawl."""

    def __init__(self, address: str, options: CrawlOptions, setup: bytes, client: Any) -> None:
        super().__init__()
        self._address, self._timeout, self._client = address, options.timeout, client
        self._setup = setup
        self._ca_certificates = Path(options.ca_file).read_bytes() if options.ca_file else b""
        self._crawl_id, self._task_numbers = uuid4().hex, count()
        self._members: dict[str, Member] = {}
        self._most_connections = descriptors.most_connections()  # Dask takes one here for each running batch
        self._quarantine_turn = asyncio.Lock()
        self._watching = asyncio.create_task(self._watch_membership())

    @classmethod
    async def open(cls, options: CrawlOptions, setup: bytes) -> Self:
        """Returns once a worker is ready."""
        assert options.cluster
        pool = cls(options.cluster, options, setup, await connect(options.cluster, options.timeout))
        try:
            await pool._wait_for_workers()
        except BaseException:
            await pool.close()
            raise
        return pool

    @property
    def most_connections(self) -> int:
        return self._most_connections

    def halt(self) -> None:
        for member in self._ready():
            member.held["halt"] = self._submit(member, "halt", None)

    def tend(self, backlog: int) -> None:
        if self._watching.done():
            self._watching.result()

    async def close(self) -> None:
        tasks = [self._watching, *(member.joining for member in self._members.values() if member.joining)]
        for task in tasks:
            task.cancel()
        await disconnect(self._client)  # first, so that they end even if Dask has swallowed the cancellation
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _visit_shared(self, batch: Batch) -> list[Visit]:
        if await self._had_to_wait():
            return []
        return await self._visit_on_idlest(batch)

    async def _visit_alone(self, batch: Batch) -> list[Visit]:
        """The whole cluster waits meanwhile, since we cannot start a worker for the purpose."""
        if await self._had_to_wait():
            return []
        async with self._quarantine_turn:
            while any(member.load for member in self._members.values()):
                await asyncio.sleep(_WAIT_STEP_SECONDS)
            await self._wait_for_workers()
            return await self._visit_on_idlest(batch)

    async def _had_to_wait(self) -> bool:
        """A batch that has waited must be queued again, or all that waited would start at once, whatever the rate."""
        if self._ready() and not self._quarantine_turn.locked():
            return False
        async with self._quarantine_turn:
            await self._wait_for_workers()
        return True

    def _ready(self) -> list[Member]:
        return [member for member in self._members.values() if member.is_ready]

    async def _wait_for_workers(self) -> None:
        while not self._ready():
            self.tend(0)
            await asyncio.sleep(_WAIT_STEP_SECONDS)

    async def _visit_on_idlest(self, batch: Batch) -> list[Visit]:
        member = min(self._ready(), key=lambda member: member.load)
        member.load += 1
        try:
            visits: list[Visit] | None = await self._outcome(member, self._submit(member, "visit", batch))
        finally:
            member.load -= 1
        if visits is not None:
            return visits
        await asyncio.sleep(_LAST_REQUEST_SECONDS)
        if member.is_paused:  # no page is to blame for that
            return []
        raise WorkerLost(Reason.TOO_COMPLEX, "each worker that visits it dies")

    def _submit(self, member: Member, action: str, content: object) -> Future[bytes]:
        key = member.lease if action == "open" else self._new_key(action)
        message = Sealed(key, action, member.lease, content)
        task: Future[bytes] = self._client.submit(relay, message, key=key, workers=[member.address])
        return task

    def _new_key(self, action: str) -> str:
        return f"crawler_{action}-{self._crawl_id}-{next(self._task_numbers)}"

    async def _outcome(self, member: Member, task: Future[bytes]) -> Any:
        """The task's result, or None if the member is lost first."""
        answer = asyncio.create_task(self._gather(task))  # never cancelled: Dask would leave tasks of its own behind
        await asyncio.wait((answer, member.removed), return_when=asyncio.FIRST_COMPLETED)
        outcome = answer.result() if answer.done() else None
        if isinstance(outcome, Exception):
            raise outcome
        if outcome is None:
            task.release()  # type: ignore[no-untyped-call]
            self._remove(member)
        return outcome

    async def _gather(self, task: Future[bytes]) -> object:
        try:
            return pickle.loads(await self._client.gather(task))
        except Exception as error:
            is_lost = task.status != "error" or isinstance(error, KilledWorker)
            return None if is_lost else CrawlerError(f"--cluster: a worker cannot run our tasks: {error}")

    async def _watch_membership(self) -> None:
        """Follows the workers as they come and go. Ends only with the error that ends the crawl."""
        deadline = None  # set while there is no worker to use
        while True:
            running, paused = await list_workers(self._client, self._address, self._timeout)
            self._update_members(running, paused)
            refusals = [member.refusal for member in self._members.values() if member.refusal]
            lack = "has only paused workers" if paused else "has no workers"
            if len(refusals) < len(self._members):
                deadline = None
            elif refusals and not paused:
                raise refusals[0]
            elif deadline is None:
                deadline = monotonic() + self._timeout
                log.warning("%s %s; waiting %g s for one to run.", self._address, lack, self._timeout)
            elif monotonic() > deadline:
                remedy = "give them a higher --memory-limit" if paused else f"start some: dask worker {self._address}"
                raise CrawlerError(f"--cluster: {self._address} {lack}; {remedy}")
            await asyncio.sleep(_MEMBERSHIP_POLL_SECONDS)

    def _update_members(self, running: set[str], paused: set[str]) -> None:
        for member in list(self._members.values()):
            if member.address not in running:
                member.is_paused = member.address in paused
                self._remove(member)
        for address in running - self._members.keys():
            member = Member(address, self._new_key("open"), asyncio.get_running_loop().create_future())
            member.joining = asyncio.create_task(self._join(member))
            self._members[address] = member

    async def _join(self, member: Member) -> None:
        """Checks the worker's version, and opens the crawl there."""
        address = member.address
        try:
            versions = await self._client.run(resolve_name, VERSION_NAME, workers=[address], on_error="return")
            if address not in versions or isinstance(versions[address], OSError):
                return self._remove(member)
            check_version(f"the worker {address}", versions[address])
            member.held["open"] = self._submit(member, "open", (self._setup, self._ca_certificates))
            most_connections = await self._outcome(member, member.held["open"])
            if most_connections is not None:
                self._most_connections = min(self._most_connections, most_connections)
                member.is_ready = True
        except Exception as error:
            member.refusal = _refusal(address, error)
            if any(not other.refusal for other in self._members.values()):
                log.warning("Doing without a worker. %s", member.refusal)

    def _remove(self, member: Member) -> None:
        if member.removed.done():
            return
        member.removed.set_result(None)
        member.held.clear()
        del self._members[member.address]
        if member.is_ready:
            state = "paused" if member.is_paused else "gone"
            log.warning("The worker %s is %s; its pages go to the others.", member.address, state)


def _refusal(address: str, error: Exception) -> CrawlerError:
    """The error as the user should see it, with the worker's address."""
    if isinstance(error, NotPortable | ImportError | AttributeError):
        return UsageError(f"--cluster: the worker {address} cannot load the client or analyzer: {error}")
    if isinstance(error, CrawlerError) and address in str(error):
        return error
    kind = UsageError if isinstance(error, UsageError) else CrawlerError
    return kind(f"on the worker {address}: {error}")
