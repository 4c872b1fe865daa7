"""The coordinator's end of the wire."""

import asyncio
import os
import signal
import socket
from contextlib import suppress
from itertools import count
from typing import Any

from crawler.pools.quarantine import WorkerLost
from crawler.pools.wire import HEARTBEAT, Wire
from crawler.reasons import Reason
from crawler.worker.messages import Batch, Visit

_KILL = getattr(signal, "SIGKILL", signal.SIGTERM)  # on Windows, SIGTERM cannot be caught


class WorkerHandle:
    """Stands for one worker process: sends it requests, and knows whether it is alive and answering."""

    def __init__(self) -> None:
        self.pid = 0
        self.most_connections = 1
        self.cpu_seconds = 0.0
        self.is_alive = False
        self._wire = Wire(self._receive, self._fail_pending)
        self._pending: dict[int, asyncio.Future[Any]] = {}
        self._numbers = count()
        self._silent_seconds = 0.0
        self._verdict = (Reason.TOO_COMPLEX, "parsing it takes too much time or memory")  # see parse_guard.py

    @property
    def load(self) -> int:
        """The number of batches that it is running."""
        return len(self._pending)

    async def start(self, end: socket.socket, setup: bytes) -> None:
        """Raises WorkerLost or ConnectionError if the process dies first."""
        self.is_alive = True
        await asyncio.get_running_loop().create_connection(lambda: self._wire, sock=end)
        try:
            self.pid, self.most_connections = await self._ask("setup", setup)
        except BaseException:
            self.close()
            raise

    async def visit(self, batch: Batch) -> list[Visit]:
        visits: list[Visit] = await self._ask("visit", batch)
        return visits

    def halt(self) -> None:
        self._wire.send("halt")

    def kill_if_silent(self, elapsed: float, limit: float) -> None:
        """The watchdog. A worker with work sends heartbeats, so silence means that it is blocked or stopped."""
        if not (self.is_alive and self._pending):
            return
        self._silent_seconds += elapsed
        if self._silent_seconds > limit:
            self._verdict = (Reason.UNREACHABLE, f"the worker process that visits it stops responding for {limit:g} s")
            with suppress(OSError):
                os.kill(self.pid, _KILL)

    def close(self) -> None:
        """The process ends when it sees its socket close."""
        self._wire.transport.abort()

    async def _ask(self, request: str, content: object) -> Any:
        if not self.is_alive:
            raise WorkerLost(*self._verdict)
        number = next(self._numbers)
        answer = self._pending[number] = asyncio.get_running_loop().create_future()
        self._wire.send(request, number, content)
        return await answer

    def _receive(self, message: tuple[int, Any, float]) -> None:
        number, outcome, self.cpu_seconds = message
        self._silent_seconds = 0.0
        if number == HEARTBEAT:
            return
        answer = self._pending.pop(number)
        if answer.cancelled():
            return
        if isinstance(outcome, Exception):
            answer.set_exception(outcome)
        else:
            answer.set_result(outcome)

    def _fail_pending(self) -> None:
        self.is_alive = False
        for answer in self._pending.values():
            if not answer.cancelled():
                answer.set_exception(WorkerLost(*self._verdict))
