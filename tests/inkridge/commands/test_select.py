import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.io import savemat

from inkridge.cli import main

CLASSES = np.repeat(np.arange(4), 6)
PIXELS = np.random.default_rng(0).integers(0, 200, (24, 3, 4), np.uint8)
PIXELS[:, 1, 2] = 60 * CLASSES


def select(*arguments):
    return CliRunner().invoke(main, ["select", "--splits", "2", *arguments], catch_exceptions=False)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = PIXELS.reshape(24, -1)
    np.savez("data.npz", X=PIXELS, y=np.array(list("abcd"))[CLASSES])
    savemat("data.mat", {"fea": rows, "gnd": CLASSES[:, None]})
    header = ";".join(["Label", *map(str, range(12))])
    np.savetxt("data.csv", np.column_stack([CLASSES, rows]), "%d", ";", header=header, comments="")
    for n, (person, pixels) in enumerate(zip(CLASSES, PIXELS, strict=True)):
        Path(f"faces/{person}").mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(f"faces/{person}/{n}.png")


@pytest.mark.parametrize("data", ["data.npz", "data.mat", "data.csv", "faces"])
def test_every_form_of_data_reveals_the_telling_pixel(data):
    found = json.loads(select(data, "--max-features", "1", "--json").stdout)
    assert [str(feature) for feature in found["features"]] == ["6"]
    assert found["comparison"]["methods"]["margin"]["accuracy"] == [1]
    assert found["comparison"]["all_features"] < 0.8
    assert Path("selection.png").read_bytes().startswith(b"\x89PNG")


def test_images_of_different_sizes_need_a_size():
    Image.new("L", (8, 6)).save("faces/0/large.png")
    assert "give --size" in select("faces").stderr
    assert "all features  12" in select("faces", "--size", "4x3", "--method", "fisher").stdout


@pytest.mark.parametrize("name", ["data.npz", "data.mat"])
@pytest.mark.parametrize("kept", [0, 20, 150, 300])
def test_a_cut_file_is_refused(name, kept):
    Path(name).write_bytes(Path(name).read_bytes()[:kept])
    result = select(name)
    assert result.exit_code == 2
    assert name in result.stderr


def test_unnamed_classes_are_asked_for():
    np.savez("other.npz", a=PIXELS, b=CLASSES)
    assert "--label" in select("other.npz").stderr
    assert select("other.npz", "--label", "b", "--method", "fisher").exit_code == 0
