"""Start-up, memory, and each feature through each interface: at the usual size, and ten times it.

Times are by the clock. With `--cpu` they are processor time, which a busy machine distorts less.
"""

import os

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import argparse
import asyncio
import inspect
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import aiohttp

from benchmarks.interfaces import features
from benchmarks.interfaces.premises import PEOPLE, Premises
from benchmarks.interfaces.processes import RunningGateway, gateway, inkridge, own_cpu_seconds
from inkridge.admin.client import local_caller
from inkridge.compiling import compile_matchers
from inkridge.core import Core
from inkridge.settings import Settings
from inkridge.store.store import Store
from inkridge.terminal import Terminal
from streamer.clock import SystemClock
from streamer.tasks import in_background
from tests.console.serving import Client
from tests.rig import PATIENCE, until

SCALES = (1, 10)
INTERFACES = ("library", "command line", "MQTT", "console")
REPEATS, ENOUGH_SECONDS = 3, 0.3
"""The best of three, or of as many as fit in that much processor time."""


class Timings:
    def __init__(self, by_cpu: bool) -> None:
        self._by_cpu = by_cpu
        self.gateway_rows: dict[str, list[str]] = defaultdict(list)
        self.feature_rows: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))

    def note(self, row: str, cell: str) -> None:
        print(row, cell, file=sys.stderr)
        self.gateway_rows[row].append(cell)

    async def best(self, work: Callable[[], Any], helper: RunningGateway | None = None) -> float:
        def used() -> float:
            return own_cpu_seconds() + (helper.cpu_seconds() if helper else 0)

        clock, began, took = used if self._by_cpu else time.perf_counter, used(), []
        while len(took) < REPEATS and used() - began < ENOUGH_SECONDS:
            started = clock()
            if inspect.isawaitable(result := work()):
                await result
            took.append(clock() - started)
        return min(took)

    async def add(
        self, interface: str, offered: features.Features, helper: RunningGateway | None = None
    ) -> None:
        for name, work in offered:
            milliseconds = 1000 * await self.best(work, helper)
            print(f"{interface}: {name}: {milliseconds:.1f} ms", file=sys.stderr)
            self.feature_rows[name][interface].append(f"{milliseconds:,.{milliseconds < 10:d}f}")

    async def without_a_gateway(self, premises: Premises) -> bytes:
        """Returns the terminal's key."""
        with closing(Store.open(premises.home)) as store:
            core = Core(premises.settings, store, SystemClock())
            offered = list(features.through_the_library(premises, local_caller(core, "bench")))
            for _, load in offered[:-1]:
                load()
            await self.add("library", iter(offered))
            key = store.keys.of("terminal", "office")[0]
        await self.add("command line", features.through_the_command_line(premises))
        return key

    async def at_rest(self, premises: Premises, has_devices: bool) -> None:
        started, devices = time.perf_counter(), "present" if has_devices else "absent"
        async with gateway(premises, has_devices) as running:
            ready = running.cpu_seconds() if self._by_cpu else time.perf_counter() - started
            idle = await running.idle_percent()
            self.note(f"idle, devices {devices} | 1% of a core", f"{idle:.2f}%")
            if not has_devices:
                self.note("ready | 2 s", f"{ready:.2f} s")
                self.note("peak resident memory | 220 MB", running.memory())

    async def at_work(self, premises: Premises, key: bytes) -> None:
        settings = premises.settings
        terminal = Terminal(settings.mqtt, settings.gateway, "office", key)
        async with (
            gateway(premises, has_devices=True) as running,
            in_background(terminal.link.run()),
            aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session,
        ):
            await until(lambda: terminal.link.is_connected)
            await until_at_work(terminal)
            await self.add("MQTT", features.through_mqtt(premises, terminal), running)
            client = Client(session, f"http://127.0.0.1:{settings.console.port}")
            await client.log_in()
            await self.add("console", features.through_the_console(premises, client), running)
            self.note("the same, after the work below | 220 MB", running.memory())


async def until_at_work(terminal: Terminal) -> None:
    """The gateway is ready a moment before it is subscribed and its devices are greeted."""
    async with asyncio.timeout(PATIENCE):
        while True:
            with suppress(TimeoutError):
                status = await asyncio.wait_for(terminal.request("status"), 1)
                if all(device["online"] for device in status["devices"]):
                    return


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    print(*(f"| {' | '.join(row)} |" for row in rows), "", sep="\n")


async def main(folder: Path, by_cpu: bool, compiles: bool) -> None:
    timings, new = Timings(by_cpu), folder / "new"
    compile_matchers(Settings())
    took = await timings.best(lambda: inkridge(new, "--help"))
    starts = [["`inkridge --help`", "0.15 s", f"{took:.2f} s"]]
    if compiles:
        took = await timings.best(lambda: inkridge(new, "init", NUMBA_CACHE_DIR=f"{folder}/cache"))
        starts.append(["`inkridge init`, compiling every matcher", "90 s", f"{took:.0f} s"])
    print_table(["start-up", "target", "measured"], starts)
    for scale in SCALES:
        with tempfile.TemporaryDirectory(dir=folder) as place:
            (premises := Premises(Path(place), scale)).build()
            for has_devices in (True, False):
                await timings.at_rest(premises, has_devices)
            await timings.at_work(premises, await timings.without_a_gateway(premises))
    sizes = [f"{scale * PEOPLE:,} people" for scale in SCALES]
    rows = [[name, *cells] for name, cells in timings.gateway_rows.items()]
    print_table(["a gateway", f"target at {PEOPLE:,}", *sizes], rows)
    rows = [
        [name, *(" / ".join(cells[interface]) or "-" for interface in INTERFACES)]
        for name, cells in timings.feature_rows.items()
    ]
    print_table(["ms, usual / ten times", *INTERFACES], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cpu", action="store_true", help="report processor time")
    parser.add_argument("--no-compile", action="store_true", help="leave out the cold `init`")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(scratch), options.cpu, not options.no_compile))
