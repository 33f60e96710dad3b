"""An enrolment at a module: its own template, and the pictures of the same presses."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from devices.modules.conversation import Unanswered
from devices.modules.module import Module
from devices.modules.presses import Presses
from streamer.errors import Refused
from streamer.samples import GreyImage


class Guide(Protocol):
    """The gateway's side of an enrolment."""

    async def vet(self, image: GreyImage) -> None:
        """Raise `Refused` to have this press repeated."""

    def advance(self, taken: int, refusal: Refused | None) -> None:
        """Called before the first press, and after each."""


@dataclass(frozen=True, slots=True)
class ModuleEnrolment:
    model: str
    template: bytes
    images: tuple[GreyImage, ...]
    """Empty if the module does not give pictures away."""


async def collect(
    module: Module,
    presses: Presses,
    guide: Guide,
    between_polls: Callable[[], Awaitable[None]],
) -> ModuleEnrolment:
    """Take presses until the module has merged them, which shows that they are of one finger."""

    async def examine() -> list[GreyImage]:
        await module.check_capture()
        image = None
        # Some modules meet a command that they lack as if it were garbled.
        with suppress(Unanswered):
            image = await module.upload_image()
        if image is None:
            return []
        await guide.vet(image)
        return [image]

    images: list[GreyImage] = []
    template = None
    taken = 0
    guide.advance(taken, None)
    while template is None:
        await between_polls()
        try:
            uploaded = await presses.poll(module, examine, best=True)
        except Refused as refusal:
            guide.advance(taken, refusal)
            continue
        if uploaded is None:
            continue
        try:
            template = await module.add_press(taken)
        except Refused as refusal:
            taken, images = 0, []
            guide.advance(taken, refusal)
            continue
        taken += 1
        images += uploaded
        guide.advance(taken, None)
    return ModuleEnrolment(module.model, template, tuple(images))
