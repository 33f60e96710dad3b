"""The parts of `benchmarks.speed.interfaces`."""
