"""Timings, beside the peers where there are any."""
