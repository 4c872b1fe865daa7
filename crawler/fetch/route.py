"""How to reach one origin: its proxy, its TLS settings, and the headers that it may see."""

import socket
import ssl
from base64 import b64encode
from collections.abc import Iterable
from urllib.request import getproxies, proxy_bypass

from aiohttp import ThreadedResolver
from aiohttp.abc import ResolveResult
from multidict import CIMultiDict
from yarl import URL

from crawler.errors import UsageError
from crawler.fetch.tls import tls_context
from crawler.options.connection import ConnectionOptions
from crawler.urls import same_site


class Route:
    """All that is the same for every request to one origin."""

    def __init__(self, origin: str, options: ConnectionOptions, site: str) -> None:
        self.origin = origin
        self.url = URL(origin, encoded=True)
        self.tls: ssl.SSLContext | bool = True
        self.proxy_headers: CIMultiDict[str] = CIMultiDict()
        self.headers = CIMultiDict(
            {
                "Host": origin.partition("://")[2],
                "User-Agent": options.user_agent,
                "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
                "Accept-Encoding": "gzip, deflate, br",
            }
        )
        if same_site(site, origin + "/"):
            self._add_credentials(options)
        self.proxy = proxy = _proxy_for(self.url, options)
        if proxy and proxy.user:
            self.proxy_headers["Proxy-Authorization"] = _basic(f"{proxy.user}:{proxy.password or ''}")
            self.proxy = proxy.with_user(None)
        if "https" in (self.url.scheme, proxy and proxy.scheme):
            self.tls = tls_context(options.ca_file, options.insecure)
        # Without a tunnel the proxy reads our request, and needs the whole URL in it.
        forwarded = proxy is not None and self.url.scheme == "http"
        self.target_start = 0 if forwarded else len(origin)
        if forwarded:
            self.headers.update(self.proxy_headers)
        self.header_block = header_block(self.headers.items())

    def _add_credentials(self, options: ConnectionOptions) -> None:
        if options.auth:
            self.headers["Authorization"] = _basic(options.auth)
        pairs = [line.split(":", 1) for line in options.header]
        self.headers.update([(name, value.strip()) for name, value in pairs])
        if options.cookie:
            self.headers["Cookie"] = "; ".join([*self.headers.getall("Cookie", []), *options.cookie])

    def header_block_with(self, extra: Iterable[tuple[str, str]]) -> str:
        headers = self.headers.copy()
        for name, value in extra:
            is_second_cookie = name.lower() == "cookie" and name in headers
            headers[name] = f"{headers[name]}; {value}" if is_second_cookie else value
        return header_block(headers.items())


def header_block(headers: Iterable[tuple[str, str]]) -> str:
    # Validators and cookies come from the site; one with a line break must not start a header of its own.
    return "".join(f"{name}: {value}\r\n" for name, value in headers if "\n" not in value and "\r" not in value)


class PinningResolver(ThreadedResolver):
    """The system's resolver, except for the HOST:PORT:ADDRESS pins of --resolve."""

    def __init__(self, pins: Iterable[str]) -> None:
        super().__init__()
        parts = (pin.split(":", 2) for pin in pins)
        self._pins = {(host, int(port)): address.strip("[]") for host, port, address in parts}

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        address = self._pins.get((host, port)) or self._pins.get(("*", port)) or host
        return [{**found, "hostname": host} for found in await super().resolve(address, port, family)]


def _proxy_for(url: URL, options: ConnectionOptions) -> URL | None:
    address = options.proxy
    if not address and not proxy_bypass(url.raw_authority):
        address = getproxies().get(url.scheme) or getproxies().get("all")
    if not address:
        return None
    try:
        return URL(ConnectionOptions(proxy=address).proxy or "")
    except ValueError:
        raise UsageError("the proxy (--proxy or the *_proxy variables) must be http://HOST:PORT or https") from None


def _basic(user_and_password: str) -> str:
    return "Basic " + b64encode(user_and_password.encode()).decode()
