"""Why a request failed, in our own words: aiohttp's may quote the proxy's password or the site's bytes."""

import os
import re
import socket

import aiohttp
from aiohttp.http import HttpProcessingError
from aiohttp.streams import EofStream

from crawler.errors import FetchError
from crawler.fetch.client import OUT_OF_DESCRIPTORS, out_of_descriptors, timed_out
from crawler.fetch.tls import explain_certificate, explain_handshake

# UnicodeError: a host name that IDNA refuses.
NETWORK_ERRORS = (aiohttp.ClientError, HttpProcessingError, EofStream, OSError, UnicodeError)

_BYTES_AFTER_BODY = "bytes follow the end of its body, so its Content-Length may be too small"
# From the parser's words to ours. The first that matches counts.
_PARSER_FAULTS = {
    "duplicate.*content-length": "it has two Content-Length headers",
    "can't be present with": "it has both Content-Length and Transfer-Encoding",
    "content-length": "its Content-Length is not a number",
    "chunk": "its chunks are malformed",
    "too many headers": "it has too many headers",
    "got more than": "one of its headers is too long",
    "data after": _BYTES_AFTER_BODY,
    "status|version": "it does not begin with a status line",
    "header": "one of its headers is malformed",
}


def explain(error: Exception, timeout: float) -> FetchError:
    match error:
        case TimeoutError():
            return timed_out(timeout)
        case OSError() if error.errno in OUT_OF_DESCRIPTORS:
            return out_of_descriptors()
        case aiohttp.ClientConnectorDNSError():
            # Without a descriptor, the system's resolver may say that the name does not exist.
            return (
                FetchError(f"DNS lookup of {error.host} failed", "dns") if _has_descriptor() else out_of_descriptors()
            )
        case UnicodeError():
            return FetchError("the host name is not valid", "dns")
        case aiohttp.ClientConnectorCertificateError():
            return FetchError(explain_certificate(error.certificate_error), "tls")
        case aiohttp.ClientSSLError():
            return FetchError(explain_handshake(error.os_error), "tls")
        case aiohttp.ClientHttpProxyError():
            return FetchError(f"the proxy answered {error.status}")
        case aiohttp.ClientConnectorError():
            whom = "the proxy " if isinstance(error, aiohttp.ClientProxyConnectionError) else ""
            cause = os.strerror(error.errno).lower() if error.errno else "connection refused or reset"
            return FetchError(f"cannot connect to {whom}{error.host}:{error.port}: {cause}", "refused")
        case aiohttp.ClientPayloadError():
            return FetchError("the body is cut off: the connection closed before its end")
        case HttpProcessingError():
            return invalid_reply(error, has_valid_head=False)
    return FetchError("the connection was closed without a reply")


def invalid_reply(error: HttpProcessingError, has_valid_head: bool) -> FetchError:
    """For a reply that the HTTP parser refused."""
    complaint = error.message.partition("b'")[0].partition('b"')[0].lower()  # the rest quotes the site
    if has_valid_head and "chunk" not in complaint:  # the parser took the surplus for the start of a next reply
        return FetchError(f"the reply is not valid HTTP: {_BYTES_AFTER_BODY}")
    for pattern, fault in _PARSER_FAULTS.items():
        if re.search(pattern, complaint):
            return FetchError(f"the reply is not valid HTTP: {fault}")
    return FetchError("the reply is not valid HTTP")


def _has_descriptor() -> bool:
    try:
        socket.socket().close()
    except OSError as error:
        return error.errno not in OUT_OF_DESCRIPTORS
    return True
