"""The ways to trace a fingerprint's ridges, named without importing any of them."""

RIDGE_SOURCES = {
    "thinning": "pipelines.fingerprint.tracing:thinned_ridges",
}
"""Each is a function from an `Analysis` to polylines."""
