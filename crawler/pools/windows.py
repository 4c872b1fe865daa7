"""Gives a worker its socket on Windows, where a child cannot inherit one.

`socket.share` needs the id of the process that will use the socket. That is not the process that we start: the
python.exe of a virtual environment only starts the real interpreter. So the worker writes its id to its stdout, and
reads the socket from its stdin. Both are anonymous pipes, so no other process can pose as the worker.
"""

import os
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

assert sys.platform == "win32"

_PID_LABEL = b"crawler worker "  # tells our line from any that a sitecustomize.py prints


def start_with_socket(command: list[str], environment: dict[str, str]) -> tuple[subprocess.Popen[bytes], socket.socket]:
    """Starts a worker, and returns at once with our end of its socket, which closes if the worker fails to start."""
    with ExitStack() as close_on_failure:
        ours, theirs = map(close_on_failure.enter_context, socket.socketpair())
        # The pair is a TCP connection on loopback, and older Pythons do not check who made it.
        if ours.getpeername() != theirs.getsockname() or theirs.getpeername() != ours.getsockname():
            raise OSError("another program connected to the worker's socket")
        process = subprocess.Popen(
            command,
            env=environment,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            creationflags=subprocess.CREATE_NEW_PROCESS_GROUP,  # Ctrl-C is for the coordinator
        )
        close_on_failure.pop_all()
    threading.Thread(target=_send_socket, args=(process, theirs), daemon=True).start()
    return process, ours


def _send_socket(process: subprocess.Popen[bytes], end: socket.socket) -> None:
    assert process.stdin and process.stdout
    with suppress(OSError), end, process.stdin, process.stdout:
        for line in process.stdout:
            _, label, pid = line.partition(_PID_LABEL)
            if label:
                process.stdin.write(end.share(int(pid)))
                return


def receive_socket() -> socket.socket:
    """The worker's side of the exchange."""
    sys.stdout.buffer.write(_PID_LABEL + b"%d\n" % os.getpid())
    sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # nobody reads the pipe from here on
    shared = sys.stdin.buffer.read()
    if not shared:  # the coordinator has ended
        sys.exit()
    return socket.fromshare(shared)
