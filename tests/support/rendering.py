"""Pages with scripts, and a React application built from npm."""

import shutil
import subprocess
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import mkdtemp

import pytest
from loopback import Reply, html

APP = Path(__file__).with_name("render_app")
CACHE = APP.parents[1] / ".render_cache"
needs_browser = pytest.mark.skipif(
    not (find_spec("playwright") and shutil.which("chromium")), reason="needs playwright, and chromium on PATH"
)
_HELPERS = "const link = (href) => document.body.append(Object.assign(document.createElement('a'), {href}));"


def script(code, **reply):
    return Reply(code, type="text/javascript", **reply)


def scripted(code="", *links, head="", body="", **reply):
    """A page that links to the start and runs `code`, in which link(href) adds a link."""
    return html("/", *links, head=head, body=f"{body}<script>{_HELPERS}{code}</script>", **reply)


def build_app():
    """The folder of the application's bundles. Built once for each state of its sources."""
    built = CACHE / sha256(b"".join(file.read_bytes() for file in sorted(APP.iterdir()))).hexdigest()[:12]
    if not built.is_dir():
        CACHE.mkdir(exist_ok=True)
        work, npm = shutil.copytree(APP, Path(mkdtemp(dir=CACHE), "app")), shutil.which("npm")
        bundle = "esbuild app.jsx --bundle --minify --splitting --format=esm --jsx=automatic --outdir=dist"
        for command in ("install --no-audit --no-fund --no-update-notifier", f"exec --no -- {bundle}"):
            subprocess.run([npm, *command.split()], cwd=work, check=True, capture_output=True)
        if not built.is_dir():  # another test process may have been quicker
            (work / "dist").rename(built)
        shutil.rmtree(work.parent)
    return built


def app_site(products):
    """The application's server, and the paths that its sitemap should hold."""
    pages = {f"/{file.name}": script(file.read_bytes()) for file in build_app().iterdir()}
    for number in range(products):
        related = list(range(number * 5 + 1, min(products, number * 5 + 6)))
        pages[f"/api/{number}"] = Reply(str(related), type="application/json")
    pages["*"] = html(head='<script type="module" src="/app.js"></script>', body='<div id="root"></div>')
    return pages, {"/", "/team", "/team/sales", "/new", *(f"/products/{number}" for number in range(products))}
