"""The published DTW method and its variants, each corpus left out of fitting."""

from functools import cache, partial

from benchmarks.accuracy import signature_folds as folds
from pipelines.signature.features import Features
from pipelines.signature.published.verifier import METHODS
from pipelines.signature.training.trials import Trials
from pipelines.signature.training.writers import Writer

STRANGERS = 8


@cache
def writers(name: str) -> list[Writer[Features]]:
    return folds.extracted(folds.held_out(name, METHODS[0]), name)


@cache
def trials(method: str, name: str) -> Trials:
    return folds.scores(folds.held_out(name, method), writers(name), strangers=STRANGERS)


def equal_errors(method: str, name: str) -> list[float]:
    return folds.equal_errors(trials(method, name))


def at_threshold(method: str, name: str) -> list[float]:
    return folds.error_rates(trials(method, name), folds.held_out(name, method).threshold())


def main() -> None:
    for title, measure in (
        ("EER %, skilled / random", equal_errors),
        ("At the threshold, %: skilled accepted / random accepted / genuine refused", at_threshold),
    ):
        print(f"\n{title}")
        folds.header()
        for method in METHODS:
            folds.row(f"`{method}`", partial(measure, method))


if __name__ == "__main__":
    main()
