"""The locked, hidden folder where a sitemap's files wait, and their move into place."""

import os
import stat
import sys
from contextlib import suppress
from pathlib import Path

from crawler.errors import OutputError


class Staging:
    """Belongs to one run at a time. `target` is the index or the single file; the others go beside it."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.folder = target.with_name(f".{target.name}.staging")
        self._lock_file = self.folder / "lock"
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
        """Leaves nothing of ours behind, apart from what was published."""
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

    def prepare(self, names: list[str]) -> None:
        """Does all that can be done before the first rename."""
        for name in names:
            with suppress(FileNotFoundError):
                mode = self.target.with_name(name).stat().st_mode
                if not stat.S_ISREG(mode):
                    raise OutputError(f"{self.target.with_name(name)} is in the way, and is not a regular file")
                (self.folder / name).chmod(stat.S_IMODE(mode))

    def publish(self, names: list[str]) -> None:
        for name in names:
            (self.folder / name).replace(self.target.with_name(name))

    def sync(self) -> None:
        """Makes the renames last through a power cut, where a folder can be synced."""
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
            if path != self._lock_file:
                path.unlink()


def _try_lock(file: int) -> bool:
    """The system releases this lock when the process dies."""
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(file, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
