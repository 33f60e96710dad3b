"""How the benchmarks time a piece of work."""

from collections.abc import Callable
from time import process_time
from timeit import repeat


def best_seconds(work: Callable[[], object], tries: int = 5, calls: int = 1) -> float:
    """Processor time for one call, from the best of several tries of so many calls each."""
    return min(repeat(work, timer=process_time, number=calls, repeat=tries)) / calls
