import cv2
import numpy as np
import pytest

from devices.camera.driver import CameraDriver
from devices.camera.emulator import CameraEmulator
from devices.camera.steadiness import SCENERY_SECONDS, SteadyViews
from tests.devices.scanning import Running, texture
from tests.rig import until

WALL, HAND, OTHER_HAND = (texture(seed, (240, 320), blur=12).pixels for seed in range(3))


def offered(*spells):
    """Which spells, each a list of pictures a tenth of a second apart, give a sample."""
    views = SteadyViews(steady_seconds=0.35)
    film = [(number, picture) for number, spell in enumerate(spells) for picture in spell]
    return [number for tick, (number, view) in enumerate(film) if views.is_sample(view, tick / 10)]


def test_one_sample_for_each_steady_new_picture():
    still = [[picture] * 10 for picture in (WALL, HAND, OTHER_HAND, WALL, OTHER_HAND)]
    assert offered(*still) == [1, 2, 4]


def test_a_moving_hand_is_no_sample():
    assert offered([WALL] * 10, [np.roll(HAND, 3 * step, axis=1) for step in range(30)]) == []


def test_a_hand_that_shifts_a_little_is_still_one_sample():
    assert offered([WALL] * 10, [HAND] * 10, [np.roll(HAND, 2, axis=1)] * 10) == [1]


def test_a_change_of_exposure_is_no_sample():
    assert offered([WALL // 2] * 10, [WALL // 2 + 40] * 10) == []


def test_what_stays_becomes_the_empty_scene():
    moved_in = [OTHER_HAND] * int(10 * SCENERY_SECONDS + 10)
    assert offered([WALL] * 10, moved_in, [HAND] * 10, [OTHER_HAND] * 10) == [1, 2]


@pytest.fixture
def camera(tmp_path, monkeypatch):
    camera = CameraEmulator(WALL, frames_per_second=200)
    monkeypatch.setattr(cv2, "VideoCapture", camera)
    (tmp_path / "video").touch()
    return camera


async def test_a_region_outside_the_picture_is_named(tmp_path, camera):
    running = Running(CameraDriver, path=tmp_path / "video", modality="palm", region=(0, 99, 200))
    async with running.supervised():
        await running.offline_because("outside the camera's 320 by 240")


@pytest.mark.parametrize(
    ("settings", "seen"),
    [
        ({"modality": "iris"}, HAND),
        ({"modality": "palm"}, HAND[:, 40:280]),
        ({"modality": "palm", "region": (10, 20, 200)}, HAND[20:220, 10:210]),
    ],
)
async def test_capturing_unplugging_and_stopping(tmp_path, camera, settings, seen):
    running = Running(CameraDriver, path=tmp_path / "video", steady_seconds=0.01, **settings)
    async with running.supervised():
        await until(lambda: camera.frames > 10)
        camera.scene = HAND
        capture = await running.next_frame()
        assert np.abs(capture.sample.pixels.astype(int) - seen).max() <= 3
        camera.plugged = False
        await running.offline_because("unplugged")
        camera.plugged = True
        await until(lambda: running.online)
    assert (camera.handles, running.frames) == (0, [])


@pytest.mark.parametrize(("exists", "cause"), [(False, "not plugged in"), (True, "not a camera")])
async def test_opencv_is_given_only_a_camera(tmp_path, exists, cause):
    if exists:
        cv2.imwrite(str(tmp_path / "hand.png"), HAND)
    running = Running(CameraDriver, path=tmp_path / "hand.png", modality="iris")
    async with running.supervised():
        await running.offline_because(cause)
