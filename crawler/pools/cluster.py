"""`--cluster`: batches run as tasks on Dask's workers.

Each task is tied to one worker, so Dask can neither steal it nor run it again elsewhere. A batch whose worker is
lost comes back empty, and the coordinator lends it again within its limits.
"""

import asyncio
import logging
import pickle
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from pkgutil import resolve_name
from time import monotonic
from typing import Any, Self
from uuid import uuid4

from distributed import Client, Future, KilledWorker

from crawler.errors import CrawlerError, UsageError
from crawler.options.crawl import CrawlOptions
from crawler.pools.pool import NotPortable, Pool
from crawler.pools.relay import Sealed, relay
from crawler.results import Reason
from crawler.version import __version__
from crawler.worker.messages import Batch, Visit

log = logging.getLogger("crawler")
_ROLL_CALL_SECONDS = 0.25
_CONNECT_SECONDS = 10.0
_LAST_REQUEST_SECONDS = 1.0  # the site may still be at work on what a lost worker asked for
_VERSION = "crawler.version:__version__"


class Lost(Exception):
    pass


@dataclass
class Member:
    """The coordinator's view of one Dask worker."""

    address: str
    lease: str
    """The key of the task that opened the crawl there."""
    gone: asyncio.Future[object]
    held: dict[str, "Future[bytes]"] = field(default_factory=dict)  # Dask forgets a task when its future goes
    joining: asyncio.Task[None] | None = None
    ready: bool = False
    refusal: CrawlerError | None = None
    busy: int = 0


class ClusterPool(Pool):
    def __init__(self, options: CrawlOptions, setup: bytes, client: Any) -> None:
        self._address, self._patience, self._client = options.cluster, options.timeout, client
        self._opening = (setup, Path(options.ca_file).read_bytes() if options.ca_file else b"")
        self._name, self._numbers = uuid4().hex, count()
        self._members: dict[str, Member] = {}
        self._watching = asyncio.create_task(self._watch())
        self._deaths: Counter[str] = Counter()  # of the workers that held each URL
        self._gate = asyncio.Lock()

    @classmethod
    async def open(cls, options: CrawlOptions, setup: bytes) -> Self:
        pool = cls(options, setup, await _connect(options))
        try:
            await pool._wait_for_workers()
        except BaseException:
            await pool.close()
            raise
        return pool

    async def visit(self, batch: Batch) -> list[Visit]:
        was_held_up = self._gate.locked()
        async with self._gate:
            if was_held_up or not self._ready():
                await self._wait_for_workers()
                return []  # to be lent again, or all that waited would start at once, whatever the rate
            if self._deaths and any(self._deaths[url] > 1 for url in batch.urls):
                return await self._visit_alone(batch)
        try:
            return await self._visit(batch)
        except Lost:
            self._deaths.update(batch.urls)
            return []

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
        await _disconnect(self._client)  # first, so that they end even if Dask has swallowed the cancellation
        await asyncio.gather(*tasks, return_exceptions=True)

    def _ready(self) -> list[Member]:
        return [member for member in self._members.values() if member.ready]

    async def _wait_for_workers(self) -> None:
        while not self._ready():
            self.tend(0)
            await asyncio.sleep(0.01)

    async def _visit(self, batch: Batch) -> list[Visit]:
        member = min(self._ready(), key=lambda member: member.busy)
        member.busy += 1
        try:
            visits: list[Visit] = await self._outcome(member, self._submit(member, "visit", batch))
        except Lost:
            await asyncio.sleep(_LAST_REQUEST_SECONDS)
            raise
        finally:
            member.busy -= 1
        return visits

    async def _visit_alone(self, batch: Batch) -> list[Visit]:
        """One URL while the cluster does nothing else, to find the page that kills workers."""
        while any(member.busy for member in self._members.values()) or not self._ready():
            await asyncio.sleep(0.01)
        url = batch.urls[0]
        del self._deaths[url]
        try:
            return await self._visit(batch._replace(urls=[url]))
        except Lost:
            return [Visit.failure(Reason.TOO_COMPLEX, "each worker that visits it dies")]

    def _submit(self, member: Member, action: str, content: object) -> "Future[bytes]":
        key = member.lease if action == "open" else self._key(action)
        message = Sealed(key, action, member.lease, content)
        task: Future[bytes] = self._client.submit(relay, message, key=key, workers=[member.address])
        return task

    def _key(self, action: str) -> str:
        return f"crawler_{action}-{self._name}-{next(self._numbers)}"

    async def _outcome(self, member: Member, task: "Future[bytes]") -> Any:
        answer = asyncio.create_task(self._gather(task))  # never cancelled: Dask would leave tasks of its own behind
        await asyncio.wait((answer, member.gone), return_when=asyncio.FIRST_COMPLETED)
        outcome = answer.result() if answer.done() else None
        if isinstance(outcome, Exception):
            raise outcome
        if outcome is None:
            task.release()  # type: ignore[no-untyped-call]
            self._dismiss(member)
            raise Lost
        return outcome

    async def _gather(self, task: "Future[bytes]") -> object:
        try:
            return pickle.loads(await self._client.gather(task))
        except Exception as error:
            is_lost = task.status != "error" or isinstance(error, KilledWorker)
            return None if is_lost else CrawlerError(f"--cluster: a worker cannot run our tasks: {error}")

    async def _watch(self) -> None:
        """Follows the workers as they come and go. Ends only with the error that ends the crawl."""
        staffed_at, warned = monotonic(), False
        while True:
            await self._call_the_roll()
            members = self._members.values()
            if any(not member.refusal for member in members):
                staffed_at, warned = monotonic(), False
            elif refusal := next((member.refusal for member in members), None):
                raise refusal
            elif monotonic() - staffed_at > self._patience:
                raise CrawlerError(
                    f"--cluster: {self._address} has no workers; start some: dask worker {self._address}"
                )
            elif not warned:
                warned = True
                log.warning("%s has no workers; waiting %g s for one.", self._address, self._patience)
            await asyncio.sleep(_ROLL_CALL_SECONDS)

    async def _call_the_roll(self) -> None:
        try:
            async with asyncio.timeout(max(self._patience, _CONNECT_SECONDS)):
                present = await self._client.nthreads()
        except Exception:  # Dask has many ways to say so
            raise CrawlerError(f"--cluster: lost the scheduler at {self._address}") from None
        for member in list(self._members.values()):
            if member.address not in present:
                self._dismiss(member)
        for address in present.keys() - self._members.keys():
            member = Member(address, self._key("open"), asyncio.get_running_loop().create_future())
            member.joining = asyncio.create_task(self._join(member))
            self._members[address] = member

    async def _join(self, member: Member) -> None:
        address = member.address
        try:
            versions = await self._client.run(resolve_name, _VERSION, workers=[address], on_error="return")
            if isinstance(version := versions.get(address, Lost()), Lost | OSError):
                raise Lost
            _check_version(f"the worker {address}", version)
            member.held["open"] = self._submit(member, "open", self._opening)
            member.ready = await self._outcome(member, member.held["open"])
        except Lost:
            self._dismiss(member)
        except Exception as error:
            member.refusal = _refusal(address, error)
            if any(not other.refusal for other in self._members.values()):
                log.warning("Doing without a worker. %s", member.refusal)

    def _dismiss(self, member: Member) -> None:
        if not member.gone.done():
            member.gone.set_result(None)
            member.held.clear()
            del self._members[member.address]
            if member.ready:
                log.warning("The worker %s is gone; its pages go to the others.", member.address)


