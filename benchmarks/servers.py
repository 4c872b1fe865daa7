"""The sites that workloads crawl, all on loopback."""

import json
import os
import socket
import subprocess
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from install import Package, need
from reachable import listed_paths

from crawler.generated.server import serving
from crawler.generated.shop import Shop
from crawler.generated.site import Site
from crawler.options.bench import SiteOptions

DOCS = {
    "openjdk-17-doc": "/usr/share/doc/openjdk-17-doc/api",
    "rust-doc": "/usr/share/doc/rust-doc/html",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "python3.11-doc": "/usr/share/doc/python3.11/html",
}

NGINX_CONF = """
daemon off;
{user}
worker_processes auto;
pid nginx.pid;
error_log error.log crit;
events {{ worker_connections 4096; }}
http {{
    include /etc/nginx/mime.types;
    access_log off;
    sendfile on;
    tcp_nopush on;
    keepalive_requests 1000000;
    client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    {shared}
    server {{ listen 127.0.0.1:{port} backlog=4096 {ssl}; root "{root}"; {settings} }}
}}
"""


@dataclass
class Served:
    """A site that is being served."""

    origin: str
    mismatch: Callable[[Iterable[str]], str | None]
    """How a sitemap's URLs differ from the right ones; None if they do not."""
    ca_file: Path | None = None

    @property
    def url(self) -> str:
        return self.origin + "/"


def exactly(origin: str, paths: Iterable[str]) -> Callable[[Iterable[str]], str | None]:
    expected = {origin + path for path in paths}

    def mismatch(urls: Iterable[str]) -> str | None:
        listed = list(urls)
        faults = {"missing": expected.difference(listed), "extra": set(listed) - expected}
        said = [f"{len(some):,} {kind}, such as {' '.join(sorted(some)[:3])}" for kind, some in faults.items() if some]
        return "; ".join(said) or ("some URLs are listed twice" if len(listed) > len(expected) else None)

    return mismatch


@contextmanager
def generated(**shape: Any) -> Iterator[Served]:
    """The site of `crawler bench`, from its own server."""
    options = SiteOptions(**shape)
    with serving(options) as origin:
        yield Served(origin, partial(Site(options.pages, options.page_size, options.links).mismatch, origin))


@contextmanager
def shop(products: int, **delays: int) -> Iterator[tuple[Served, Callable[[], None]]]:
    """The generated shop, and a function that lets a night pass in it."""
    twin = Shop(products)  # it changes as the server's does, and so knows the right URLs

    def pass_night() -> None:
        twin.pass_night()
        _ask(origin, "/-/night")

    with serving(SiteOptions(pages=products, **delays), shop=True) as origin:
        yield Served(origin, lambda urls: exactly(origin, twin.paths())(urls)), pass_night


def backend_figures(site: Served) -> dict[str, float]:
    """The `requests` to a generated site since the last call, and their `mean_wait` for its backend."""
    return _ask(site.origin, "/-/figures")


def _ask(origin: str, path: str) -> Any:
    with closing(HTTPConnection(origin.removeprefix("http://"))) as connection:
        connection.request("GET", path)
        return json.load(connection.getresponse())


def write_site(root: Path, pages: int, page_size: int = 3_000) -> list[str]:
    """The site of `crawler bench` as files. Returns the paths of its URLs."""
    site = Site(pages, page_size, SiteOptions.links)
    for number in range(pages):
        file = root / (site.path(number)[1:] or "index.html")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(site.html(number))
    return [site.path(number) for number in range(pages)]


def doc_paths(package: str) -> list[str]:
    need(Package("apt", package))
    return listed_paths(Path(DOCS[package]))


def docs(folder: Path, package: str, **how: Any) -> AbstractContextManager[Served]:
    """One of Debian's documentation sites."""
    return nginx(folder, Path(DOCS[package]), doc_paths(package), **how)


@contextmanager
def nginx(
    folder: Path, root: Path, paths: Iterable[str], settings: str = "", shared: str = "", tls: bool = False
) -> Iterator[Served]:
    """Serves `root`, whose sitemap should hold `paths`.

    `settings` go into the server block and `shared` into the http block; the files they name are in `folder`.
    """
    need(Package("apt", "nginx-light"))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    if tls:
        _make_certificates(folder)
        settings += "ssl_certificate site.pem; ssl_certificate_key site.key; ssl_protocols TLSv1.2 TLSv1.3;"
    user = "user root;" * (os.geteuid() == 0)  # or its workers could not read our private folder
    conf = folder / "nginx.conf"
    conf.write_text(
        NGINX_CONF.format(user=user, settings=settings, shared=shared, port=port, ssl="ssl" * tls, root=root)
    )
    with subprocess.Popen(["/usr/sbin/nginx", "-p", folder, "-c", conf]) as process:
        try:
            while not (folder / "nginx.pid").exists():  # written once the port is its own
                if process.poll() is not None:
                    raise subprocess.CalledProcessError(process.returncode, "nginx")
                time.sleep(0.01)
            origin = f"{'https' if tls else 'http'}://127.0.0.1:{port}"
            yield Served(origin, exactly(origin, paths), folder / "ca.pem" if tls else None)
        finally:
            process.terminate()


def _make_certificates(folder: Path) -> None:
    need(Package("apt", "openssl"))
    new = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
    for rest in (
        "-subj /CN=benchmarks -keyout ca.key -out ca.pem -addext keyUsage=keyCertSign",
        "-subj /CN=127.0.0.1 -keyout site.key -out site.pem -CA ca.pem -CAkey ca.key"
        " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    ):
        subprocess.run(f"{new} {rest}".split(), cwd=folder, capture_output=True, check=True)
