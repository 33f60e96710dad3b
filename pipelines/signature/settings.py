"""The `signature` table of the settings file."""

from pathlib import Path
from typing import Annotated

import msgspec

from pipelines.modality import ModalitySettings
from pipelines.signature.motion import ResampleTime
from pipelines.signature.published.stages import LocalFeatures, NormaliseSize, Resample, Smooth
from pipelines.signature.strokes import Retime
from streamer.errors import BadInput
from streamer.stages import Stage

DEFAULT_STAGES = (Retime(), ResampleTime())
PUBLISHED_STAGES = (Retime(), Smooth(), NormaliseSize(), Resample(0.01, "time"), LocalFeatures())

AnyStage = Retime | ResampleTime | Smooth | NormaliseSize | Resample | LocalFeatures


class SignatureSettings(ModalitySettings, frozen=True, kw_only=True):
    idle_seconds: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 2.0
    """How long the pen stays up before the signature counts as ended."""
    stages: Annotated[tuple[AnyStage, ...], msgspec.Meta(min_length=1, max_length=12)] | None = None
    """Unset means the method's own chain, which is the one that its threshold was fitted for."""
    radius: Annotated[int, msgspec.Meta(ge=1, le=100)] = 10
    """How far from the coarse path `fastdtw` looks."""
    parameters: Path | None = None
    """A file from `inkridge train signature`, in place of the shipped one."""

    def __post_init__(self) -> None:
        first, middle, last = self.chain[0], self.chain[1:-1], self.chain[-1]
        ending = self._own_chain[-1]
        misplaced = any(isinstance(s, Retime | ResampleTime | LocalFeatures) for s in middle)
        if misplaced or not isinstance(first, Retime) or type(last) is not type(ending):
            raise BadInput(
                f"the stages of method {self.method!r} must start with retime and end with "
                f"{ending.name}, with only smooth, normalise_size and resample between"
            )

    @property
    def chain(self) -> tuple[Stage, ...]:
        return self.stages or self._own_chain

    @property
    def _own_chain(self) -> tuple[Stage, ...]:
        return DEFAULT_STAGES if self.method == "default" else PUBLISHED_STAGES
