"""Online signatures: from a pen trace to a calibrated score."""

from pipelines.signature.dtw import dtw_distances

__all__ = ["dtw_distances"]
