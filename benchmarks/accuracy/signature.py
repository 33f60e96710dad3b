"""The default signature method's error rates, each corpus left out of fitting."""

from functools import cache, partial

import numpy as np

from benchmarks.accuracy import signature_folds as folds
from pipelines.evaluation.metrics import cllr
from pipelines.signature.features import Features
from pipelines.signature.modality import Signature
from pipelines.signature.tablets import without_hovering
from pipelines.signature.training.trials import Trials
from pipelines.signature.training.writers import Writer

DRAWS = 10


@cache
def writers(name: str) -> list[Writer[Features]]:
    return folds.extracted(Signature(), name)


@cache
def trials(name: str, references: int) -> Trials:
    """SUSIG Blind has only eight signatures of some writers, so it stops at seven references."""
    count = min(references, *(len(writer.genuine) - 1 for writer in writers(name)))
    return folds.scores(folds.held_out(name), writers(name), count, None if count == 5 else 20)


def at_threshold(references: int, name: str) -> list[float]:
    return folds.error_rates(trials(name, references), folds.held_out(name).threshold())


def as_shipped(name: str) -> list[float]:
    shipped = Signature()
    return folds.error_rates(folds.scores(shipped, writers(name), 5, 20), shipped.threshold())


def drawn_at_random(name: str) -> float:
    random, signature, errors = np.random.default_rng(0), folds.held_out(name), []
    for _ in range(DRAWS):
        shuffled = [
            Writer([w.genuine[n] for n in random.permutation(len(w.genuine))], w.forgeries)
            for w in writers(name)
        ]
        errors += folds.equal_errors(folds.scores(signature, shuffled, strangers=0))
    return float(np.mean(errors))


def longest_lifts(name: str) -> list[float]:
    traces = (trace for writer in folds.corpora()[name] for trace in writer.genuine)
    return [np.diff(without_hovering(trace).points[:, 0]).max() for trace in traces]


def main() -> None:
    folds.header()
    folds.row("EER %, skilled / random", lambda name: folds.equal_errors(trials(name, 5)))
    folds.row("Cllr, skilled", lambda name: cllr(*trials(name, 5)[:2]))
    print("\nAt the default threshold, %: skilled accepted / random accepted / genuine refused")
    folds.header()
    for references in (1, 3, 5, 10):
        folds.row(f"{references} enrolled", partial(at_threshold, references))
    folds.row("5 enrolled, as shipped (fitted on all)", as_shipped)
    if "SVC2004" in folds.corpora():
        print(f"\nSVC2004, five drawn from all 20: skilled EER {drawn_at_random('SVC2004'):.2f}%")
    lifts = {name: np.array(longest_lifts(name)) for name in folds.corpora()}
    for seconds in sorted({1.0, 1.5, 2.0, 2.5, Signature().settings.idle_seconds}):
        split = {name: lifted >= seconds for name, lifted in lifts.items()}
        each = ", ".join(f"{name} {cut.mean():.2%}" for name, cut in split.items())
        print(f"Idle {seconds} s splits {np.concatenate([*split.values()]).mean():.2%} ({each})")


if __name__ == "__main__":
    main()
