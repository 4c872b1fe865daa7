"""Replaces an index and its shards so that, at every moment, the index names the whole set of one run.

A shard keeps its name from run to run, so it cannot be replaced while the index names it. Hence four steps:

1. The changed shards appear under interim names, which no index names yet.
2. An interim index, which names them, replaces the old one. From here on, the new sitemap is in force.
3. The same shards appear under their lasting names.
4. The lasting index replaces the interim one, and the files that it does not name are removed.

All that takes room on the disk is done before step 1. A journal tells the next run what a killed one left behind.
"""

import filecmp
import os
from contextlib import suppress
from datetime import UTC, datetime

from crawler.dates import format_moment
from crawler.errors import OutputError
from crawler.sitemap.limits import MAX_BYTES
from crawler.sitemap.write.leftovers import claimed_by_others, leftovers
from crawler.sitemap.write.markup import index_document
from crawler.sitemap.write.on_disk import shards_of
from crawler.sitemap.write.staging import Staging

_INTERIM_INDEX = "interim index"  # no shard has a space in its name


class Switchover:
    """The way of a staged set of `shards` into place: `prepare`, then `run`. They will be served at `folder_url`."""

    def __init__(self, staging: Staging, shards: list[str], folder_url: str) -> None:
        self._staging, self._shards, self._folder_url = staging, shards, folder_url
        self._index = staging.target
        self._previous = shards_of(self._index) or {}
        self._interim_names: dict[str, str] = {}

    def prepare(self) -> None:
        """Stages the indexes and the interim shards. Nothing changes in the published folder."""
        self._refuse_names_of_others()
        self._staging.adopt_permissions(self._shards)
        # Without a previous sitemap to compare with, a shard's last change is unknown.
        changed = [name for name in self._shards if self._has_changed(name)] if self._index.exists() else []
        lastmods = self._previous | dict.fromkeys(changed, format_moment(datetime.now(UTC)))
        token = os.urandom(4).hex()  # after a kill, the index in force may name the interim shards of that run
        for name in changed:
            stem, _, compression = name.rpartition(".xml")
            self._interim_names[name] = f"{stem}.{token}.xml{compression}"
            self._staging.duplicate(name, self._interim_names[name])
        self._stage_index(self._index.name, lastmods, {})
        if changed:
            self._stage_index(_INTERIM_INDEX, lastmods, self._interim_names)

    def run(self) -> None:
        staging, interim_shards = self._staging, list(self._interim_names.values())
        earlier = staging.read_journal()
        involved = [*self._previous, *interim_shards, *self._shards]
        try:
            staging.add_to_journal(involved)
            if interim_shards:
                staging.publish(interim_shards)
                staging.publish_as_target(_INTERIM_INDEX)
        except OSError:
            self._withdraw(interim_shards, keep_journal=bool(earlier))
            raise
        try:
            staging.publish(self._shards)
            staging.publish_as_target(self._index.name)
        except OSError as error:
            if not interim_shards:
                raise
            raise OutputError(
                f"cannot write to {self._index.parent}: {error.strerror}; "
                "the new sitemap is whole, but some shards have interim names until the next run"
            ) from error
        with suppress(OSError):  # the new sitemap stands, and the journal stays for the next run
            for path in leftovers(self._index, set(self._shards), earlier + involved):
                path.unlink()
            staging.remove_journal()

    def _withdraw(self, interim_shards: list[str], keep_journal: bool) -> None:
        with suppress(OSError):
            for name in interim_shards:
                self._index.with_name(name).unlink(missing_ok=True)
            if not keep_journal:
                self._staging.remove_journal()

    def _refuse_names_of_others(self) -> None:
        new_names = set(self._shards) - set(self._previous)
        for name, other in claimed_by_others(self._index, new_names).items():
            raise OutputError(
                f"{self._index.with_name(name)} belongs to {other}; choose another --name or section name"
            )

    def _has_changed(self, name: str) -> bool:
        published = self._index.with_name(name)
        if name not in self._previous or not published.exists():
            return True
        filecmp.clear_cache()  # it would trust sizes and times, which are coarse on some disks
        return not filecmp.cmp(self._staging.folder / name, published, shallow=False)

    def _stage_index(self, file_name: str, lastmods: dict[str, str | None], renamed: dict[str, str]) -> None:
        rows = [(f"{self._folder_url}/{renamed.get(name, name)}", lastmods.get(name)) for name in self._shards]
        document = index_document(rows)
        if len(document) > MAX_BYTES:
            raise OutputError(f"an index holds at most {MAX_BYTES:,} bytes; raise --urls-per-shard")
        self._staging.write(file_name, document)
        self._staging.adopt_target_permissions(file_name)
