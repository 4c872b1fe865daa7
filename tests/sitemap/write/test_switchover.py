import errno
import itertools
import os
import shutil
import sys
from datetime import UTC, datetime
from pathlib import Path

import pytest
from sitemaps import SITE, pages, snapshot, texts, write

from crawler import Entry, OutputError
from crawler.sitemap.write import switchover

OLD = pages(7) + pages(2, "gone/")
NEW = pages(2) + pages(7)[:1:-1] + pages(3, "blog/")  # the first shard stays, and the other URLs change shards
OLD_OPTIONS = {"urls_per_shard": 2, "section": "gone=/gone/*"}
NEW_OPTIONS = {"urls_per_shard": 2, "section": "blog=/blog/*", "force": True}


def listed(folder):
    names = [url.rpartition("/")[2] for url in texts(folder / "sitemap.xml")]
    return sorted(loc for name in names for loc in texts(folder / name))


def locs(entries):
    return sorted(entry.loc for entry in entries)


def inject(monkeypatch, fault, step, has_links):
    """Calls `fault` in place of every change to the disk from number `step` on."""
    steps = itertools.count()

    def counted(real):
        return lambda *args, **how: fault() if next(steps) >= step else real(*args, **how)

    def no_link(*args):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(os, "link", counted(os.link if has_links else no_link))
    for name in ("replace", "fsync"):
        monkeypatch.setattr(os, name, counted(getattr(os, name)))
    return counted


def killed_at(step, has_links, folder):
    """False if the run ended before that step."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, 9)
        return status == 9
    try:
        patch = pytest.MonkeyPatch()
        counted = inject(patch, lambda: os._exit(9), step, has_links)
        patch.setattr(Path, "unlink", counted(Path.unlink))
        write(NEW, folder, **NEW_OPTIONS)
        os._exit(0)
    finally:
        os._exit(1)


def disk_full_at(step, has_links, folder):
    def refuse():
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(folder)
    with pytest.MonkeyPatch.context() as patch:
        inject(patch, refuse, step, has_links)
        try:
            write(NEW, folder, **NEW_OPTIONS)
        except OutputError as error:
            assert str(error).startswith(f"cannot write to {folder}: No space left on device")
            assert "the new sitemap is whole" in str(error) or snapshot(folder) == before
            return True
    return False


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize("has_links", [True, False])
@pytest.mark.parametrize("fails_at", [killed_at, disk_full_at])
def test_the_index_names_one_whole_set_whichever_step_fails(tmp_path, monkeypatch, fails_at, has_links):
    monkeypatch.setattr(os, "fsync", lambda file: None)  # no power is cut here, and it is slow
    outcomes = set()
    for step in itertools.count():
        folder = tmp_path / str(step)
        write(OLD, folder, **OLD_OPTIONS)
        if not fails_at(step, has_links, folder):
            break
        assert listed(folder) in (locs(OLD), locs(NEW))
        outcomes.add(listed(folder) == locs(NEW))

        again = shutil.copytree(folder, tmp_path / f"{step} again")
        killed_at(step, has_links, again)
        assert listed(again) in (locs(OLD), locs(NEW))
        for each in (folder, again):
            write(pages(7), each, force=True)
            assert (listed(each), set(snapshot(each))) == (locs(pages(7)), {"sitemap.xml", "sitemap-1.xml.gz"})
    assert (outcomes, listed(folder)) == ({False, True}, locs(NEW))
    assert set(snapshot(folder)) == {"sitemap.xml", *(f"sitemap-{n}.xml.gz" for n in (1, 2, 3, 4, "blog-1", "blog-2"))}


def on_day(monkeypatch, day):
    class Clock(datetime):
        @classmethod
        def now(cls, zone):
            return datetime(2030, 1, day, tzinfo=UTC)

    monkeypatch.setattr(switchover, "datetime", Clock)


def test_a_shard_is_dated_by_its_last_change(tmp_path, monkeypatch):
    entries = [Entry(entry.loc, "2020-01-01") for entry in pages(10)]

    def night(day, some):
        on_day(monkeypatch, day)
        return texts(write(some, tmp_path, urls_per_shard=5, sort=True).files[0], "lastmod")

    assert night(1, entries) == []
    first = snapshot(tmp_path)
    assert (night(2, entries[::-1]), snapshot(tmp_path)) == ([], first)
    assert night(3, entries[:-1]) == ["2030-01-03T00:00:00Z"]  # a removal leaves no newer entry behind
    third = snapshot(tmp_path)
    night(4, entries[:-1])
    assert snapshot(tmp_path) == third
    entries[0].lastmod = None
    assert night(5, entries[:-1]) == ["2030-01-05T00:00:00Z", "2030-01-03T00:00:00Z"]


def test_a_date_that_may_be_only_the_newest_entrys_is_not_carried_over(tmp_path):
    entries = [Entry(f"{SITE}/", "2020-01-01")]
    index = Path(write(entries, tmp_path).files[0])
    index.write_text(index.read_text().replace("</loc>", "</loc><lastmod>2020-01-01</lastmod>"))
    assert texts(write(entries, tmp_path).files[0], "lastmod") == []


def test_another_tools_compressed_sitemap_is_mentioned_and_left(tmp_path):
    assert write(pages(1), tmp_path).notes == []
    (stale := tmp_path / "sitemap.xml.gz").write_bytes(b"theirs")
    (note,) = write(pages(1), tmp_path).notes
    assert note.startswith(f"{stale} is not from this run")
    assert stale.read_bytes() == b"theirs"
