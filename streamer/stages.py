"""Stages: named, tunable steps that chain, each taking what the one before it returned."""

import re
from collections.abc import Callable, Iterable
from typing import Any

import msgspec

Tracer = Callable[[str, Any], None]
"""Receives each stage's name and result. Results are biometric data, so tracing is opt-in."""


def _stage_name(qualified_name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", qualified_name.rpartition(".")[2]).lower()


class Stage(
    msgspec.Struct, frozen=True, forbid_unknown_fields=True, tag_field="stage", tag=_stage_name
):
    """A pure step whose fields are its parameters.

    A list of a union of stages is a valid settings type: `class NormaliseSize` with a field
    `height` is written `{ stage = "normalise_size", height = 2.0 }`.
    """

    @property
    def name(self) -> str:
        return str(self.__struct_config__.tag)

    def __call__(self, value: Any, /) -> Any:
        raise NotImplementedError


class Chain:
    """Stages applied in order."""

    def __init__(self, stages: Iterable[Stage]) -> None:
        self.stages = tuple(stages)

    def __call__(self, value: Any, tracer: Tracer | None = None) -> Any:
        for stage in self.stages:
            value = stage(value)
            if tracer:
                tracer(stage.name, value)
        return value
