import os
from pathlib import Path

import pytest

from streamer.files import read_at_most, replacing


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(28, "No space left")])
def test_a_write_that_fails_leaves_only_the_old_file(tmp_path, failure):
    def write():
        with replacing(path) as file:
            file.write(b"half")
            raise failure

    (path := tmp_path / "result").write_bytes(b"old")
    with pytest.raises(type(failure)):
        write()
    assert [(each, each.read_bytes()) for each in tmp_path.iterdir()] == [(path, b"old")]


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, replacing(tmp_path / "absent" / "result"):
        pass
    assert caught.value.filename == str(tmp_path / "absent" / "result")


def test_reading_ends_on_an_endless_device_and_on_an_idle_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert read_at_most(tmp_path / "pipe", 10) == b""
    assert read_at_most(Path("/dev/zero"), 10) == bytes(11)
