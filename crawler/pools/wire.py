"""Pickled messages between the coordinator and its own child processes, over a private socket."""

import asyncio
import pickle
from collections.abc import Callable
from typing import Any, cast


class Wire(asyncio.Protocol):
    def __init__(self, on_message: Callable[[Any], None], on_close: Callable[[], None]) -> None:
        self._on_message, self._on_close = on_message, on_close
        self._received = bytearray()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)

    def send(self, *message: Any) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if not self.transport.is_closing():
            self.transport.write(len(data).to_bytes(8) + data)

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= 8 and len(received) >= (end := 8 + int.from_bytes(received[:8])):
            message = pickle.loads(received[8:end])
            del received[:end]
            self._on_message(message)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_close()
