"""Runs every example in the manual, against a loopback site in place of example.com."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from crawls import leaves
from loopback import Reply, html, plain

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
URLS = "".join(f"<url><loc>{{origin}}{path}</loc></url>" for path in ("/", "/about", "/blog/", "/blog/first"))
SITE = {
    "/robots.txt": plain("Sitemap: {origin}/sitemap.xml"),
    "/sitemap.xml": Reply(
        f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{URLS}</urlset>', type="text/xml"
    ),
    "/": html("/about", "/blog/"),
    "/blog/": html("first"),
    **leaves("/about", "/blog/first"),
}


def examples(page):
    blocks = re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in blocks if "-m venv" not in code]  # CI runs the set-up commands


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples(serve, tmp_path, page):
    if page.stem == "render":
        pytest.importorskip("playwright")
    site = serve(SITE)
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    env |= {"http_proxy": "http://127.0.0.1:9", "https_proxy": "http://127.0.0.1:9", "no_proxy": "127.0.0.1,localhost"}
    for language, code in examples(page):
        program = [sys.executable, "-c"] if language == "python" else ["bash", "-euc"]
        argv = [*program, code.replace("https://example.com", site.origin)]
        result = subprocess.run(argv, cwd=tmp_path, env=env, capture_output=True, text=True, check=False)
        assert (result.returncode, "Traceback" in result.stderr) == (0, False), code + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall("#+ (.*)", target.read_text("utf-8"))
            ]


def test_the_way_to_a_shard_names_functions_that_exist():
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    steps = re.findall(r"^\| \d+ \| `(.+?)` \| (.+?) \|", page, re.MULTILINE)
    assert 0 < len(steps) <= 8
    for file, functions in steps:
        source = (ROOT / "crawler" / file).read_text("utf-8")
        assert [name for name in re.findall(r"`(\w+)`", functions) if f"def {name}(" not in source] == []


@pytest.mark.parametrize(("typed", "offer"), [("crawl --max-p", "plain,--max-pages"), ("check si", "file,si")])
def test_shell_completion(typed, offer):
    env = os.environ | {"_CRAWLER_COMPLETE": "bash_complete", "COMP_WORDS": f"crawler {typed}", "COMP_CWORD": "2"}
    result = subprocess.run([sys.executable, "-m", "crawler"], env=env, capture_output=True, text=True, check=True)
    assert result.stdout.split() == [offer]
