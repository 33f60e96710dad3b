"""Wacom STU signature pads, which have a screen under the pen."""
