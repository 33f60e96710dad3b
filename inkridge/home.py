"""The state folder, which only its owner may read and only one process may change."""

import fcntl
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from streamer.errors import BadInput
from streamer.files import sync_folder


class HomeInUse(BadInput):
    """Another process holds the state folder."""


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def find(cls) -> Self:
        if folder := os.environ.get("INKRIDGE_HOME"):
            return cls(Path(folder).absolute())
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        return cls((Path(state) / "inkridge").absolute())

    @property
    def settings(self) -> Path:
        return self.folder / "settings.toml"

    @property
    def database(self) -> Path:
        return self.folder / "store.sqlite"

    @property
    def master_key(self) -> Path:
        return self.folder / "master.key"

    @property
    def restored(self) -> Path:
        """A whole restored store and its key, on their way into place."""
        return self.folder / "restored"

    @contextmanager
    def socket_address(self) -> Iterator[str]:
        """The administration socket, by a path that fits the kernel's limit of 107 bytes."""
        descriptor = os.open(self.folder, os.O_PATH)
        try:
            yield f"/proc/self/fd/{descriptor}/admin.sock"
        finally:
            os.close(descriptor)

    def create(self) -> None:
        """A folder that holds other things keeps its mode: it may be `/srv`, or someone's home."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if set(self.folder.iterdir()) <= {self.settings, self.database, self.master_key}:
            self.folder.chmod(0o700)
        elif self.folder.stat().st_mode & stat.S_IWOTH:
            raise BadInput(f"anyone may write to {self.folder}: give Inkridge a folder of its own")

    def require_store(self) -> None:
        if self.restored.exists():
            with self.lock():
                pass
        if not self.database.exists():
            raise BadInput(f"there is no store in {self.folder}: run `inkridge init` first")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the folder. The kernel lets go of it however this process ends."""
        self._require_owner()
        with _locked(self.folder, wait=False):
            self.finish_restore()
            yield

    def finish_restore(self) -> None:
        """Each step can be done again, so a kill cannot leave a store beside another's key."""
        if not self.restored.exists():
            return
        if (self.restored / self.database.name).exists():
            for log in self.folder.glob(f"{self.database.name}-*"):
                log.unlink()
            sync_folder(self.folder)
        for file in self.restored.iterdir():
            file.replace(self.folder / file.name)
        sync_folder(self.folder)
        self.restored.rmdir()

    @contextmanager
    def scratch(self, wait: bool = True) -> Iterator[Path]:
        """An empty private folder on the store's disk, for one process at a time."""
        self._require_owner()
        scratch = self.folder / "scratch"
        scratch.mkdir(0o700, exist_ok=True)
        with _locked(scratch, wait):
            work = scratch / "work"
            shutil.rmtree(work, ignore_errors=True)
            work.mkdir(0o700)
            try:
                yield work
            finally:
                shutil.rmtree(work)

    def sweep(self) -> None:
        """Remove what a killed backup left, where an erased person would otherwise live on."""
        if (self.folder / "scratch" / "work").exists():
            with suppress(HomeInUse, OSError), self.scratch(wait=False):
                pass

    def _require_owner(self) -> None:
        if self.folder.stat().st_uid != os.geteuid():
            # Files made here by root would lock the service out of its own store.
            owner = self.folder.owner()
            raise BadInput(f"{self.folder} belongs to {owner}: run this with `sudo -u {owner}`")


@contextmanager
def _locked(folder: Path, wait: bool) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
        except BlockingIOError:
            raise HomeInUse(f"another gateway or command is using {folder}") from None
        yield
    finally:
        os.close(descriptor)
