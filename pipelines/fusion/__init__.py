"""Several matchers' scores as one. `Fusion` is imported on first use: a door needs only `rules`."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pipelines.fusion.estimator import Fusion

__all__ = ["Fusion"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from pipelines.fusion.estimator import Fusion

    return Fusion
