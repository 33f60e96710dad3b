"""Chooses the few features that best tell people apart."""

from pipelines.selection.selector import IFS

__all__ = ["IFS"]
