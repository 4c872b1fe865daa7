import asyncio
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loopback import Reply, cli
from sitemaps import A, B, C, index, urlset

import crawler
from crawler.errors import SitemapError, UsageError
from crawler.sitemap.entry import Entry


def write(path, fields_of):
    records = "".join(f"<url><loc>{loc}</loc>{fields}</url>" for loc, fields in fields_of.items())
    path.write_text(f"<urlset>{records}</urlset>", "utf-8")
    return path


def images(*names):
    return "".join(f"<image:image><image:loc>{A}/{name}</image:loc></image:image>" for name in names)


def test_command_shows_added_removed_and_changed(tmp_path):
    old = write(tmp_path / "old.xml", {B: "<lastmod>2024-05-06</lastmod><priority>0</priority>", A: ""})
    new = write(tmp_path / "new.xml", {C: "", B: "<lastmod>2024-05-07</lastmod>" + images("x")})
    done = cli("diff", old, new)
    changed = f"~ {B} (lastmod 2024-05-06 -> 2024-05-07, priority 0.0 -> none, images)"
    assert (done.returncode, done.stdout.splitlines()) == (1, [f"- {A}", changed, f"+ {C}"])
    assert done.stderr == "1 added, 1 removed, 1 changed.\n"
    first, second, _ = map(json.loads, cli("diff", old, new, "--format", "jsonl").stdout.splitlines())
    assert first == {"kind": "removed", "loc": A, "old": {"loc": A}}
    assert second["fields"] == ["lastmod", "priority", "images"]


def test_spelling_and_order_are_no_change(tmp_path):
    old = {A: "<lastmod>2024-05-06T07:00:00Z</lastmod><priority>0.50</priority>", B: images("x", "y")}
    new = {B: images("y", "x"), A: "<lastmod>2024-05-06T09:00:00+02:00</lastmod><priority>.5</priority>"}
    done = cli("diff", write(tmp_path / "old.xml", old), write(tmp_path / "new.xml", new))
    assert (done.returncode, done.stdout) == (0, "")


def test_spellings_of_a_url_are_one_url(tmp_path):
    old = {f"{A}%e6": images("%e6"), f"{B}é": "<priority>1</priority>", "https://EXAMPLE.com": "", f"{C}#1": ""}
    new = {f"{A}%E6": images("%E6"), f"{B}%C3%A9": "", "https://example.com/": "", f"{C}#2": ""}
    changes = crawler.diff(write(tmp_path / "old.xml", old), write(tmp_path / "new.xml", new))
    assert [(change.kind, change.loc, change.fields) for change in changes] == [
        ("changed", f"{B}%C3%A9", ("priority",)),
        ("removed", f"{C}#1", ()),
        ("added", f"{C}#2", ()),
    ]


def test_a_site_against_a_text_file(serve, tmp_path):
    async def collect():
        return [change async for change in crawler.diff_async(site.url, tmp_path / "urls.txt")]

    site = serve({"/sitemap.xml": Reply(urlset(A, B, B))})
    (tmp_path / "urls.txt").write_text(f"{B}\n")
    assert asyncio.run(collect()) == [crawler.Change("removed", A, Entry(A), None)]


def test_a_missing_shard_is_an_error_and_not_a_removal(tmp_path):
    (tmp_path / "sitemap.xml").write_text(index("gone.xml"))
    with pytest.raises(SitemapError, match=r"gone\.xml"):
        next(crawler.diff(write(tmp_path / "old.xml", {A: ""}), tmp_path))


def test_credentials_do_not_go_to_two_sites(serve):
    one, other = (serve({"/sitemap.xml": Reply(urlset(A))}) for _ in range(2))
    with pytest.raises(UsageError, match="two sites"):
        list(crawler.diff(one.url, other.url, auth="me:secret"))
    assert list(crawler.diff(one.url.replace("//", "//me:secret@"), other.url)) == []
    assert [{"Authorization" in hit.headers for hit in site.hits} for site in (one, other)] == [{True}, {False}]


SITEMAPS = st.dictionaries(
    st.text("ab~1", max_size=2).map(A.__add__), st.sampled_from(["", "<priority>1</priority>", images("x")])
)


@settings(max_examples=50)
@given(SITEMAPS, SITEMAPS)
def test_the_changes_turn_old_into_new(tmp_path_factory, old, new):
    folder = tmp_path_factory.getbasetemp()
    paths = write(folder / "old.xml", old), write(folder / "new.xml", new)
    before, after = ({entry.loc: entry for entry in crawler.read(path)} for path in paths)
    changes = list(crawler.diff(*paths))
    assert [change.loc for change in changes] == sorted(loc for loc in old | new if old.get(loc) != new.get(loc))
    assert all((change.old, change.new) == (before.get(change.loc), after.get(change.loc)) for change in changes)


def test_a_copy_of_the_index_alone_gets_a_warning(tmp_path):
    crawler.build([A], tmp_path)
    (tmp_path / "old.xml").write_bytes((tmp_path / "sitemap.xml").read_bytes())
    assert "sitemap-1.xml.gz, so no change in it can show" in cli("diff", "old.xml", "sitemap.xml", cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"loc,lastmod\n{A},\n", "crawler build"),
        (f"Clicks;Top pages\n3;{A}\n", "crawler build"),
        (f'[\n "{A}"]', "crawler build"),
        (f'{{"loc": "{A}"}}\n', "crawler build"),
        (f"This XML file does not appear to have any style information.\n{urlset(A)}", "a browser's view"),
    ],
)
def test_what_only_resembles_a_sitemap_is_named(tmp_path, text, cause):
    (tmp_path / "saved").write_text(text)
    with pytest.raises(SitemapError, match=cause):
        list(crawler.diff(tmp_path / "saved", tmp_path / "saved"))
