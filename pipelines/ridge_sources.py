"""The ways to trace a fingerprint's ridges, named without importing any of them."""

RIDGE_SOURCES = {
    "thinning": "pipelines.fingerprint.tracing:thinned_ridges",
    "curves": "pipelines.fingerprint.curves.skeleton:improved_curves",
    "original-curves": "pipelines.fingerprint.curves.skeleton:original_curves",
}
"""Each is a function from an `Analysis` to polylines."""
