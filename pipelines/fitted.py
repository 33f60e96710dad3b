"""Files of fitted parameters, which `inkridge train` writes and the settings may name."""

import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.npyio import NpzFile

from streamer.errors import BadInput
from streamer.files import ORDINARY, open_input, replacing


@contextmanager
def fitted_arrays(path: Path) -> Iterator[NpzFile]:
    """An array that the block finds missing or malformed is the file's fault too."""
    try:
        with open_input(path) as file, NpzFile(file) as arrays:
            yield arrays
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise BadInput(f"{path} is not from `inkridge train` for this modality") from error


def save_fitted(path: Path, arrays: Mapping[str, Any]) -> None:
    """A door that starts meanwhile finds the old parameters or the new, never a part."""
    with replacing(path, ORDINARY) as file:
        np.savez_compressed(file, allow_pickle=False, **arrays)
