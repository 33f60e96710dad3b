"""Labelled samples from a folder of images, a table, an npz file or a MATLAB file."""

import math
import zipfile
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.lib import format as npy
from numpy.lib.npyio import NpzFile
from numpy.typing import NDArray
from PIL import Image

from pipelines.evaluation.corpus import entries_by_folder
from pipelines.evaluation.metrics import Floats
from pipelines.evaluation.names import Names
from pipelines.images import SUFFIXES, read_image
from pipelines.selection.neighbours import Indices
from pipelines.tables import column_key, read_table
from streamer.errors import BadInput
from streamer.files import open_input

MOST_VALUES = 100_000_000
_LABELS = ("person", "label", "class", "subject", "target", "gnd", "y")
_DAMAGE = (
    ValueError,
    TypeError,
    IndexError,
    EOFError,
    OSError,
    NotImplementedError,
    zipfile.BadZipFile,
    zlib.error,
)


@dataclass(frozen=True, slots=True, eq=False)
class Dataset:
    """A row per sample. `names` names the features, where the file does."""

    values: Floats
    classes: Indices
    names: Sequence[str] = ()

    def normalised(self) -> Self:
        """Each sample at unit length, which takes out its overall brightness."""
        lengths = np.linalg.norm(self.values, axis=1, keepdims=True)
        return replace(self, values=self.values / np.where(lengths > 0, lengths, 1))


def read_dataset(
    path: Path, label: str | None = None, size: tuple[int, int] | None = None
) -> Dataset:
    """`label` names the classes' column or array. Images are scaled to `size`, width first."""
    if path.is_dir():
        return _from_images(path, size)
    if size:
        raise BadInput(f"{path} is no folder of images, so it cannot be given a size")
    if path.suffix.lower() in (".npz", ".mat"):
        return _from_arrays(path, _arrays(path), label)
    table = read_table(path, [label] if label else [])
    column = label or _label_among(table.header, path)
    labels = ("", "id", column_key(column))
    names = [n for n in table.header if column_key(n) not in labels and table.holds_numbers(n)]
    if not names:
        raise BadInput(f"{path} has no {'columns of features' if len(table) else 'rows'}")
    table.refuse_total(column)
    values = np.column_stack([table.numbers(name) for name in names])
    return Dataset(values, Names().number_column(table, column), names)


def _from_images(folder: Path, size: tuple[int, int] | None) -> Dataset:
    entries = [entry for entry in entries_by_folder(folder, SUFFIXES) if entry.kind == "genuine"]
    if not entries:
        raise BadInput(f"{folder} has no folders of images, one per person")
    images: list[NDArray[np.uint8]] = []
    for entry in entries:
        try:
            pixels = read_image(entry.path).pixels
        except BadInput as error:
            raise BadInput(f"{entry.path}: {error}") from None
        _check_size(folder, len(entries) * math.prod(size or pixels.shape))
        if size:
            pixels = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BOX))
        if images and pixels.shape != images[0].shape:
            raise BadInput(f"{entry.path} differs in size from {entries[0].path}: give --size")
        images.append(pixels)
    values = np.array(images, np.float64).reshape(len(images), -1)
    return Dataset(values, Names().number([entry.person for entry in entries]))


def _arrays(path: Path) -> dict[str, Any]:
    from scipy.io.matlab import MatReadError, loadmat, whosmat

    with open_input(path) as file:
        try:
            if path.suffix.lower() == ".mat":
                _check_size(path, sum(math.prod(shape) for _, shape, _ in whosmat(file)))
                return dict(loadmat(file))
            _check_size(path, sum(_sizes_in(zipfile.ZipFile(file))))
            return dict(NpzFile(file))
        except BadInput:
            raise
        except (*_DAMAGE, MatReadError, MemoryError) as error:
            raise BadInput(f"{path} cannot be read: {error}") from None


def _sizes_in(archive: zipfile.ZipFile) -> Iterator[int]:
    """Each array's number of values, from its header. Long strings count by their bytes."""
    for name in archive.namelist():
        with archive.open(name) as part:
            is_first_version = npy.read_magic(part) == (1, 0)
            read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
            shape, _, kind = read(part)
        yield math.prod(shape) * math.ceil(kind.itemsize / np.dtype(np.float64).itemsize)


def _from_arrays(path: Path, contents: Mapping[str, Any], label: str | None) -> Dataset:
    arrays = {name: value for name, value in contents.items() if isinstance(value, np.ndarray)}
    label = label or _label_among(list(arrays), path)
    if label not in arrays or arrays[label].dtype.kind not in "biufUS":
        raise BadInput(f"{path} has no array of numbers or names called {label!r}")
    labels = arrays.pop(label).ravel()
    tables = [
        array
        for array in arrays.values()
        if array.ndim > 1 and len(array) == len(labels) < array.size and array.dtype.kind in "biuf"
    ]
    if len(tables) != 1:
        wanted = f"one array with a row of numbers for each of its {len(labels)} labels"
        raise BadInput(f"{path} must hold {wanted}, and holds {len(tables)}")
    values = tables[0].reshape(len(labels), -1).astype(np.float64)
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1)):
        raise BadInput(f"{path}: sample {row + 1} has a value that is not a finite number")
    return Dataset(values, np.unique(labels, return_inverse=True)[1])


def _label_among(names: Sequence[str], path: Path) -> str:
    for wanted in _LABELS:
        for name in names:
            if name.casefold() == wanted:
                return name
    raise BadInput(f"{path} has nothing named {', '.join(_LABELS)}: name the classes with --label")


def _check_size(path: Path, values: int) -> None:
    if values > MOST_VALUES:
        raise BadInput(f"{path} holds more than the limit of {MOST_VALUES:,} values")
