"""Pickled messages between the coordinator and its own child processes, over a private socket.

The coordinator sends ("setup", number, pickled Setup), ("visit", number, Batch) or ("halt",). The worker answers a
numbered request with (number, result or exception, its CPU seconds so far).
"""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any, cast

HEARTBEAT = -1  # the number of a reply that answers no request
_HEADER = 8  # bytes that give the length of the pickle after them


class Wire(asyncio.Protocol):
    """Either end of the socket."""

    def __init__(self, on_message: Callable[[Any], None], on_close: Callable[[], None]) -> None:
        self._on_message, self._on_close = on_message, on_close
        self._received = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, *message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if not self.transport.is_closing():
            self.transport.write(len(data).to_bytes(_HEADER) + data)

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= _HEADER:
            end = _HEADER + int.from_bytes(received[:_HEADER])
            if len(received) < end:
                break
            message = pickle.loads(received[_HEADER:end])
            del received[:end]
            self._on_message(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_close()
