"""When the factors gathered at a door are enough."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal

Rule = Literal["any", "all", "doubt"]

DOUBT = math.log(20)
"""How far under its threshold a score may fall and still deserve a second look."""
SECOND_CHANCE_PRICE = math.log(4)
"""Two factors are a second way in for an impostor, so together they must clear a higher bar."""


@dataclass(frozen=True, slots=True)
class Factor:
    """One modality's evidence for one person, as log-likelihood ratios."""

    modality: str
    score: float
    threshold: float

    @property
    def passes(self) -> bool:
        return self.score >= self.threshold

    @property
    def is_doubtful(self) -> bool:
        return self.threshold - DOUBT <= self.score < self.threshold


class Verdict(Enum):
    ACCEPT = auto()
    REJECT = auto()
    ASK_FOR_ANOTHER = auto()


def weigh(rule: Rule, offered: Collection[str], factors: Sequence[Factor]) -> Verdict:
    """Judge one person's factors, oldest first. `offered` lists the door's modalities.

    Only the newest factor of each modality counts, so repeating a weak one adds nothing.
    """
    newest = list({factor.modality: factor for factor in factors}.values())
    is_complete = set(offered) <= {factor.modality for factor in newest}
    if rule == "all":
        if not all(factor.passes for factor in newest):
            return Verdict.REJECT
        return Verdict.ACCEPT if is_complete else Verdict.ASK_FOR_ANOTHER
    if rule == "any" or len(newest) == 1:
        if factors[-1].passes:
            return Verdict.ACCEPT
        may_ask = rule == "doubt" and factors[-1].is_doubtful and not is_complete
        return Verdict.ASK_FOR_ANOTHER if may_ask else Verdict.REJECT
    # One overwhelming factor must not carry another that speaks against the person.
    each_agrees = all(factor.passes or factor.is_doubtful for factor in newest)
    bar = max(factor.threshold for factor in newest) + SECOND_CHANCE_PRICE
    is_enough = sum(factor.score for factor in newest) >= bar
    return Verdict.ACCEPT if each_agrees and is_enough else Verdict.REJECT
