"""One kept-alive connection: it sends a request, parses the reply and watches the time."""

import asyncio
import re
from time import monotonic

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.connector import Connection
from aiohttp.http import HttpProcessingError, RawResponseMessage
from aiohttp.streams import StreamReader

MAX_HEADER_BYTES = 256 * 1024
MAX_HEADERS = 1000
_END_OF_HEAD = re.compile(rb"\r?\n\r?\n").search


class ReplyParser(ResponseHandler):
    """aiohttp's parser of replies, made to tell more about those that it refuses."""

    last_packet = b""
    _has_paused = False

    def start(self) -> None:
        self.set_response_params(
            read_until_eof=True,
            auto_decompress=False,
            max_line_size=MAX_HEADER_BYTES,
            max_field_size=MAX_HEADER_BYTES,
            max_headers=MAX_HEADERS,
        )

    def data_received(self, data: bytes) -> None:
        self.last_packet = data
        ResponseHandler.data_received(self, data)
        error = self._exception
        if error and self._payload and not self._payload.is_eof():
            self._payload.set_exception(error)  # or the body's reader would wait until the timeout

    def pause_reading(self) -> None:
        self._has_paused = True
        super().pause_reading()

    def resume_reading(self, resume_parser: bool = True) -> None:
        """aiohttp resumes twice for each reply, paused or not, which costs a tenth of a small page's request."""
        if self._has_paused:
            super().resume_reading(resume_parser)

    async def refused_head(self) -> RawResponseMessage | None:
        """The status and headers of a refused reply, if its fault lay after them. aiohttp drops the whole packet."""
        end = _END_OF_HEAD(self.last_packet)
        if not end:
            return None
        parser = ReplyParser(self._loop)
        parser.start()
        parser.data_received(self.last_packet[: end.end()])
        parser.connection_lost(None)
        try:
            head, _ = await parser.read()
        except HttpProcessingError, aiohttp.ClientError:
            return None
        return head if head.code >= 200 else None  # an interim reply says nothing about the one after it


class KeptConnection:
    """A connection that serves one request after another. `body` is that of the current reply, once it has begun."""

    __slots__ = ("_alarm", "_connection", "_deadline", "_timeout", "body", "parser")

    def __init__(self, connection: Connection, timeout: float) -> None:
        assert isinstance(connection.protocol, ReplyParser)
        self._connection, self._timeout = connection, timeout
        self._alarm: asyncio.TimerHandle | None = None
        self._deadline: float | None = None
        self.body: StreamReader | None = None
        self.parser = connection.protocol
        self.parser.start()

    def is_reusable(self) -> bool:
        return self.parser.is_connected() and not self.parser.should_close

    def send(self, request: bytes) -> None:
        self.body = None
        transport = self.parser.transport
        if transport is None or transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        transport.write(request)

    def start_clock(self) -> None:
        """One timer serves many requests: setting and cancelling one for each would cost a tenth of the request."""
        self._deadline = monotonic() + self._timeout
        if self._alarm is None:
            self._check_clock()

    def stop_clock(self) -> None:
        self._deadline = None

    def close(self) -> None:
        if self._alarm:
            self._alarm.cancel()
        self._connection.close()

    def abort(self) -> None:
        """Closes at once, in the middle of a reply."""
        self.parser.abort()
        self.close()

    def _check_clock(self) -> None:
        self._alarm = None
        if self._deadline is None:
            return
        seconds_left = self._deadline - monotonic()
        if seconds_left > 0:
            self._alarm = asyncio.get_running_loop().call_later(seconds_left, self._check_clock)
        elif self.body is None:
            self.parser.set_exception(TimeoutError())
        else:
            self.body.set_exception(TimeoutError())
