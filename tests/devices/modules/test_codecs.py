import csv
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devices.ef01 import codec as ef01
from devices.gt511 import codec as gt
from tests.parts import real_data, rounds

ef01_packets = st.builds(
    ef01.Packet,
    st.integers(0, 2**32 - 1),
    st.sampled_from(ef01.Kind),
    st.binary(min_size=1, max_size=256),
)
gt_packets = st.binary(min_size=24, max_size=24) | st.builds(
    gt.Message, st.integers(0, 2**16 - 1), st.integers(0, 2**32 - 1)
)


def test_real_frames_parse_and_encode_alike():
    with real_data("devices/ef01-frames.tsv").open() as file:
        rows = [bytes.fromhex(row["hex"]) for row in csv.DictReader(file, delimiter="\t")]
    decoder = ef01.Decoder()
    packets = [packet for byte in b"".join(rows) for packet in decoder.feed(bytes([byte]))]
    assert len(packets) == 42
    assert [ef01.encode(packet) for packet in packets] == [row for row in rows if row != b"\x55"]
    assert decoder.skipped == 1
    parameters = [p.payload[1:] for p in packets if len(p.payload) == 17]
    assert [ef01.SYSTEM_PARAMETERS.unpack(data)[2] for data in parameters] == [200, 80, 100]


def test_gt_open_and_its_answer():
    assert gt.encode(gt.Message(gt.Command.OPEN)).hex() == "55aa01000000000001000101"
    answer = bytes.fromhex("55aa01000000000030003001")
    assert gt.Decoder().feed(answer) == [gt.Message(gt.Command.ACK, 0)]


def test_the_left_pixel_is_the_high_nibble():
    assert ef01.unpack_pixels(b"\xf0\x1e") == bytes([255, 0, 17, 238])
    assert ef01.pack_pixels(np.array([[255, 0, 17, 238]], np.uint8)) == b"\xf0\x1e"


@pytest.mark.parametrize(("codec", "packets"), [(ef01, ef01_packets), (gt, gt_packets)])
@given(data=st.data())
def test_packets_survive_any_cutting(codec, packets, data):
    sent = data.draw(st.lists(packets, max_size=4))
    stream = b"\x55\x00".join(map(codec.encode, sent))
    size = data.draw(st.integers(1, 40))
    decoder = codec.Decoder()
    pieces = (stream[start : start + size] for start in range(0, len(stream), size))
    assert [packet for piece in pieces for packet in decoder.feed(piece)] == sent


def mutate(chance, stream):
    data = bytearray(stream)
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(data) + 1)
        match chance.randrange(4):
            case 0:
                data[at : at + 1] = chance.randbytes(1)
            case 1:
                del data[at : at + chance.randint(1, 8)]
            case 2:
                data[at:at] = chance.randbytes(chance.randint(1, 8))
            case 3:
                data[at:at] = stream[: chance.randint(1, 12)]
    return bytes(data)


@pytest.mark.soak
@pytest.mark.parametrize(
    ("codec", "packets", "longest"),
    [
        (
            ef01,
            [ef01.Packet(2**32 - 1, 7, bytes(range(size))) for size in (1, 3, 5, 17, 33, 128)],
            267,
        ),
        (gt, [gt.Message(0x30, 5), gt.Message(0x31, 0x1008), bytes(range(24))], 30),
    ],
    ids=["ef01", "gt511"],
)
def test_mutated_input_is_bounded_and_invents_nothing(codec, packets, longest):
    chance = random.Random(4)
    frames = [codec.encode(packet) for packet in packets]
    decoder, recent, decoded = codec.Decoder(), b"", 0
    for _ in range(count := rounds(5_000, 1_000_000)):
        data = mutate(chance, chance.choice(frames) + chance.choice(frames))
        recent = recent[-longest:] + data
        for packet in decoder.feed(data):
            assert codec.encode(packet) in recent
            decoded += 1
        assert len(decoder._buffer) < longest
    assert decoded > count / 4
