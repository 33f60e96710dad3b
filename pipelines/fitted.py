"""Opens a file of fitted parameters that the settings may name."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.lib.npyio import NpzFile

from streamer.errors import BadInput


@contextmanager
def fitted_arrays(path: Path) -> Iterator[NpzFile]:
    """An array that the block finds missing or malformed is the file's fault too."""
    try:
        with np.load(path) as arrays:
            yield arrays
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise BadInput(f"{path} is not from `inkridge train` for this modality") from error
