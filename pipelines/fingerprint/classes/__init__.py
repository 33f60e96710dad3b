"""Pattern classes: arch, left loop, right loop and whorl."""

from pipelines.fingerprint.classes.classifier import Pattern, classify
from pipelines.fingerprint.classes.labels import CLASSES

__all__ = ["CLASSES", "Pattern", "classify"]
