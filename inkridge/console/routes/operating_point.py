"""Error curves: of scores that the administrator uploads, or else of synthetic writers."""

from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np
from aiohttp import web

from inkridge.console.curves import SYNTHETIC_WRITERS, curves_of, synthetic_scores
from inkridge.console.forms import read_upload
from inkridge.console.state import CONSOLE, answer
from inkridge.core import Core
from pipelines.evaluation.score_files import ScoreFile, read_scores
from pipelines.evaluation.scores import ScoreSet
from pipelines.registry import MODALITIES
from pipelines.signature.modality import Signature

routes = web.RouteTableDef()


@routes.get("/api/scores/synthetic")
async def synthetic(request: web.Request) -> web.Response:
    console = request.app[CONSOLE]
    core = console.gateway.core
    if "synthetic scores" not in console.remembered:
        signature = cast(Signature, core.gallery("signature").modality)
        scored = []
        for writer in range(SYNTHETIC_WRITERS):
            scored += await console.work(synthetic_scores, signature, writer)
        values, kinds = zip(*scored, strict=True)
        scores = ScoreSet(np.array(values), np.array(kinds, np.int8))
        found = ScoreFile(scores, modality=signature.name, method=signature.settings.method)
        console.remembered["synthetic scores"] = await console.work(_describe, core, found)
    return answer({**console.remembered["synthetic scores"], "writers": SYNTHETIC_WRITERS})


@routes.post("/api/upload/scores")
async def uploaded(request: web.Request) -> web.Response:
    core = request.app[CONSOLE].gateway.core
    return answer(await read_upload(request, partial(_describe_file, core)))


def _describe_file(core: Core, paths: list[Path]) -> dict[str, Any]:
    return {**_describe(core, read_scores(paths[0])), "file": paths[0].name}


def _describe(core: Core, found: ScoreFile) -> dict[str, Any]:
    """The gateway's threshold is marked only on scores of the matcher that it runs."""
    configured = None
    if found.modality and found.modality in MODALITIES.names():
        modality = core.gallery(found.modality).modality
        if found.method in (None, modality.settings.method):
            configured = float(modality.threshold())
    curves = curves_of(found.scores, configured)
    return {"modality": found.modality, "method": found.method, "curves": curves}
