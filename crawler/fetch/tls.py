"""Which certificates and ciphers are accepted, and what to tell the user when a server's are not."""

import os
import ssl
import sys
from functools import cache

lazy import truststore

from crawler.errors import UsageError
from crawler.fetch.client import OUT_OF_DESCRIPTORS

_MISSING_ISSUER = (
    "the server does not send its intermediate certificate, or a private CA signed it. "
    "Have the server send its full chain, or give the missing CA certificate with --ca-file"
)
_SKIP_THE_CHECK = "--insecure skips the check"
# By OpenSSL's verification code.
_CERTIFICATE_FAULTS = {
    2: _MISSING_ISSUER,
    9: f"it is not valid yet. Check this machine's clock; {_SKIP_THE_CHECK}",
    10: f"it has expired. Renew it; {_SKIP_THE_CHECK}",
    18: "it is self-signed. To trust it, give it with --ca-file",
    19: "a private CA signed it. To trust that CA, give its certificate with --ca-file",
    20: _MISSING_ISSUER,
    21: _MISSING_ISSUER,
    62: f"it is for another host name. Use a name that it covers; {_SKIP_THE_CHECK}",
    64: f"it does not cover this IP address. Use its host name, with --resolve if need be; {_SKIP_THE_CHECK}",
}
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "PACKET_LENGTH_TOO_LONG", "UNKNOWN_PROTOCOL")


@cache
def tls_context(ca_file: str | None, insecure: bool) -> ssl.SSLContext:
    """One for each process, since loading the CA certificates takes as long as many requests."""
    context = _accepting_anything() if insecure else _verifying(ca_file)
    context.set_alpn_protocols(["http/1.1"])
    return context


def explain_certificate(error: Exception) -> str:
    fault = _CERTIFICATE_FAULTS.get(getattr(error, "verify_code", 0))
    if fault is None:
        cause = getattr(error, "verify_message", "it could not be verified").rstrip(".")
        fault = f"{cause}. Give a private CA or a missing intermediate certificate with --ca-file; {_SKIP_THE_CHECK}"
    return f"TLS certificate not trusted: {fault}"


def explain_handshake(error: OSError) -> str:
    reason = getattr(error, "reason", None) or "no reason given"
    if reason in _NOT_TLS:
        return "TLS handshake failed: the server does not speak TLS on this port. Try http://"
    cause = reason.lower().replace("_", " ")
    return f"TLS handshake failed: {cause}. If the server has only old ciphers or protocols, --insecure accepts them"


def _verifying(ca_file: str | None) -> ssl.SSLContext:
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if _needs_truststore() else ssl.create_default_context()
    # As in curl: a CA need not have the extensions that `openssl req -x509` leaves out,
    # and need not be a root.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if ca_file:
        _add_ca_file(context, ca_file)
    return context


def _needs_truststore() -> bool:
    """Whether the system's CA certificates lie where OpenSSL does not look.

    Elsewhere truststore would give the same trust, but load all certificates again for each connection.
    """
    if os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR"):
        return False  # the user's choice replaces the system's
    paths = ssl.get_default_verify_paths()
    return sys.platform in ("darwin", "win32") or not (paths.cafile or paths.capath)


def _add_ca_file(context: ssl.SSLContext, ca_file: str) -> None:
    try:
        context.load_verify_locations(ca_file)
    except ssl.SSLError:
        raise UsageError(f"--ca-file: {ca_file} holds no PEM certificate") from None
    except OSError as error:
        if error.errno in OUT_OF_DESCRIPTORS:
            raise
        raise UsageError(f"--ca-file: cannot read {ca_file}: {error.strerror}") from None


def _accepting_anything() -> ssl.SSLContext:
    """Without a verified certificate, strong ciphers keep nobody out. So old servers are reached too."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    context.minimum_version = ssl.TLSVersion.MINIMUM_SUPPORTED
    context.options |= ssl.OP_LEGACY_SERVER_CONNECT
    context.set_ciphers("ALL:!aNULL:@SECLEVEL=0")
    return context
