"""The running gateway: everything that waits, on devices, the broker or the clock."""
