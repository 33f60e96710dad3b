"""Finds a class by name, importing only the one asked for."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Generic, TypeVar, cast

from streamer.errors import BadInput

T = TypeVar("T")


class Registry(Generic[T]):
    """Built-in `module:Class` references, joined by other packages' entry points in `group`."""

    def __init__(self, noun: str, group: str, built_in: Mapping[str, str]) -> None:
        self._noun = noun
        self._group = group
        self._built_in = built_in

    def __contains__(self, name: str) -> bool:
        return name in self._built_in or name in self._references()

    def names(self) -> list[str]:
        return list(self._references())

    def load(self, name: str) -> type[T]:
        # Scanning entry points is slow on a small box, so built-in names skip it.
        reference = self._built_in.get(name) or self._references().get(name)
        if reference is None:
            raise BadInput(f"unknown {self._noun} {name!r}: choose from {', '.join(self.names())}")
        return cast(type[T], resolve_name(reference))

    def _references(self) -> dict[str, str]:
        from importlib.metadata import entry_points

        added = {point.name: point.value for point in entry_points(group=self._group)}
        return {**added, **self._built_in}
