"""Serial Topaz signature pads."""
