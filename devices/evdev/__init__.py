"""Any tablet that Linux has a driver for, through its input events."""
