"""Judges a file as a door would judge a capture, but opens nothing and changes nothing."""

from typing import Any

from inkridge.admin.verbs import Arguments, Call, Standing, verb
from inkridge.contract.reasons import Reason
from inkridge.deciding.attempt import Denied
from inkridge.deciding.scoring import score_sample
from inkridge.store.encoding import decode_sample
from inkridge.store.records import Person
from streamer.errors import BadInput


class Trial(Arguments, frozen=True, kw_only=True):
    modality: str
    sample: bytes
    person: str | None = None
    """None searches everyone."""
    door: str | None = None
    """Apply this door's groups and schedules too."""


@verb("judge", Standing.OWNER)
def judge(call: Call, arguments: Trial) -> dict[str, Any]:
    core, modality = call.core, call.matcher(arguments.modality).name
    if arguments.door is not None and arguments.door not in core.settings.doors:
        raise BadInput(f"there is no door named {arguments.door!r}")
    person = None if arguments.person is None else core.directory.find(Person, arguments.person)
    if person is None:
        core.gallery(modality).load_all(call.between_decisions)
    score = threshold = None
    try:
        sample = decode_sample(arguments.sample)
        evidence = score_sample(core, modality, sample, person.id if person else None)
        score, threshold = evidence.factor.score, evidence.factor.threshold
        if not evidence.factor.passes:
            raise Denied(Reason.NO_MATCH)
        with core.lock:
            person = core.directory.find(Person, evidence.enrolment.person)
            against = core.objection(person, arguments.door)
        reason = against or Reason.MATCH
    except Denied as denial:
        reason = denial.reason
    if person and reason is Reason.NOT_ENROLLED:
        raise BadInput(f"{person.name} has no {modality} enrolled")
    return {
        "result": "granted" if reason is Reason.MATCH else "denied",
        "reason": reason,
        "person": person.name if person else None,
        "score": score,
        "threshold": threshold,
    }
