"""Has the reading process do one job."""

import asyncio
import os
import signal
import sys
from asyncio.subprocess import PIPE
from pathlib import Path
from typing import Any, Literal

import msgspec

from streamer.errors import BadInput

REFUSED = 2
"""The status with which it ends when what it printed is a message for the user."""


class Job(msgspec.Struct, frozen=True, kw_only=True):
    reader: Literal["people", "samples", "scores"]
    names: list[str]
    """Of files in the process's working folder."""
    modalities: dict[str, dict[str, Any]]
    """Their tables in the gateway's settings."""
    settings_path: str
    modality: str = ""
    dpi: float | None = None


async def run_job(job: Job, folder: Path) -> Any:
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-P", "-m", "inkridge.console.uploads.readers"),
        stdin=PIPE,
        stdout=PIPE,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
        process_group=0,
    )
    try:
        output, _ = await process.communicate(msgspec.msgpack.encode(job))
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()
    if process.returncode == -signal.SIGKILL:
        raise BadInput("the gateway has too little memory to read this: use the command line")
    if process.returncode == REFUSED:
        raise BadInput(output.decode())
    if process.returncode:
        raise BadInput("reading this failed inside the gateway: see its log")
    return msgspec.msgpack.decode(output)
