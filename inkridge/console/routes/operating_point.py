"""Error curves: of scores that the administrator uploads, or else of made-up ones."""

from functools import partial
from pathlib import Path
from typing import Any

from aiohttp import web

from inkridge.console.curves import curves_of, made_up_scores
from inkridge.console.forms import read_upload
from inkridge.console.state import CONSOLE, answer
from inkridge.core import Core
from pipelines.evaluation.score_files import read_scores
from pipelines.registry import MODALITIES

routes = web.RouteTableDef()


@routes.get("/api/scores/example")
async def example(request: web.Request) -> web.Response:
    curves = await request.app[CONSOLE].work(lambda: curves_of(made_up_scores(), None))
    return answer({"curves": curves})


@routes.post("/api/upload/scores")
async def uploaded(request: web.Request) -> web.Response:
    core = request.app[CONSOLE].gateway.core
    return answer(await read_upload(request, partial(_describe, core)))


def _describe(core: Core, paths: list[Path]) -> dict[str, Any]:
    """The gateway's threshold is marked only on scores of the matcher that it runs."""
    found = read_scores(paths[0])
    name, method, configured = None, None, None
    if found.modality and found.modality in MODALITIES.names():
        modality = core.modality(found.modality)
        name, method = modality.name, found.method
        if method in (None, modality.settings.method):
            configured = float(modality.threshold())
    curves = curves_of(found.scores, configured)
    return {"file": paths[0].name, "modality": name, "method": method, "curves": curves}
