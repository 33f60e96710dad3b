"""Real parts that tests need. A missing one skips on a user's machine and fails in CI."""

import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def missing(reason):
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(name):
    path = shutil.which(name, path=os.environ["PATH"] + os.pathsep + "/usr/sbin")
    return path or missing(f"{name} is not installed")


def real_data(relative):
    path = Path(os.environ.get("INKRIDGE_DATA", ROOT.parent / "shared" / "data")) / relative
    return path if path.exists() else missing(f"{relative} is not under INKRIDGE_DATA")


def rounds(short, full):
    """How often a soak test repeats: `full` under `make soak`, else `short`."""
    return full if os.environ.get("INKRIDGE_SOAK") else short
