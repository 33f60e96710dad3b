"""Tables as the docs quote them."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Each row appears as soon as it is made."""
    _print_row(header)
    print("|---" * len(header) + "|")
    for row in rows:
        _print_row(row)
    print(flush=True)


def _print_row(cells: Iterable[object]) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
