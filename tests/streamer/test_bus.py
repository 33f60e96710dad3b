import asyncio

import pytest

from streamer.bus import Bus
from streamer.frames import DeviceState, FramesLost, Tick
from streamer.stages import Chain, Stage
from streamer.tasks import in_background


async def drain(subscription):
    return [await anext(subscription) for _ in range(len(subscription))]


async def test_a_subscription_gets_only_its_kinds_and_source_while_it_lasts():
    bus = Bus()
    with bus.subscribe(Tick, source="a") as ticks, bus.subscribe() as everything:
        frames = [Tick("a", 1), Tick("b", 2), DeviceState("a", 3, True)]
        for frame in frames:
            bus.publish(frame)
    bus.publish(Tick("a", 4))
    assert await drain(ticks) == frames[:1]
    assert await drain(everything) == frames


async def test_a_slow_reader_loses_only_its_own_frames_and_is_told():
    bus = Bus()
    with bus.subscribe(capacity=2) as slow, bus.subscribe() as quick:
        for time in range(1000):
            bus.publish(Tick("a", time))
        assert await drain(slow) == [Tick("a", 0), Tick("a", 1), FramesLost("a", 999, 998)]
        assert len(quick) == 1000


async def test_a_limited_wait_gives_a_frame_if_there_is_one_and_else_none():
    bus = Bus()
    with bus.subscribe() as frames:
        assert await frames.next_within(0) is None
        bus.publish(Tick("a", 1))
        assert await frames.next_within(-1) == Tick("a", 1)
        asyncio.get_running_loop().call_soon(bus.publish, Tick("a", 2))
        assert await frames.next_within(1000) == Tick("a", 2)


def test_stages_chain_in_order_and_can_be_traced():
    class AddOffset(Stage, frozen=True):
        offset: int

        def __call__(self, value):
            return 10 * value + self.offset

    traced = []
    assert Chain([AddOffset(1), AddOffset(2)])(0, lambda *step: traced.append(step)) == 12
    assert traced == [("add_offset", 1), ("add_offset", 12)]


async def test_a_failing_service_ends_the_block_with_its_own_error():
    async def fail():
        raise KeyError("service")

    with pytest.raises(KeyError, match="service"):
        async with in_background(fail(), asyncio.sleep(1000)):
            await asyncio.sleep(1000)
