"""Minds one door: pairs captures with claims, gathers factors, and decides."""

import logging
import math
from collections.abc import Iterable, Mapping

from devices.driver import Feedback
from inkridge.contract.checking import LIFETIME_SECONDS
from inkridge.contract.reasons import Reason
from inkridge.core import Core
from inkridge.deciding.attempt import Attempt, Claim, Denied, Evidence
from inkridge.deciding.issuing import record_decision
from inkridge.deciding.scoring import score_module_match, score_sample
from inkridge.events import Prompted
from inkridge.policy.throttle import Throttle
from inkridge.store.records import Person
from pipelines.fusion.rules import Verdict, weigh
from streamer.errors import BadInput, Refused
from streamer.frames import Capture, Frame, ModuleMatch, PadButton, PoorCapture

_FAILURES = {Reason.NO_MATCH, Reason.REFER, Reason.REPLAY, Reason.AMBIGUOUS}

logger = logging.getLogger(__name__)


class Attendant:
    """It reads time from frames and the core's clock, and waits for nothing itself."""

    def __init__(self, core: Core, door: str, devices: Mapping[str, str]) -> None:
        """`devices` gives the modality of each device at this door."""
        self.learns = True
        """Whether a confident grant may join its template."""
        self._core = core
        self._door = door
        self._devices = devices
        self._settings = settings = core.settings.doors[door]
        self._offered = set(settings.factors or devices.values())
        if absent := self._offered - set(devices.values()):
            raise BadInput(f"doors.{door}.factors: no device there captures {', '.join(absent)}")
        allowed = settings.failures_before_delay
        self._throttle = Throttle(door, allowed, core.store.database, core.clock)
        self._claims: dict[str, Claim] = {}
        self._waiting: Attempt | None = None
        self._window_ends = math.inf

    @property
    def deadline(self) -> float:
        """When `expire` next has work to do."""
        return min([self._window_ends, *(claim.expires for claim in list(self._claims.values()))])

    def awaits(self, device: str) -> bool:
        """Whether a claim or an unfinished attempt expects something from this device."""
        return device in self._claims or self._waiting is not None

    def place(self, claim: Claim) -> None:
        with self._core.lock:
            if claim.device in self._claims:
                raise BadInput(f"{claim.device} is busy with another claim")
            self._claims[claim.device] = claim
            self._show([claim.device], Feedback("prompt", claim.text))

    def cancel(self, terminal: str | None = None, transaction: str | None = None) -> bool:
        """End one terminal's claim or, with no arguments, all that is open. False if none was."""
        with self._core.lock:
            now, wanted = self._core.clock.monotonic(), (terminal, transaction)

            def is_wanted(claim: Claim | None) -> bool:
                return terminal is None or bool(
                    claim and (claim.terminal, claim.transaction) == wanted
                )

            claims = [claim for claim in self._claims.values() if is_wanted(claim)]
            for claim in claims:
                self._end_claim(claim, Reason.CLAIM_CANCELLED, now)
            if self._waiting and is_wanted(self._waiting.claim):
                reason = Reason.CLAIM_CANCELLED if self._waiting.claim else Reason.MISSING_FACTOR
                self._conclude(self._waiting, reason, now)
                return True
            return bool(claims)

    def expire(self, now: float) -> None:
        with self._core.lock:
            if self._waiting and now >= self._window_ends:
                self._conclude(self._waiting, Reason.MISSING_FACTOR, self._window_ends)
            for claim in [claim for claim in self._claims.values() if now >= claim.expires]:
                self._end_claim(claim, Reason.CLAIM_EXPIRED, claim.expires)

    def handle(self, frame: Frame) -> None:
        with self._core.lock:
            self.expire(frame.time)
            if isinstance(frame, Capture | PoorCapture | ModuleMatch):
                self._attend(frame)
            elif isinstance(frame, PadButton) and frame.source in self._claims:
                self._end_claim(self._claims[frame.source], Reason.CLAIM_CANCELLED, frame.time)

    def _attend(self, frame: Capture | PoorCapture | ModuleMatch) -> None:
        attempt = self._attempt_for(frame)
        try:
            if self._judge(attempt, frame) is Verdict.ASK_FOR_ANOTHER:
                self._wait_for_another(attempt, frame.time)
                return
            reason = Reason.MATCH
        except Denied as denial:
            reason = denial.reason
        except Refused as refusal:
            if attempt is self._waiting:
                del attempt.presented[frame.source]
                self._show([frame.source], Feedback("retry", refusal.advice))
                return
            reason, attempt.flaw, attempt.advice = Reason.POOR_CAPTURE, refusal.code, refusal.advice
        except Exception:
            logger.exception("door %s: an attempt could not be judged", self._door)
            reason = Reason.ERROR
        self._conclude(attempt, reason, frame.time)

    def _attempt_for(self, frame: Capture | PoorCapture | ModuleMatch) -> Attempt:
        """The attempt that this capture continues, or else a new one."""
        modality = self._devices[frame.source]
        started = frame.time if isinstance(frame, ModuleMatch) else frame.started
        claim = self._claims.get(frame.source)
        # What was begun before the claim was not meant for it.
        claim = self._claims.pop(frame.source) if claim and started >= claim.placed else None
        if waiting := self._waiting:
            is_rival = claim and (waiting.claim or waiting.person_id != claim.person_id)
            if is_rival or modality in waiting.presented.values():
                self._conclude(waiting, Reason.MISSING_FACTOR, frame.time)
        attempt = self._waiting or Attempt()
        if claim:
            attempt.claim, attempt.person_id = claim, claim.person_id
        attempt.presented[frame.source] = modality
        return attempt

    def _judge(self, attempt: Attempt, frame: Capture | PoorCapture | ModuleMatch) -> Verdict:
        evidence = self._score(attempt, frame)
        attempt.evidence.append(evidence)
        verdict = weigh(self._settings.rule, self._offered, attempt.factors)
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

    def _score(self, attempt: Attempt, frame: Capture | PoorCapture | ModuleMatch) -> Evidence:
        core, modality = self._core, self._devices[frame.source]
        if modality not in self._offered:
            raise Denied(Reason.WRONG_FACTOR)
        may_search = self._settings.search_everyone or core.gallery(modality).modality.identifies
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

    def _wait_for_another(self, attempt: Attempt, now: float) -> None:
        if attempt is not self._waiting:
            self._waiting, self._window_ends = attempt, now + self._settings.window_seconds
        wanted = self._offered - set(attempt.presented.values())
        devices = [device for device, modality in self._devices.items() if modality in wanted]
        self._show(devices, Feedback("prompt", f"Now your {' or '.join(sorted(wanted))}, please"))

    def _end_claim(self, claim: Claim, reason: Reason, now: float) -> None:
        del self._claims[claim.device]
        self._conclude(Attempt(claim, claim.person_id), reason, now)

    def _conclude(self, attempt: Attempt, reason: Reason, now: float) -> None:
        core = self._core
        devices = [*attempt.presented, *([attempt.claim.device] if attempt.claim else [])]
        if attempt is self._waiting:
            self._waiting, self._window_ends, devices = None, math.inf, list(self._devices)
        try:
            with core.store.database.transaction():
                decided = record_decision(core, self._door, attempt, reason, now)
                self._count(attempt, reason, now)
        except Exception as error:
            # With no audit record there is no decision, and the door stays shut.
            reason = Reason.ERROR
            core.raise_alarm(
                "not_recorded", f"a decision could not be recorded: {error}", self._door
            )
        else:
            core.emit(decided)
        self._show_outcome(dict.fromkeys(devices), attempt, reason)
        if self._shows_duress(attempt):
            person = core.directory.get(Person, attempt.evidence[0].enrolment.person)
            core.raise_alarm("duress", door=self._door, person=person)
        elif reason is Reason.MATCH and self.learns:
            self._learn(attempt)

    def _shows_duress(self, attempt: Attempt) -> bool:
        """A duress finger counts if it matched alone, or with another factor's help."""
        forced = [each.factor for each in attempt.evidence if each.enrolment.duress]
        return bool(forced) and (
            any(factor.passes for factor in forced)
            or weigh(self._settings.rule, self._offered, attempt.factors) is Verdict.ACCEPT
        )

    def _count(self, attempt: Attempt, reason: Reason, now: float) -> None:
        left_in_doubt = not all(factor.passes for factor in attempt.factors)
        if reason is Reason.MATCH and attempt.person_id:
            self._throttle.note_success(now, attempt.person_id)
        elif reason in _FAILURES or left_in_doubt:
            self._throttle.note_failure(now, attempt.person_id)

    def _learn(self, attempt: Attempt) -> None:
        now = self._core.clock.wall()
        for each in attempt.evidence:
            if each.sample is not None and each.factor.passes:
                try:
                    gallery = self._core.gallery(each.factor.modality)
                    gallery.learn(each.enrolment, each.sample, each.probe, now)
                except BadInput as error:
                    logger.warning("enrolment %s could not learn: %s", each.enrolment.id, error)
                except Exception:
                    logger.exception("enrolment %s could not learn", each.enrolment.id)

    def _show_outcome(self, devices: Iterable[str], attempt: Attempt, reason: Reason) -> None:
        outcome = Feedback("granted" if reason is Reason.MATCH else "denied")
        if reason is Reason.POOR_CAPTURE:
            outcome = Feedback("retry", attempt.advice)
        elif reason in (Reason.CLAIM_CANCELLED, Reason.CLAIM_EXPIRED):
            outcome = Feedback("idle")
        for device in devices:
            claim = self._claims.get(device)
            self._show([device], Feedback("prompt", claim.text) if claim else outcome)

    def _show(self, devices: Iterable[str], feedback: Feedback) -> None:
        for device in devices:
            self._core.emit(Prompted(device, self._core.clock.monotonic(), feedback))


def attendants_for(core: Core, modalities: Mapping[str, str]) -> dict[str, Attendant]:
    """One for each door in the settings. `modalities` gives that of every device."""
    devices = core.settings.devices
    return {
        door: Attendant(
            core, door, {n: m for n, m in modalities.items() if devices[n].door == door}
        )
        for door in core.settings.doors
    }
