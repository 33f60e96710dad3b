"""A store full of synthetic people, and the files that its users would bring."""

from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from uuid import uuid4

import cv2
import msgspec
import numpy as np

from benchmarks.pens import as_pen_reports
from devices.hid.emulator import DESCRIPTOR, pen_reports
from devices.logs.hid_recorder import format_hid_recorder
from inkridge.admin.client import local_caller
from inkridge.core import Core
from inkridge.demo.ports import free_port
from inkridge.home import Home
from inkridge.initialise import initialise
from inkridge.settings import Settings
from inkridge.settings_file import load_settings
from inkridge.store.records import Enrolment, Person, Samples
from inkridge.store.store import Store
from pipelines.registry import MODALITIES
from streamer.clock import SystemClock
from streamer.samples import PenTrace
from tests.console.serving import PASSWORD

PEOPLE, RECORDS, NEWCOMERS, TRIALS, LOGGED_SIGNATURES = 1000, 5000, 100, 100, 10
AT_THE_DOOR = ("signature", "fingerprint")
DISTINCT_PEOPLE = 25
"""Beside the first, who is probed. The rest of the store repeats their templates."""
PROBE = 10

_SETTINGS = """
[mqtt]
embedded = true
protocol = "3.1.1"
port = {broker}
username = "bench"
password = "{password}"
[console]
port = {console}
[doors.front]
[devices.pad]
driver = "hid"
door = "front"
[devices.scanner]
driver = "ef01"
door = "front"
mode = "host"
port = "{folder}/scanner"
[terminals.office]
doors = ["front"]
administrator = true
"""

matcher = cache(Settings().modality)
_templates: dict[tuple[str, int], bytes] = {}


@dataclass(frozen=True)
class Premises:
    folder: Path
    scale: int

    @property
    def home(self) -> Home:
        return Home(self.folder / "state")

    @property
    def settings(self) -> Settings:
        return load_settings(self.home.settings)

    def file(self, modality: str, person: int, attempt: int) -> Path:
        """It has `scale` times the usual points or pixels."""
        path = self.folder / f"{modality}-{person}-{attempt}"
        path = path.with_suffix(".csv" if modality == "signature" else ".png")
        if path.exists():
            return path
        sample = matcher(modality).synthesise(person, attempt)
        if isinstance(sample, PenTrace):
            rows = np.arange(len(sample.points))
            finer = np.linspace(0, rows[-1], self.scale * rows[-1] + 1)
            *columns, tip = (np.interp(finer, rows, column) for column in sample.points.T)
            table = np.column_stack([*columns, tip.round()])
            np.savetxt(path, table, "%.4f", ",", header="t,x,y,pressure,tip", comments="")
        elif modality != "palm":
            # A finger or an eye must keep its size in pixels, so the picture shows more around it.
            margins = [(round(side * (self.scale**0.5 - 1) / 2),) for side in sample.pixels.shape]
            cv2.imwrite(str(path), np.pad(sample.pixels, margins, "edge"))
        else:
            zoom = self.scale**0.5
            cv2.imwrite(str(path), cv2.resize(sample.pixels, None, fx=zoom, fy=zoom))
        return path

    def trials(self) -> Path:
        """Each of 10 or 100 signatures against each of ten writers."""
        usual = Premises(self.folder / "trials", 1)
        usual.folder.mkdir()
        rows = ["references,probe"]
        for writer in range(10):
            references = "|".join(usual.file("signature", writer, n).name for n in range(5))
            for n in range(self.scale * TRIALS // 10):
                rows.append(f"{references},{usual.file('signature', n % 10, PROBE + n).name}")
        (path := usual.folder / "trials.csv").write_text("\n".join(rows))
        return path

    def pen_log(self) -> Path:
        once = pen_reports(as_pen_reports(matcher("signature").synthesise(0, 0)))
        count = self.scale * LOGGED_SIGNATURES
        reports = [(15 * n + t, raw) for n in range(count) for t, raw in once]
        (path := self.folder / "pen.hid").write_text(format_hid_recorder(DESCRIPTOR, reports))
        return path

    def build(self) -> None:
        ports = {"broker": free_port(), "console": free_port()}
        initialise(self.home, _SETTINGS.format(password=uuid4(), folder=self.folder, **ports))
        with closing(Store.open(self.home)) as store:
            core = Core(self.settings, store, SystemClock())
            local_caller(core, "bench")("console.password", password=PASSWORD)
            for first in range(0, self.scale * PEOPLE, 500):
                _enroll(core, range(first, first + 500))
            with store.database.transaction():
                for _ in range(self.scale * RECORDS):
                    core.audit("decision", "denied", "no_match", door="front")


def _enroll(core: Core, numbers: range) -> None:
    """Only templates are stored: samples are read only when an algorithm has changed."""
    records, templates = [], {}
    for number in numbers:
        records.append(person := Person(id=str(uuid4()), name=f"person-{number}"))
        for name in AT_THE_DOOR if number else MODALITIES.names():
            enrolment = Enrolment(
                id=str(uuid4()), person=person.id, modality=name, created_at=core.clock.wall()
            )
            records += [Samples(id=enrolment.id, encoded=()), enrolment]
            templates[enrolment.id] = _template(core, name, number and 1 + number % DISTINCT_PEOPLE)
    core.commit("bench", "enrolment.add", records, templates=templates)


def _template(core: Core, name: str, person: int) -> bytes:
    if (name, person) not in _templates:
        modality = matcher(name)
        attempts = range(modality.guided_references)
        references = [modality.extract(modality.synthesise(person, n)) for n in attempts]
        _templates[name, person] = core.gallery(name).templates.build(references)
    return _templates[name, person]
