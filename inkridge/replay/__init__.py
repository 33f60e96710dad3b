"""Runs device logs through the gateway's own stages, on the log's time, opening nothing."""

from inkridge.replay.fixture import assert_replay

__all__ = ["assert_replay"]
