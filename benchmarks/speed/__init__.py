"""Timings, beside the peers where there are any."""

import os

# As the `inkridge` command does, before NumPy is imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
