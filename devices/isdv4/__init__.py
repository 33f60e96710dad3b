"""The serial Wacom digitizers of tablet computers."""
