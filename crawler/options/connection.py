"""How to reach a site. Shared by every command that makes requests."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
lazy from ipaddress import ip_address

from crawler.options.base import OptionSet, option, positive, text
from crawler.version import __version__

GROUP = "Connection"


def _one_line(value: Any) -> str:
    # The value is left out of these messages: it may be a credential.
    if not isinstance(value, str) or not value.isprintable() or not value.strip():
        raise ValueError("expected one line of text")
    return value.strip()


def _pair(separator: str, name_pattern: str, shape: str) -> Any:
    def parse(value: Any) -> str:
        line = separator.join(map(str, value)) if isinstance(value, tuple | list) else value
        if not isinstance(line, str) or not line.isprintable() or not re.match(f"{name_pattern}{separator}", line):
            raise ValueError(f"expected {shape} on one line")
        return line

    return parse


def _header(value: Any) -> str:
    line: str = _pair(":", r"[\w!#$%&'*+.^`|~-]+", "'Name: value'")(value)
    if line.lower().startswith(("content-length:", "transfer-encoding:")):
        raise ValueError("a request without a body cannot have this header")
    return line


def _proxy(value: Any) -> str:
    address = _one_line(value)
    address = address if "://" in address else f"http://{address}"
    if not re.fullmatch(r"https?://(.*@)?(\[[0-9a-f:]+\]|[\w.-]+)(:\d{1,5})?/?", address, re.IGNORECASE):
        raise ValueError("expected http://HOST:PORT or https://HOST:PORT")
    return address


def _file(value: Any) -> str:
    if not Path(text(value)).is_file():
        raise ValueError(f"no such file: {value}")
    return text(value)


def _pin(value: Any) -> str:
    found = re.fullmatch(r"[^:]+:\d+:\[?([^\]]+)\]?", text(value))
    if not found:
        raise ValueError(f"expected HOST:PORT:ADDRESS, not {value!r}")
    ip_address(found[1])
    return text(value).lower()


@dataclass
class ConnectionOptions(OptionSet):
    """The options of every request: time limit, identity, credentials, proxy and TLS."""

    timeout: float = option(30.0, "Seconds for one request, body included.", GROUP, "SECONDS", positive)
    user_agent: str = option(
        f"crawler/{__version__} (sitemap generator)",
        "User-Agent header; also picks the rules in robots.txt.", GROUP, "TEXT", _one_line,
    )  # fmt: skip
    auth: str | None = option(
        None, "Basic authentication, sent to the site only.", GROUP, "USER:PASSWORD",
        _pair(":", "[^:]*", "USER:PASSWORD"), envvar="CRAWLER_AUTH", secret=True,
    )  # fmt: skip
    header: tuple[str, ...] = option(
        (), "Extra header, sent to the site only.", GROUP, "'NAME: VALUE'", _header, short="-H", secret=True
    )
    cookie: tuple[str, ...] = option(
        (), "Cookie, sent to the site only.", GROUP, "NAME=VALUE", _pair("=", r"[^=\s]+", "NAME=VALUE"), secret=True
    )
    proxy: str | None = option(
        None, "HTTP proxy; otherwise http_proxy, https_proxy and no_proxy apply.", GROUP, "URL", _proxy, secret=True
    )
    ca_file: str | None = option(None, "Also trust the CA certificates in this PEM file.", GROUP, "FILE", _file)
    insecure: bool = option(False, "Do not verify TLS certificates, and accept old ciphers.", GROUP)
    resolve: tuple[str, ...] = option((), "Connect to ADDRESS for HOST:PORT.", GROUP, "HOST:PORT:ADDRESS", _pin)
