"""Each feature, as each interface that offers it is asked for it."""

from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from benchmarks.interfaces.premises import AT_THE_DOOR, NEWCOMERS, PROBE, Premises, matcher
from benchmarks.interfaces.processes import inkridge
from inkridge.admin.client import Caller
from inkridge.people_file import read_people
from inkridge.store.encoding import encode_sample
from inkridge.terminal import Terminal
from pipelines.registry import MODALITIES
from tests.console.serving import Client

Features = Iterator[tuple[str, Callable[[], Any]]]

_NEW_PERSON = 100
_VERBS = {
    "list 1,000 people": ("people.list", {}),
    "change a person": ("people.disable", {"person": "person-7"}),
    "status": ("status", {}),
    "read the audit log": ("audit.list", {}),
    "verify the audit log": ("audit.verify", {}),
}
_batches = count()


def _references(premises: Premises, modality: str) -> list[Path]:
    attempts = range(matcher(modality).guided_references)
    return [premises.file(modality, _NEW_PERSON, n) for n in attempts]


def _newcomers(premises: Premises) -> Path:
    batch = next(_batches)
    names = (f"newcomer-{batch}-{n}" for n in range(premises.scale * NEWCOMERS))
    (path := premises.folder / "people.csv").write_text("\n".join(["name", *names]))
    return path


def through_the_library(premises: Premises, call: Caller) -> Features:
    def judge(modality: str, person: str | None) -> None:
        sample = encode_sample(matcher(modality).read(premises.file(modality, 0, PROBE)))
        verdict = call("judge", modality=modality, sample=sample, person=person)
        assert verdict["score"] is not None, verdict

    def enroll(modality: str) -> None:
        read = matcher(modality).read
        samples = {f.name: encode_sample(read(f)) for f in _references(premises, modality)}
        call("enrolment.add", person="new", modality=modality, samples=samples, replace=True)

    for name in MODALITIES.names():
        yield f"verify, {name}", lambda name=name: judge(name, "person-0")
    for name in AT_THE_DOOR:
        yield f"identify, {name}", lambda name=name: judge(name, None)
        yield f"enroll, {name}", lambda name=name: enroll(name)
    for feature, (verb, data) in _VERBS.items():
        yield feature, lambda verb=verb, data=data: call(verb, **data)
    yield "import people", lambda: call("people.import", people=read_people(_newcomers(premises)))


def through_the_command_line(premises: Premises) -> Features:
    def command(*arguments: object) -> Callable[[], None]:
        return lambda: inkridge(premises.home.folder, *arguments)

    for name in MODALITIES.names():
        probe = premises.file(name, 0, PROBE)
        yield f"verify, {name}", command("verify", "person-0", name, probe)
        if name in AT_THE_DOOR:
            yield f"identify, {name}", command("identify", name, probe)
            references = _references(premises, name)
            yield f"enroll, {name}", command("enroll", "new", name, "--replace", *references)
    yield "list 1,000 people", command("people", "list")
    yield "change a person", command("people", "disable", "person-7")
    yield "status", command("status")
    yield "read the audit log", command("audit")
    yield "verify the audit log", command("audit", "--verify")
    yield "import people", lambda: command("people", "import", _newcomers(premises))()
    yield "back up", command("backup", premises.folder / "backup")
    yield "score signature trials", command("score", "signature", premises.trials())
    yield "decode a pen log", command("decode", premises.pen_log())


def through_mqtt(premises: Premises, terminal: Terminal) -> Features:
    async def claim_and_cancel() -> None:
        decision = await terminal.claim("person-0", "pad", transaction := f"t{next(_batches)}")
        await terminal.request("cancel", transaction)
        await decision

    def import_people() -> Any:
        return terminal.request("people.import", people=read_people(_newcomers(premises)))

    for feature, (verb, data) in _VERBS.items():
        if not verb.startswith("audit"):
            yield feature, lambda verb=verb, data=data: terminal.request(verb, **data)
    yield "claim, cancel, and hear the decision", claim_and_cancel
    yield "import people", import_people


def through_the_console(premises: Premises, client: Client) -> Features:
    async def call(verb: str, data: dict[str, Any]) -> None:
        response = await client.send("POST", f"/api/call/{verb}", json=data)
        assert response.ok, response.body

    async def upload(what: str, files: list[Path], **subject: str) -> None:
        answer = await client.upload(what, [(f.name, f.read_bytes()) for f in files], **subject)
        assert "error" not in answer, answer
        assert what == "people" or answer["enrolment"], answer

    for name in AT_THE_DOOR:
        files, subject = _references(premises, name), {"person": "new", "modality": name}
        yield (
            f"enroll, {name}",
            lambda f=files, s=subject: upload("samples", f, replace="true", **s),
        )
    for feature, (verb, data) in _VERBS.items():
        yield feature, lambda verb=verb, data=data: call(verb, data)
    yield "import people", lambda: upload("people", [_newcomers(premises)])
