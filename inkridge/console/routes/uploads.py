"""Enrolments and lists of people, from uploaded files."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from aiohttp import web

from inkridge.admin.enrolling import MOST_REFERENCES, vetted
from inkridge.console.forms import read_upload
from inkridge.console.pictures import picture_of
from inkridge.console.state import CONSOLE, answer
from inkridge.core import Core
from inkridge.people_file import read_people
from inkridge.store.encoding import encode_sample
from streamer.errors import BadInput

routes = web.RouteTableDef()


class Vetted(msgspec.Struct):
    name: str
    picture: dict[str, Any] | None = None
    quality: float | None = None
    problem: str | None = None


@routes.post("/api/upload/samples")
async def enroll_from_files(request: web.Request) -> web.Response:
    """All of the files are enrolled, or none: then the answer says which to replace."""
    console, query = request.app[CONSOLE], request.query
    subject: dict[str, Any] = {key: query.get(key, "") for key in ("person", "modality", "label")}
    subject |= {key: query.get(key) == "true" for key in ("duress", "replace")}
    vet = partial(_vet, console.gateway.core, subject["modality"], _dpi(query.get("dpi")))
    files, samples = await read_upload(request, vet, MOST_REFERENCES)
    enrolment = None
    if len(samples) == len(files):
        enrolment = await console.call(request, "enrolment.add", {**subject, "samples": samples})
    return answer({"files": files, "enrolment": enrolment})


@routes.post("/api/upload/people")
async def import_people(request: web.Request) -> web.Response:
    people = await read_upload(request, lambda paths: read_people(paths[0]))
    return answer(await request.app[CONSOLE].call(request, "people.import", {"people": people}))


def _dpi(text: str | None) -> float | None:
    if text and not (text.isdecimal() and len(text) < 5 and 250 <= int(text) <= 1000):
        raise BadInput("the resolution must be from 250 to 1000 dpi")
    return float(text) if text else None


def _vet(
    core: Core, name: str, dpi: float | None, paths: list[Path]
) -> tuple[list[Vetted], dict[str, bytes]]:
    modality = core.modality(name)
    files, samples = [Vetted(path.name) for path in paths], {}
    for path, file in zip(paths, files, strict=True):
        try:
            sample = modality.read(path, dpi)
            file.picture = picture_of(sample)
            file.quality = float(modality.quality(vetted(core, name, sample)))
            samples[file.name] = encode_sample(sample)
        except BadInput as error:
            file.problem = str(error).replace(str(path), path.name)
    return files, samples
