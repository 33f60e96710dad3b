"""Inkridge in other processes, and what they cost."""

import asyncio
import os
import re
import resource
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.interfaces.premises import Premises
from devices.ef01.emulator import Ef01Emulator

_MAIN = "from inkridge.cli import main; main()"
_WITH_A_TABLET = (
    "import os; os.environ['OPENBLAS_NUM_THREADS'] = '1'; "
    "from devices.hid import driver, emulator; driver.system_hidapi = emulator.HidPenEmulator; "
)
SETTLING_SECONDS, IDLE_SECONDS = 2, 5


def _environment(home: Path, **more: str) -> dict[str, str]:
    # An installed package has its bytecode.
    inherited = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    return inherited | {"INKRIDGE_HOME": str(home), "INKRIDGE_PASSPHRASE": "for timing only"} | more


def inkridge(home: Path, *arguments: object, **variables: str) -> None:
    command = [sys.executable, "-c", _MAIN, *map(str, arguments)]
    done = subprocess.run(command, env=_environment(home, **variables), capture_output=True)
    if done.returncode:
        raise RuntimeError(f"inkridge {arguments}: {(done.stdout + done.stderr).decode()}")


def own_cpu_seconds() -> float:
    """With that of the commands which have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@dataclass(frozen=True)
class RunningGateway:
    pid: int

    def cpu_seconds(self) -> float:
        # What clock_getcpuclockid(3) gives on Linux; Python does not wrap it.
        return time.clock_gettime(~self.pid << 3 | 2)

    def memory(self) -> str:
        """The resident set's peak, and the part of it now that no file backs."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        peak, own = (int(n) * 1024 / 1e6 for n in re.findall(r"(?:VmHWM|RssAnon):\s+(\d+)", status))
        return f"{peak:.0f} MB ({own:.0f})"

    async def idle_percent(self) -> float:
        await asyncio.sleep(SETTLING_SECONDS)
        used, started = self.cpu_seconds(), time.perf_counter()
        await asyncio.sleep(IDLE_SECONDS)
        return 100 * (self.cpu_seconds() - used) / (time.perf_counter() - started)


@asynccontextmanager
async def gateway(premises: Premises, has_devices: bool) -> AsyncIterator[RunningGateway]:
    """`inkridge run`, once it says that it is ready."""
    async with AsyncExitStack() as stack:
        if has_devices:
            await stack.enter_async_context(Ef01Emulator(premises.folder / "scanner"))
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-c", _WITH_A_TABLET * has_devices + _MAIN, "run"),
            env=_environment(premises.home.folder),
            stderr=subprocess.PIPE,
        )
        log = b""
        while b": ready" not in log:
            if not (line := await process.stderr.readline()):
                raise RuntimeError(f"the gateway did not start: {log.decode()}")
            log += line
        stack.push_async_callback(process.communicate)
        stack.callback(process.terminate)
        yield RunningGateway(process.pid)
