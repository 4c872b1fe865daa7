"""Inputs of other kinds, so that tuning does not fit only the main sites."""

import gzip
import json

from servers import docs, nginx, write_site
from tools import crawlers
from workload import DOC_SITE, LIBRARY, SMALL_PAGES, workload


@workload("Debian's python3.11-doc from nginx", *DOC_SITE)
def python(folder):
    with docs(folder, "python3.11-doc") as site:
        yield crawlers(site)


@workload("Debian's openjdk-17-doc API over TLS", *DOC_SITE)
def tls(folder):
    with docs(folder, "openjdk-17-doc", tls=True) as site:
        yield crawlers(site)


@workload("10,000 generated pages of 20 kB, gzip-encoded", *SMALL_PAGES)
def gzipped(folder):
    root = folder / "site"
    paths = write_site(root, 10_000, 20_000)
    for file in root.rglob("*.html"):  # ahead of time, or the server's compression is what gets timed
        file.with_suffix(".html.gz").write_bytes(gzip.compress(file.read_bytes(), 6))
    with nginx(folder, root, paths, "gzip_static always;") as site:
        yield crawlers(site)


@workload("5,000 generated pages of 100 kB, mostly scripts", LIBRARY)
def scripts(folder):
    root = folder / "site"
    paths = write_site(root, 5_000, 10_000)
    code = "".join(f'function f{n}(a,b){{return a<b&&b>{n}?"<div>"+a+"</div>":null}}' for n in range(750))
    data = json.dumps([{"id": n, "name": f"Item {n}", "html": "<p>In <b>stock</b></p>"} for n in range(690)])
    head, tail = f"<script>{code}</script></head>", f'<script type="application/json">{data}</script></body>'
    for file in root.rglob("*.html"):
        file.write_text(file.read_text().replace("</head>", head).replace("</body>", tail))
    with nginx(folder, root, paths) as site:
        yield crawlers(site)


@workload("30,000 generated pages of 3 kB, with a robots.txt of 200 rules", LIBRARY)
def robots(folder):
    root = folder / "site"
    paths = write_site(root, 30_000)
    allowed, banned = paths[:-100], paths[-100:]  # the last pages have no children, so nothing else is lost
    kinds = ("Disallow: /*/draft-{}/", "Disallow: /*?*filter{}=", "Disallow: /*.v{}$", "Allow: /shop/*/offer-{}")
    rules = [kind.format(n) for n in range(25) for kind in kinds] + [f"Disallow: {path}" for path in banned]
    (root / "robots.txt").write_text("\n".join(["User-agent: *", *rules, ""]))
    with nginx(folder, root, allowed) as site:
        yield crawlers(site)
