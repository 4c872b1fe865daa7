"""The locked, hidden folder where a sitemap's files wait, and their move into place."""

import os
import shutil
import stat
import sys
from contextlib import suppress
from pathlib import Path

from crawler.errors import OutputError


class Staging:
    """The folder of one run's unpublished files. `target` is the index or the single file; the others go beside it."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.folder = target.with_name(f".{target.name}.staging")
        self._lock_file = self.folder / "lock"
        self._journal = self.folder / "journal"
        self._lock: int | None = None
        self._created: list[Path] = []

    def open(self) -> None:
        self._created = [folder for folder in self.target.parents if not folder.exists()]
        self.target.parent.mkdir(parents=True, exist_ok=True)
        while self._lock is None:
            self.folder.mkdir(parents=True, exist_ok=True)
            if self.folder.is_symlink():  # emptying it would delete files elsewhere
                raise OutputError(f"{self.folder} is a link, and its name is needed for temporary files")
            with suppress(FileNotFoundError):  # a run that was ending took the folder with it: try again
                self._take_lock()
        self._empty()  # of what a killed run left

    def close(self) -> None:
        """Leaves nothing of ours behind, apart from what was published and the journal of an unfinished switchover."""
        if self._lock is not None:
            with suppress(OSError):
                self._empty()
            if sys.platform == "win32":  # cannot delete an open file, so neither can it delete the next run's lock
                os.close(self._lock)
            with suppress(OSError):
                self._lock_file.unlink()
            if sys.platform != "win32":
                os.close(self._lock)
            self._lock = None
        for folder in (self.folder, *self._created):
            with suppress(OSError):  # only empty folders go
                folder.rmdir()

    def write(self, name: str, content: bytes) -> None:
        _write_durably(self.folder / name, content, "wb")

    def duplicate(self, name: str, second_name: str) -> None:
        original, duplicate = self.folder / name, self.folder / second_name
        try:
            os.link(original, duplicate)
        except OSError:  # FAT, and many network and container mounts, have no hard links
            _write_durably(duplicate, original.read_bytes(), "wb")
            shutil.copymode(original, duplicate)

    def adopt_permissions(self, names: list[str]) -> None:
        """Gives these staged files the permissions of the files that they will replace."""
        for name in names:
            _copy_permissions(self.target.with_name(name), self.folder / name)

    def adopt_target_permissions(self, name: str) -> None:
        _copy_permissions(self.target, self.folder / name)

    def publish(self, names: list[str]) -> None:
        for name in names:
            (self.folder / name).replace(self.target.with_name(name))
        self._sync()

    def publish_as_target(self, name: str) -> None:
        (self.folder / name).replace(self.target)
        self._sync()

    def read_journal(self) -> list[str]:
        """The names of the files that runs which did not end may have left beside the target."""
        return self._journal.read_text("utf-8", "replace").split() if self._journal.exists() else []

    def add_to_journal(self, names: list[str]) -> None:
        _write_durably(self._journal, "".join(f"\n{name}" for name in names).encode(), "ab")

    def remove_journal(self) -> None:
        self._journal.unlink(missing_ok=True)

    def _sync(self) -> None:
        """Makes the renames so far last through a power cut, where a folder can be synced."""
        with suppress(OSError):
            folder = os.open(self.target.parent, os.O_RDONLY)
            try:
                os.fsync(folder)
            finally:
                os.close(folder)

    def _take_lock(self) -> None:
        lock = os.open(self._lock_file, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            if not _try_lock(lock):
                raise OutputError(f"another run is writing {self.target}; wait for it, or choose another -o or --name")
            if os.path.samestat(os.fstat(lock), self._lock_file.stat()):  # else its last owner deleted it meanwhile
                self._lock = lock
        finally:
            if self._lock is None:
                os.close(lock)

    def _empty(self) -> None:
        for path in self.folder.iterdir():
            if path not in (self._lock_file, self._journal):
                path.unlink()


def _write_durably(path: Path, content: bytes, mode: str) -> None:
    with path.open(mode) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _copy_permissions(published: Path, staged: Path) -> None:
    with suppress(FileNotFoundError):
        mode = published.stat().st_mode
        if not stat.S_ISREG(mode):
            raise OutputError(f"{published} is in the way, and is not a regular file")
        staged.chmod(stat.S_IMODE(mode))


def _try_lock(file: int) -> bool:
    """The system releases this lock when the process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError, PermissionError:
        return False
    return True
