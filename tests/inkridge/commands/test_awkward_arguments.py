import json
import os
import shutil
from pathlib import Path

import cv2
import pytest
from click.testing import CliRunner

from inkridge.cli import main
from pipelines.fingerprint.synthetic import impression
from tests.parts import ROOT


@pytest.fixture(autouse=True)
def picture(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("print.png", impression(2, 0))


def run(*arguments, charset="utf-8"):
    return CliRunner(charset).invoke(main, arguments, catch_exceptions=False)


@pytest.mark.parametrize(
    "line", ["convert print.png print.iso --dpi nan", "record a.mcap --driver hid --seconds nan"]
)
def test_nan_is_in_no_range(line):
    result = run(*line.split())
    assert (result.exit_code, "nan is not a number" in result.stderr) == (2, True)


def test_convert_spares_its_picture_whatever_the_name():
    shutil.copy("print.png", "print.dat")
    assert run("convert", "print.dat", "./print.dat").exit_code == 2
    assert Path("print.dat").read_bytes() == Path("print.png").read_bytes()


def test_a_file_name_that_is_not_utf_8_is_classified():
    name = shutil.copy("print.png", os.fsdecode(b"caf\xe9.png"))
    assert run("classify", name).stdout.splitlines()[1].startswith("caf\ufffd.png,whorl,")
    assert json.loads(run("classify", name, "--json").stdout)[0]["class"] == "whorl"


def test_a_table_is_printed_as_utf_8_in_any_locale():
    shutil.copy(ROOT / "tests/replay/front_pad/1.csv", "签名.csv")
    Path("trials.csv").write_text("references,probe\n签名.csv,签名.csv\n", "utf-8")
    result = run("score", "signature", "trials.csv", charset="latin-1")
    assert result.stdout_bytes.decode().splitlines()[1].startswith("签名.csv,签名.csv,")