async def _connect(options: CrawlOptions) -> Any:
    address, client, seconds = options.cluster, None, min(options.timeout, _CONNECT_SECONDS)
    try:
        client = Client(address, asynchronous=True, set_as_default=False, timeout=seconds)  # type: ignore[no-untyped-call]
        async with asyncio.timeout(2 * seconds):  # Dask waits for ever on a port that accepts and says nothing
            await client
        try:
            version = await client.run_on_scheduler(resolve_name, _VERSION)  # type: ignore[no-untyped-call]
        except ImportError as error:
            version = error
        _check_version("the scheduler", version)
    except BaseException as error:
        if client:
            await _disconnect(client)
        if isinstance(error, CrawlerError) or not isinstance(error, Exception):
            raise
        if isinstance(error, OSError):
            raise CrawlerError(f"--cluster: no Dask scheduler answers at {address}") from None
        raise UsageError(f"--cluster: cannot use {address}: {str(error).splitlines()[0]}") from None
    return client


async def _disconnect(client: Any) -> None:
    with suppress(OSError):
        async with asyncio.timeout(_CONNECT_SECONDS):
            await client.close()


def _check_version(who: str, version: object) -> None:
    if version != __version__:
        has = f"crawler {version}" if isinstance(version, str) else "no crawler"
        raise CrawlerError(f"--cluster: {who} has {has}; install {__version__} there, as here")


def _refusal(address: str, error: Exception) -> CrawlerError:
    if isinstance(error, NotPortable | ImportError | AttributeError):
        return UsageError(f"--cluster: the worker {address} cannot load the client or analyzer: {error}")
    if isinstance(error, CrawlerError) and address in str(error):
        return error
    return (UsageError if isinstance(error, UsageError) else CrawlerError)(f"on the worker {address}: {error}")
