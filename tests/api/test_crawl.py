import asyncio
import os
import signal
import subprocess
import sys
from collections import Counter
from contextlib import aclosing, closing, suppress

import psutil
import pytest
from analyzers import Faulty, Headings
from crawls import leaves, locs_in, tree
from loopback import Reply, html

import crawler


def workers():
    children = (child.as_dict(["cmdline", "pid"]) for child in psutil.Process().children(recursive=True))
    with suppress(psutil.NoSuchProcess):
        return [child for child in children if "pools.child" in " ".join(child["cmdline"] or ["pools.child"])]
    return workers()


def test_same_set_and_bytes_with_any_number_of_processes(serve, crawl, tmp_path):
    site, results = serve(tree(300)), set()
    for processes in (0, 1, 3, None):
        assert len(crawl(site, processes=processes, sort=True, urls_per_shard=100).listed) == 300
        results.add(tuple(file.read_bytes() for file in sorted((tmp_path / "out").iterdir())))
    assert len(results) == 1
    assert not workers()


def test_awaitable_twice_in_a_running_loop_and_leaves_the_process_alone(serve, tmp_path):
    site, seen = serve(tree(20)), set()

    def look(event=None):
        with closing(asyncio.new_event_loop()) as default_loop:
            seen.add((*map(signal.getsignal, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)), type(default_loop)))

    async def twice():
        return [(await crawler.crawl_async(site.url, tmp_path)).listed for _ in range(2)]

    assert asyncio.run(twice()) == [20, 20]
    look()
    crawler.crawl(site.url, tmp_path, on={crawler.PageCrawled: look})
    assert len(seen) == 1


@pytest.mark.parametrize("name", ["crawl", "audit", "links"])
def test_a_blocking_call_in_a_running_loop_names_the_call_to_use(name, serve):
    async def call():
        list(getattr(crawler, name)(serve({}).url))

    with pytest.raises(crawler.UsageError, match=f"crawler.{name} blocks, .* use crawler.{name}_async instead"):
        asyncio.run(call())
    assert not workers()


def test_pages_streams_and_leaving_cleans_up(serve):
    site = serve(tree(3000))

    async def first_pages(closes):
        if closes:
            async with aclosing(crawler.pages(site.url)) as pages:
                return await anext(pages)
        async for page in crawler.pages(site.url):  # noqa: B007
            break
        while workers():
            await asyncio.sleep(0.01)
        return page

    for closes in (True, False):
        assert asyncio.run(first_pages(closes)).links[0] == site.url + "1"
        assert not workers()
    assert "/2999" not in site.counts


def test_events_with_plain_and_async_handlers(serve, tmp_path):
    site = serve({"/": html("/a", "/blank", "/pic", "/gone"), "/blank": Reply(), "/pic": Reply("x", type="image/png")})
    site.pages |= leaves("/a")
    names, links = [], []

    class Listener:
        def attach(self, events):
            for name in "Started PageCrawled Listed MissingBody WrongContentType Skipped Failed Finished".split():
                events.on(getattr(crawler, name), self.note)

        async def note(self, event):
            await asyncio.sleep(0)
            names.append(type(event).__name__)

    on = {crawler.LinkFound: lambda event: links.append((event.page.url, event.link))}
    crawler.crawl(site.url, tmp_path, extensions=[Listener()], on=on, processes=0)
    assert (names[0], names[-1]) == ("Started", "Finished")
    assert Counter(names[1:-1]) == Counter(
        PageCrawled=2, Listed=2, MissingBody=1, WrongContentType=1, Skipped=2, Failed=1
    )
    assert links == [(site.url, site.url + path) for path in ("a", "blank", "pic", "gone")]


def test_a_link_with_and_without_nofollow_is_given_once(serve):
    site = serve({"/": html("/a", body='<a rel="nofollow" href="/a"></a><a rel="nofollow" href="/b"></a>')})
    assert list(crawler.links(site.url, processes=0)) == [site.url + "a", site.url + "b"]


def test_errors_in_user_code_are_raised_and_the_old_sitemap_stands(serve, tmp_path):
    site = serve(tree(50))
    crawler.crawl(site.url, tmp_path, processes=0)
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(ZeroDivisionError):
        crawler.crawl(site.url, tmp_path, on={crawler.Listed: lambda event: 1 / (event.page.depth - 2)})
    with pytest.raises(KeyError, match="analyzer bug"):
        crawler.crawl(site.url, tmp_path, analyzer=Faulty())
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before
    assert not workers()


def test_an_analyzer_runs_in_a_worker_if_one_can_import_it(serve, crawl):
    class Local(Headings):
        pass

    site = serve(leaves("/"))
    for analyzer, is_here in [(Headings(), False), (Local(), True)]:
        pid, text = crawl(site, analyzer=analyzer, processes=None).pages["/"].data
        assert (pid == os.getpid(), text) == (is_here, "About /")


def test_own_client_from_a_script_without_a_main_guard(serve, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
import logging
import crawler
# -X dev shows what was left open. It also makes asyncio log each slow step, which says only that the machine is busy.
logging.getLogger("asyncio").addFilter(lambda record: not record.getMessage().startswith("Executing "))
class Canned:
    async def fetch(self, request):
        return crawler.Response(200, {{"content-type": "text/html"}}, b'<a href="/a">a</a>')
    async def close(self):
        print("closed")
own = crawler.crawl("site.test", "own", client=Canned())
print(own.listed, crawler.crawl("{serve(tree(5)).url}", processes=2).listed)
""")
    result = subprocess.run(
        [sys.executable, "-X", "dev", script], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert (result.stdout, result.stderr) == ("closed\n2 5\n", "")
    assert sorted(locs_in(tmp_path / "own")) == ["https://site.test/", "https://site.test/a"]


def test_unknown_option_gets_a_suggestion():
    with pytest.raises(crawler.UsageError, match="did you mean 'max_pages'"):
        crawler.crawl("http://127.0.0.1:9/", max_page=3)


def test_every_public_name_loads():
    public = {name for name in dir(crawler) if not name.startswith("_") and callable(getattr(crawler, name))}
    assert public == set(crawler.__all__)
    assert [getattr(crawler, name).__name__ for name in crawler.__all__] == crawler.__all__
    assert not hasattr(crawler, "nothing")
