import json

import pytest
from click.testing import CliRunner

from devices.hid.emulator import DESCRIPTOR, pen_reports
from devices.logs.hid_recorder import format_hid_recorder
from inkridge.cli import main


@pytest.fixture
def decode(tmp_path):
    def decode(text, *options):
        (tmp_path / "log").write_text(text)
        return CliRunner().invoke(main, ["decode", str(tmp_path / "log"), *options])

    return decode


def test_csv_and_json(decode):
    log = format_hid_recorder(DESCRIPTOR, pen_reports([[0, 10, 20, 30, 1]]))
    assert decode(log).stdout == "t,x,y,pressure,tip\n0.000000,10,20,30,1\n0.005000,10,20,0,0\n"
    first = json.loads(decode(log, "--json").stdout.splitlines()[0])
    assert first == {"t": 0, "x": 10, "y": 20, "pressure": 30, "tip": 1}


def test_a_log_without_a_pen_says_so(decode):
    result = decode(format_hid_recorder(DESCRIPTOR, [(0, b"\x13\x64")]))
    assert (result.exit_code, result.stdout) == (0, "t,x,y,pressure,tip\n")
    assert "no pen reports" in result.stderr


def test_another_kind_of_file_is_bad_input(decode):
    result = decode("hello")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "not a log" in result.stderr


@pytest.mark.parametrize("start", ["", format_hid_recorder(DESCRIPTOR, [])], ids=["bare", "log"])
def test_an_endless_line_is_not_read_to_its_end(decode, start):
    result = decode(start + "\0" * 2**21)
    assert (result.exit_code, "a line is longer than 1 MB" in result.stderr) == (2, True)
