"""Uploaded files, laid out on disk for the same readers that the command line uses."""

import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from aiohttp import web

from inkridge.console.state import CONSOLE
from streamer.errors import BadInput

T = TypeVar("T")

LARGEST_UPLOAD = 128 << 20


async def read_upload(request: web.Request, read: Callable[[list[Path]], T], most: int = 1) -> T:
    """Call `read` in a thread, on private copies that are gone when it returns."""
    try:
        form = await request.clone(client_max_size=LARGEST_UPLOAD).post()
    except web.HTTPRequestEntityTooLarge:
        raise BadInput(f"an upload may take {LARGEST_UPLOAD >> 20} MB at most") from None
    except ValueError as error:
        raise BadInput(f"malformed upload: {error}") from error
    files = [field for field in form.values() if isinstance(field, web.FileField)]
    try:
        if not 0 < len(files) <= most:
            raise BadInput("choose one file" if most == 1 else f"choose 1 to {most} files")
        return await request.app[CONSOLE].work(_read_copies, files, read)
    finally:
        for field in files:
            field.file.close()


def _read_copies(files: list[web.FileField], read: Callable[[list[Path]], T]) -> T:
    with tempfile.TemporaryDirectory(prefix="inkridge-") as folder:
        paths: list[Path] = []
        for field in files:
            name = "".join(c for c in field.filename if c.isprintable() and c != os.sep)
            name = name[-60:].lstrip(".") or "file"
            while (path := Path(folder, name)).exists():
                name = f"_{name}"
            with path.open("wb") as copy:
                shutil.copyfileobj(field.file, copy)
            paths.append(path)
        try:
            return read(paths)
        except BadInput as error:
            raise BadInput(str(error).replace(folder + os.sep, "")) from error
