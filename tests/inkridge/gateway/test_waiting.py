"""Administration never keeps a door waiting for long."""

import asyncio
import threading

import pytest

from inkridge.galleries import Gallery
from inkridge.gateway import gateway
from inkridge.store.encoding import encode_sample
from tests import dial
from tests.rig import hands, rig, settings_for, until


@pytest.fixture
async def site(mosquitto, monkeypatch):
    dial.register(monkeypatch)
    async with rig(settings_for(mosquitto), hands(pad="dial")) as started:
        yield started


async def test_a_door_decides_between_the_searches_of_an_enrolment(site, monkeypatch):
    await site.enroll("one", "dial", 1)
    searched, someone_waits, search = [], threading.Event(), Gallery.search

    def noting(gallery, probe):
        searched.append(probe[0])
        someone_waits.wait()
        return search(gallery, probe)

    monkeypatch.setattr(Gallery, "search", noting)
    enrolling = asyncio.create_task(site.enroll("two", "dial", 2))
    try:
        await until(lambda: searched)
        site.driver("pad").give(dial.reading(1))
        await until(site.gateway.decider._thread._work_queue.qsize)
    finally:
        someone_waits.set()
    await enrolling
    assert (await site.decision())["person"] == "one"
    assert searched == [2, 1, 2]


async def test_a_matcher_that_no_device_uses_is_loaded_once_without_compiling(site, monkeypatch):
    loaded = []
    monkeypatch.setattr(gateway, "load_matchers", lambda _, each: loaded.extend(each))
    await site.enroll("one", "dial", 1)
    await site.enroll("one", "knob", 1)
    await site.call("judge", person="one", modality="knob", sample=encode_sample(dial.reading(1)))
    assert [modality.name for modality in loaded] == ["knob"]
