"""Chooses the few features that best tell people apart. `IFS` is imported on first use."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipelines.selection.selector import IFS

__all__ = ["IFS"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pipelines.selection.selector import IFS

    return IFS
