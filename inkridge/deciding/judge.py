"""Weighs each capture of an attempt by one door's rules."""

from collections.abc import Collection

from inkridge.contract.checking import LIFETIME_SECONDS
from inkridge.contract.reasons import Reason
from inkridge.core import Core
from inkridge.deciding.attempt import Attempt, Denied, Evidence, Presentation
from inkridge.deciding.scoring import score_module_match, score_sample
from inkridge.policy.throttle import Throttle
from inkridge.store.records import Person
from pipelines.fusion.rules import Verdict, weigh
from streamer.errors import BadInput, Refused
from streamer.frames import ModuleMatch, PoorCapture

_FAILURES = {Reason.NO_MATCH, Reason.REFER, Reason.REPLAY, Reason.AMBIGUOUS}


class Judge:
    def __init__(self, core: Core, door: str, modalities: Collection[str]) -> None:
        """`modalities` are those of the door's devices."""
        self._core = core
        self._door = door
        self._settings = settings = core.settings.doors[door]
        self.factors = set(settings.factors or modalities)
        """The modalities that count at this door."""
        if absent := self.factors - set(modalities):
            raise BadInput(f"doors.{door}.factors: no device there captures {', '.join(absent)}")
        allowed = settings.failures_before_delay
        self._throttle = Throttle(door, allowed, core.store.database, core.clock)

    def judge(self, attempt: Attempt, frame: Presentation) -> Verdict:
        """Add it to the attempt, and accept or ask for more. Raises `Denied` or `Refused`."""
        evidence = self._score(attempt, frame)
        attempt.evidence.append(evidence)
        verdict = self._weigh(attempt)
        may_refer = bool(attempt.claim and attempt.claim.refer) and evidence.factor.is_doubtful
        if verdict is Verdict.REJECT and not may_refer:
            raise Denied(Reason.NO_MATCH)
        attempt.person_id = evidence.enrolment.person
        gallery = self._core.gallery(evidence.factor.modality)
        if evidence.sample is not None and gallery.is_copy(attempt.person_id, evidence.probe):
            raise Denied(Reason.REPLAY)
        if verdict is not Verdict.ASK_FOR_ANOTHER:
            self._require_access(attempt)
        if verdict is Verdict.REJECT:
            raise Denied(Reason.REFER)
        if self._core.clock.monotonic() > frame.time + LIFETIME_SECONDS:
            raise Denied(Reason.TIMEOUT)
        return verdict

    def shows_duress(self, attempt: Attempt) -> bool:
        """A duress finger counts if it matched alone, or with another factor's help."""
        forced = [each.factor for each in attempt.evidence if each.enrolment.duress]
        return bool(forced) and (
            any(factor.passes for factor in forced) or self._weigh(attempt) is Verdict.ACCEPT
        )

    def count(self, attempt: Attempt, reason: Reason, now: float) -> None:
        """Note how an attempt ended, since failures slow the door down."""
        left_in_doubt = not all(factor.passes for factor in attempt.factors)
        if reason is Reason.MATCH and attempt.person_id:
            self._throttle.note_success(now, attempt.person_id)
        elif reason in _FAILURES or left_in_doubt:
            self._throttle.note_failure(now, attempt.person_id)

    def _weigh(self, attempt: Attempt) -> Verdict:
        return weigh(self._settings.rule, self.factors, attempt.factors)

    def _score(self, attempt: Attempt, frame: Presentation) -> Evidence:
        core, modality = self._core, attempt.presented[frame.source]
        if modality not in self.factors:
            raise Denied(Reason.WRONG_FACTOR)
        may_search = self._settings.search_everyone or core.modality(modality).identifies
        if attempt.person_id is None and not may_search:
            raise Denied(Reason.NO_CLAIM)
        if isinstance(frame, PoorCapture):
            raise Refused(frame.code, frame.advice)
        if self._throttle.is_delaying(frame.time):
            raise Denied(Reason.SLOW_DOWN)
        if isinstance(frame, ModuleMatch):
            return score_module_match(core, modality, frame.enrolment, attempt.person_id)
        return score_sample(core, modality, frame.sample, attempt.person_id)

    def _require_access(self, attempt: Attempt) -> None:
        directory = self._core.directory
        person = directory.get(Person, attempt.person_id or "")
        # An earlier factor may have been revoked while the door waited for this one.
        owned = directory.enrolments_of(attempt.person_id or "")
        if person is None or any(each.enrolment not in owned for each in attempt.evidence):
            raise Denied(Reason.NOT_ENROLLED)
        if reason := self._core.objection(person, self._door):
            raise Denied(reason)
