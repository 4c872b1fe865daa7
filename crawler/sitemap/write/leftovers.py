"""Which files beside an index are ours to remove, and which belong to another sitemap."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path

from crawler.sitemap.write.on_disk import is_own_urlset, shards_of

_HIGHEST_LONE_NUMBER = 1_000  # above it, a file that continues no series is somebody's own, such as sitemap-2024.xml


def leftovers(index: Path, current: Collection[str], recorded: Iterable[str]) -> list[Path]:
    """The shards that have no use once `index` names only `current`.

    `recorded` are the files that earlier runs listed or wrote. Only among those is a section's shard recognized.
    """
    is_shard_name = re.compile(rf"{re.escape(index.stem)}-[\w.-]+\.xml(\.gz)?").fullmatch
    names = [name for name in recorded if name not in current and is_shard_name(name)]
    ours = [name for name in names if is_own_urlset(index.with_name(name))]
    unused = dict.fromkeys(name for name in _numbered_shards(index) + ours if name not in current)
    claimed = claimed_by_others(index, unused)
    return [index.with_name(name) for name in unused if name not in claimed]


def claimed_by_others(index: Path, names: Collection[str]) -> dict[str, str]:
    """Those of `names` that another of our indexes lists, each with that index.

    `--section news=...` and `--name sitemap-news` both lead to sitemap-news-1.xml.gz.
    """
    stems = {name[: dash.start()] for name in names for dash in re.finditer("-", name)} - {index.stem}
    others = (index.with_name(f"{stem}.xml") for stem in sorted(stems))
    return {name: other.name for other in others for name in shards_of(other) or () if name in names}


def _numbered_shards(index: Path) -> list[str]:
    """Files named like the shards outside any section, the last first."""
    pattern = re.compile(re.escape(index.stem) + r"-([1-9][0-9]*)\.xml(?:\.gz)?")
    numbered = sorted(
        (int(found[1]), path) for path in index.parent.iterdir() if (found := pattern.fullmatch(path.name))
    )
    names, highest = [], _HIGHEST_LONE_NUMBER
    for number, path in numbered:
        if number > highest:
            break
        highest = max(highest, number + 1)
        if path.is_file() and not _is_index(path):
            names.append(path.name)
    return names[::-1]


def _is_index(path: Path) -> bool:
    # The index of `--name sitemap-2` is named like a shard of `sitemap`.
    with path.open("rb") as file:
        return b"<sitemapindex" in file.read(1024)
