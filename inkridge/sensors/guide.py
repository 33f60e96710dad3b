"""Guided enrolment at a module that matches by itself."""

import asyncio
from typing import Any

from devices.driver import DeviceFault
from devices.modules.driver import ModuleDriver
from inkridge.admin.enrolling import store_enrolment, vetted
from inkridge.gateway.guide import PATIENCE_SECONDS, Guide
from streamer.errors import BadInput, Refused
from streamer.samples import GreyImage

PICTURE_RETRIES = 3
"""After so many, a picture that only our own matcher dislikes no longer holds the person up."""


class ModuleGuide(Guide):
    """The module takes the presses, and its template is stored with their pictures."""

    @property
    def _driver(self) -> ModuleDriver:
        return self._call.gateway.sensors.drivers[self._station.name]

    def _count_needed(self) -> int:
        return self._driver.presses

    async def _collect(self) -> None:
        self._features: dict[GreyImage, Any] = {}
        self._pictures_refused = 0
        try:
            async with asyncio.timeout(PATIENCE_SECONDS) as self._patience:
                made = await self._driver.enrol(self)
            self._references = [self._features[i] for i in made.images if i in self._features]
        except DeviceFault as fault:
            raise BadInput(str(fault)) from fault
        finally:
            self._features = {}
        self._samples = list(made.images)
        self._templates = {made.model: made.template}

    def _store(self) -> dict[str, Any]:
        enrolled = store_enrolment(
            self._call, self._subject, self._samples, self._references, self._templates
        )
        if not self._references:
            enrolled["warnings"].append(
                "no usable picture was stored: it works in module mode only"
            )
        return enrolled

    async def vet(self, image: GreyImage) -> None:
        core, modality = self._call.core, self._subject.modality
        try:
            self._features[image] = await asyncio.to_thread(vetted, core, modality, image)
        except Refused:
            self._pictures_refused += 1
            if self._pictures_refused <= PICTURE_RETRIES:
                raise

    def advance(self, taken: int, refusal: Refused | None) -> None:
        self._patience.reschedule(asyncio.get_running_loop().time() + PATIENCE_SECONDS)
        # Only their number matters until the module has merged the presses.
        self._references = [None] * taken
        if refusal:
            self._ask_again(refusal.advice)
        elif taken:
            needed = self.progress.needed
            again = f"Good. Lift it, and press again ({taken + 1} of {needed})"
            message = again if taken < needed else "Good. That is all."
            self._report("prompt", tries=self.progress.tries + 1, message=message)
