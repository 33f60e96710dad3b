from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.hid.emulator import DESCRIPTOR
from devices.logs import decode_reports, replay_frames
from devices.pen.settings import PenSettings
from streamer.errors import BadInput
from streamer.frames import FramesLost
from tests.devices.pen.bench import ink_of

HEX = DESCRIPTOR.hex(" ")
HID_RECORDER = f"""# a comment
R: {len(DESCRIPTOR)} {HEX}
N: A pen
I: 3 1209 0001
E: 000010.000000 2 13 64
E: 000010.500000 8 02 11 0a 00 14 00 1e 00
E: 000010.505000 8 02 10 0b 00 14 00 00 00
"""
STREAM = """001:002:001:STREAM             1500000010.000000
 13 64

001:002:001:STREAM             1500000010.500000
 02 11 0A 00
 14 00 1E 00

001:002:001:STREAM             1500000010.505000
 02 10 0B 00 14 00 00 00
"""
DUMPED_DESCRIPTORS = f"001:002:000:DESCRIPTOR 1.0\n 05 01\n\n001:002:001:DESCRIPTOR 1.0\n {HEX}\n\n"
EVEMU = (
    """# EVEMU 1.3
N: A pen
I: 0003 1209 0001 0000
"""
    + "B: 01 00 00 00 00 00 00 00 00\n" * 5
    + """B: 01 01 04 00 00 00 00 00 00
A: 00 0 9600 0 0 100
A: 01 0 7200 0 0 100
A: 18 0 256 0 0
E: 10.000000 0004 0004 0001
E: 10.500000 0003 0000 0010	# EV_ABS / ABS_X
E: 10.500000 0003 0001 0020
E: 10.500000 0003 0018 0030
E: 10.500000 0001 0140 0001
E: 10.500000 0001 014a 0001
E: 10.500000 0000 0000 0000
E: 10.505000 0003 0000 0011
E: 10.505000 0003 0018 0000
E: 10.505000 0001 014a 0000
E: 10.505000 0000 0000 0000
"""
)
LOGS = {"hid-recorder": HID_RECORDER, "usbhid-dump": DUMPED_DESCRIPTORS + STREAM, "evemu": EVEMU}
ROWS = [(0.5, 10, 20, 30, True), (0.505, 11, 20, 0, False)]
SAVED_AS = {
    "as written": lambda text: text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "BOM": lambda text: "\ufeff" + text,
    "no final newline": str.rstrip,
    "indented": lambda text: "    " + text.replace("\n", "\n    "),
    "empty lines": lambda text: text.replace("\n", "\n\n"),
    "no empty lines": lambda text: text.replace("\n\n", "\n"),
    "title and prompt": lambda text: f"$ sudo record-it\nMy pad, on Tuesday\n{text}",
    "interrupted": lambda text: text + "\n^C\n$ \n",
}


@pytest.fixture
def read(tmp_path):
    def read(log, descriptor=None):
        (tmp_path / "log").write_bytes(log.encode())
        if descriptor is not None:
            (tmp_path / "descriptor").write_bytes(descriptor)
        reports = decode_reports(
            tmp_path / "log", None if descriptor is None else tmp_path / "descriptor"
        )
        return [(round(t, 6), x, y, pressure, bool(tip)) for t, x, y, pressure, tip, *_ in reports]

    return read


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("tool", LOGS)
def test_a_log_reads_the_same_however_it_was_saved(read, tool, saved):
    assert read(SAVED_AS[saved](LOGS[tool])) == ROWS


@pytest.mark.parametrize(
    "descriptor",
    [
        DESCRIPTOR,
        HEX.encode(),
        f"\ufeff {HEX.upper()}\r\n".encode(),
        DUMPED_DESCRIPTORS.encode(),
        HID_RECORDER.encode(),
    ],
    ids=["binary", "hex", "hex from Windows", "usbhid-dump", "hid-recorder"],
)
def test_a_descriptor_may_come_in_any_usual_form(read, descriptor):
    assert read(STREAM, descriptor) == ROWS


def test_the_pen_is_followed_among_several_devices(read):
    other = "D: 1\nR: 2 05 01\nD: 0\n"
    noise = "D: 1\nE: 10.502 8 02 11 ff 00 ff 00 ff 00\nD:0\nE: 000010.505"
    assert read(other + HID_RECORDER.replace("E: 000010.505", noise)) == ROWS


@pytest.mark.parametrize("tool", LOGS)
def test_a_log_cut_anywhere_gives_no_wrong_row(read, tool):
    for missing in range(1, 45):
        assert read(LOGS[tool][:-missing]) in (ROWS, ROWS[:1])


@pytest.mark.parametrize(
    ("log", "descriptor", "cause"),
    [
        ("", None, "not a log of"),
        ("t,x,y\n0,1,2\n", None, "not a log of"),
        (STREAM, None, "--descriptor"),
        (STREAM, b"", "no usable report descriptor: it is empty"),
        (STREAM, b"hello\n", "no usable report descriptor"),
        (STREAM, DESCRIPTOR[:-3], "cut short"),
        (STREAM.replace("1E", "1G"), DESCRIPTOR, "line 6 is damaged"),
        (HID_RECORDER.replace("8 02 11", "9 02 11"), None, "line 6 is damaged"),
        (HID_RECORDER.replace("000010.505000", "3.0"), None, "time jumps"),
        (HID_RECORDER.replace("000010.505000", "nan"), None, "time jumps"),
        (EVEMU.replace("0030", "99999999999"), None, "line 16 is damaged"),
        (EVEMU.replace("E: 10.505", "^CE: 10.505"), None, "line 20 is damaged"),
        (HID_RECORDER.replace("E: 000010.505", "E:10.505"), None, "line 7 is damaged"),
        (STREAM, HEX.encode("utf-16"), "no usable report descriptor"),
        (EVEMU.replace("A: 01", "A: 02"), None, "not a pen"),
    ],
    ids=range(15),
)
def test_a_bad_log_is_refused_with_its_cause(read, log, descriptor, cause):
    with pytest.raises(BadInput, match=cause):
        read(log, descriptor)


def test_a_configured_pen_replays_with_its_own_settings(tmp_path):
    (tmp_path / "log").write_text(HID_RECORDER)
    frames = replay_frames(tmp_path / "log", "pad", settings=PenSettings(size_mm=(200, 100)))
    assert ink_of(frames) == [[10, 10, 30]]


def test_events_that_the_kernel_dropped_are_a_loss(tmp_path):
    (tmp_path / "log").write_text(
        EVEMU.replace("E: 10.505000 0003 0000 0011", "E: 10.505 0000 0003 0")
    )
    assert FramesLost in map(type, replay_frames(tmp_path / "log", "pad"))


@given(
    st.sampled_from(list(LOGS.values())),
    st.integers(0, 900),
    st.integers(0, 9),
    st.text("0189aeE:-. \n#", max_size=9),
)
def test_a_damaged_log_is_read_or_refused_and_nothing_else(
    tmp_path_factory, log, at, cut, inserted
):
    path, at = tmp_path_factory.getbasetemp() / "damaged", at % len(log)
    path.write_text(log[:at] + inserted + log[at + cut :])
    with suppress(BadInput):
        times = [frame.time for frame in replay_frames(path, "pad")]
        assert times == sorted(times)
