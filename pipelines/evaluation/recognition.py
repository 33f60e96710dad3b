"""Tells which modality a file belongs to, where that is plain."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pipelines.modality import Modality
from pipelines.registry import MODALITIES
from streamer.errors import BadInput, Refused


def modality_of(file: Path, dpi: float | None, load: Callable[[str], Modality[Any, Any]]) -> str:
    """The only modality that reads such files, or else the only one that accepts this one."""
    suffix = file.suffix.lower()
    readers = [name for name in MODALITIES.names() if suffix in MODALITIES.load(name).suffixes]
    if len(readers) == 1:
        return readers[0]
    takers = []
    for name in readers:
        modality = load(name)
        with suppress(Refused):
            modality.extract(modality.read(file, dpi))
            takers.append(name)
    if len(takers) == 1:
        return takers[0]
    choices = ", ".join(takers or readers or MODALITIES.names())
    raise BadInput(f"cannot tell what {file} shows: give --modality, one of {choices}")
