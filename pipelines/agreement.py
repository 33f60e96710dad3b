"""Finds the references that disagree with the rest, for a door and for measuring alike."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pipelines.modality import Modality


class Agreement(NamedTuple):
    """Positions among the references."""

    kept: list[int]
    left_out: list[int]
    doubtful: int | None
    """One that disagrees but is kept: the modality allows that, or too few would remain."""

    def warnings(self, names: Sequence[object]) -> list[str]:
        notes = [f"{names[n]} disagrees with the rest, and was left out" for n in self.left_out]
        if (n := self.doubtful) is not None:
            notes.append(f"{names[n]} disagrees with the rest: check that it is this person's")
        return notes


def agreement(modality: Modality[Any, Any], references: Sequence[Any]) -> Agreement:
    """If a reference is someone else's, keeping it would let them in."""
    kept, left_out = list(range(len(references))), list[int]()
    while (misfit := modality.misfit([references[n] for n in kept])) is not None:
        if not modality.references_must_agree or len(kept) <= modality.fewest_references:
            return Agreement(kept, left_out, kept[misfit])
        left_out.append(kept.pop(misfit))
    return Agreement(kept, left_out, None)
