"""Verification and search times on real signatures, and what the index loses against a scan."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from time import process_time

import numpy as np

from benchmarks.accuracy.signature_folds import corpora
from pipelines.signature.modality import Signature
from streamer.samples import PenTrace

GALLERY = 1000
IMPRINTS = 300
MIRRORS = [np.array([1, x, y, 1, 1]) for x in (1, -1) for y in (1, -1)]

signature = Signature()


def report(label: str, jobs: Iterable[Callable[[], object]]) -> None:
    times = []
    for job in jobs:
        start = process_time()
        job()
        times.append(1000 * (process_time() - start))
    print(f"| {label} | {np.median(times):.2f} | {np.percentile(times, 95):.2f} |", flush=True)


def gallery(real: list[list[PenTrace]]) -> list[list[PenTrace]]:
    """The real writers, then their mirror images, then synthetic writers if more are needed."""
    people = [
        [replace(trace, points=trace.points * mirror) for trace in traces[:5]]
        for mirror in MIRRORS
        for traces in real
    ][:GALLERY]
    missing = range(GALLERY - len(people))
    return people + [[signature.synthesise(person, n) for n in range(5)] for person in missing]


def main() -> None:
    signature.warm_up()
    real = [writer.genuine for writers in corpora().values() for writer in writers]
    references = [[signature.extract(trace) for trace in traces] for traces in gallery(real)]
    index = signature.index()
    for n, five in enumerate(references):
        index.add(str(n), signature.load(signature.dump(signature.enroll(five))))
    probes = [signature.extract(traces[-1]) for traces in real]
    imprints = [signature.imprint(five[0]) for five in references[-IMPRINTS:]]

    def verify(n: int) -> float:
        return signature.compare(index[str(n)], signature.extract(real[n][-1]))

    def verify_again() -> Iterator[Callable[[], float]]:
        for n in range(len(real)):
            verify(n)
            yield partial(verify, n)

    print("| | median, ms | 95th percentile |\n|---|---|---|")
    report("verify a raw trace against five", verify_again())
    report(
        "the same, with a template fresh from the store",
        (partial(verify, n) for n in range(len(real))),
    )
    report("enroll five", (partial(signature.enroll, five) for five in references[: len(real)]))
    report(f"check {IMPRINTS} imprints", (partial(signature.is_copy, p, imprints) for p in probes))
    report(f"search {GALLERY} writers", (partial(index.search, p, 1) for p in probes[::4]))
    # A full scan can only name a mate whose own score reaches the threshold.
    mates = [n for n in range(len(real)) if verify(n) >= signature.threshold()]
    lost = sum(str(n) not in dict(index.search(probes[n], 5)) for n in mates)
    print(f"\nThe index loses {lost} of the {len(mates)} mates that a full scan could accept.")


if __name__ == "__main__":
    main()
