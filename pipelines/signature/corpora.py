"""The folder layouts of the public corpora: SVC2004, SUSIG and MCYT."""

import re
from collections.abc import Iterator
from pathlib import Path

from pipelines.modality import CorpusEntry
from streamer.errors import BadInput

_SVC_GENUINE, _SVC_FIRST_VISIT = 20, 10


def find_corpus(folder: Path) -> list[CorpusEntry] | None:
    """Each writer's genuine signatures in the order written, then the forgeries."""
    for layout in (_svc2004, _susig, _mcyt):
        if entries := list(layout(folder)):
            return sorted(entries, key=_writing_order)
    return None


def _writing_order(entry: CorpusEntry) -> tuple[str, bool, int, list[int]]:
    numbers = [int(digits) for digits in re.findall(r"\d+", entry.path.stem)]
    return entry.person, entry.kind == "forgery", entry.visit, numbers


def _named(folder: Path, files: str, name: str) -> Iterator[tuple[Path, tuple[str, ...]]]:
    for path in folder.glob(files):
        if match := re.fullmatch(name, path.name, re.IGNORECASE):
            yield path, match.groups()


def _svc2004(folder: Path) -> Iterator[CorpusEntry]:
    for path, (writer, digits) in _named(folder, "*", r"U(\d+)S(\d+)\.txt"):
        number = int(digits)
        visit = 1 if number <= _SVC_FIRST_VISIT else 2
        person = f"U{int(writer):02}"
        yield CorpusEntry(person, visit, "genuine" if number <= _SVC_GENUINE else "forgery", path)


def _susig(folder: Path) -> Iterator[CorpusEntry]:
    """One sub-corpus, or a folder of them, whose writers' numbers then carry its name."""
    for genuine in [*folder.glob("GENUINE"), *folder.glob("*/GENUINE")]:
        part = genuine.parent
        prefix = "" if part == folder else f"{part.name}-"
        files = list(_named(part, "**/*", r"(\d+)_([12gf])_\d+\.sig"))
        # The Visual sub-corpus is used without the writers who never came back.
        writers = {writer for _, (writer, mark) in files if mark in "2g"}
        for path, (writer, mark) in files:
            if writer in writers and mark == "f":
                yield CorpusEntry(prefix + writer, 1, "forgery", path)
            elif writer in writers:
                yield CorpusEntry(prefix + writer, 2 if mark == "2" else 1, "genuine", path)


def _mcyt(folder: Path) -> Iterator[CorpusEntry]:
    if not (folder / "gt.txt").is_file():
        return
    words = (folder / "gt.txt").read_text(encoding="utf-8-sig", errors="replace").split()
    labels = dict(zip(words[::2], words[1::2], strict=False))
    for path, (writer,) in _named(folder, "enrollment/*", r"(\d+)-g-\d+\.txt"):
        yield CorpusEntry(writer, 1, "genuine", path)
    for path, (writer,) in _named(folder, "verification/*", r"(\d+)-\d+\.txt"):
        if labels.get(path.stem) not in ("g", "f"):
            raise BadInput(f"{folder / 'gt.txt'} does not label {path.stem} as g or f")
        yield CorpusEntry(writer, 2, "genuine" if labels[path.stem] == "g" else "forgery", path)
