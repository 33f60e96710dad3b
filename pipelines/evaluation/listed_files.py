"""Finds the files that a table lists, though it was written on Windows or a Mac."""

import os
from functools import cache
from pathlib import Path

from streamer.errors import BadInput
from streamer.names import folded


class ListedFiles:
    """Backslashes and letter case do not matter, unless two files differ in case alone."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names_in = cache(_names_in)

    def find(self, text: str) -> Path:
        """A file that is not there keeps its spelling, for whoever reads it to report."""
        relative = Path(text.strip().replace("\\", "/"))
        if os.path.lexists(as_written := self._folder / relative):
            return as_written
        found = self._folder
        for part in relative.parts:
            if os.path.lexists(found / part):
                found /= part
                continue
            names = self._names_in(found).get(folded(part), [])
            if len(names) > 1:
                choices = " or ".join(sorted(names))
                raise BadInput(f"{as_written} could mean {choices}: write it in the same case")
            if not names:
                return as_written
            found /= names[0]
        return found


def _names_in(folder: Path) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for path in folder.glob("*"):
        names.setdefault(folded(path.name), []).append(path.name)
    return names
