"""The state folder, which only its owner may read and only one process may change."""

import fcntl
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

from streamer.errors import BadInput


class HomeInUse(BadInput):
    """Another process holds the state folder."""


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def find(cls) -> Self:
        state = os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state"
        return cls(Path(os.environ.get("INKRIDGE_HOME") or Path(state) / "inkridge").absolute())

    @property
    def settings(self) -> Path:
        return self.folder / "settings.toml"

    @property
    def database(self) -> Path:
        return self.folder / "store.sqlite"

    @property
    def master_key(self) -> Path:
        return self.folder / "master.key"

    @contextmanager
    def socket_address(self) -> Iterator[str]:
        """The administration socket, by a path that fits the kernel's limit of 107 bytes."""
        descriptor = os.open(self.folder, os.O_PATH)
        try:
            yield f"/proc/self/fd/{descriptor}/admin.sock"
        finally:
            os.close(descriptor)

    def create(self) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)

    def require_store(self) -> None:
        if not self.database.exists():
            raise BadInput(f"there is no store in {self.folder}: run `inkridge init` first")

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Hold the folder. The kernel lets go of it however this process ends."""
        if self.folder.stat().st_uid != os.geteuid():
            # Files made here by root would lock the service out of its own store.
            owner = self.folder.owner()
            raise BadInput(f"{self.folder} belongs to {owner}: run this with `sudo -u {owner}`")
        descriptor = os.open(self.folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HomeInUse(f"another gateway or command is using {self.folder}") from None
            yield
        finally:
            os.close(descriptor)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write an owner-only file that appears whole and durably, or not at all."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
