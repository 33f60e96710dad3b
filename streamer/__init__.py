"""Frames, the bus, stages, the clock and the MQTT link. No algorithms, no devices."""
